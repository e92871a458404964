"""Serves the requests of an isolated test in the submission's worker. The evaluator does not trust the responses.

`describe`, `make` and `fill` are this worker's hooks for `_pyfence.begin_object_sync`.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import islice
from operator import getitem
from typing import Any

import _pyfence

from pyfence._checks.formatting import get_message
from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._checks.runner import TestRunner
from pyfence._grading import submission
from pyfence._grading.asserts import serialization
from pyfence._grading.asserts.serialization import fill as fill
from pyfence._protocol import CallSubmissionRequest, CallSubmissionResult, Reply, create_reply

globals()["__builtins__"] = PRISTINE_BUILTINS

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "global": lambda name: submission.get_globals()[name],
    "call": lambda function, args, keywords: function(*args, **keywords),
    "attribute": getattr,
    "index": getitem,
    "len": len,
    "iter": iter,
    "reversed": reversed,
    "next": lambda iterator: tuple(islice(iterator, 1)),
    "items": tuple,
    "isinstance": isinstance,
    "has keys": lambda value: hasattr(value, "keys"),
}
# The arguments that a test can pass besides data, by label.
_NON_DATA_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "method": getattr,
    "iterator": lambda *items: (item for item in items),
    "exception": lambda value_type, *args: value_type(*args),
}
_SYNC_HOOKS = sys.modules[__name__]
_runner = TestRunner({}, submission.call_with_timeout, submission.find_error_line)


def describe(value: object) -> serialization.Description:
    if description := serialization.describe_data(value):
        return description
    value_type = type(value)
    return ["handle", value_type.__name__, hasattr(value_type, "__contains__")], [], False, True


def make(label: list[str], is_mutable: bool, parts: list[Any]) -> Any:
    name = label[0]
    if name == "named":
        return serialization.SHARED_OBJECTS[label[1]]
    if name in _NON_DATA_CONSTRUCTORS:
        return _NON_DATA_CONSTRUCTORS[name](*parts)
    return serialization.create_data(name, serialization.BASE_TYPES[name], is_mutable, parts)


def _execute_request(encoded_request: bytes) -> list[Any]:
    """Return a list, because CPython 3.14.2 unpacks a tuple that is sent to a coroutine inside `anext`."""
    operation, *args = _pyfence.unpack(encoded_request)
    try:
        return [_OPERATIONS[operation](*args)]
    except _pyfence.EvalInterrupted:
        raise
    except BaseException as error:
        builtin_classes = tuple(base.__name__ for base in type(error).__mro__ if base.__module__ == "builtins")
        return [error, builtin_classes, type(error).__name__, get_message(error), submission.find_error_line(error)]


def call_submission(request: CallSubmissionRequest) -> Reply[CallSubmissionResult]:
    encoded_responses: list[bytes] = []

    def respond(encoded_request: bytes) -> None:
        if request["functionNames"] is not None:
            _pyfence.begin_object_sync(
                False, _SYNC_HOOKS, [submission.get_globals()[name] for name in request["functionNames"]]
            )
        encoded_responses.append(_pyfence.pack(_execute_request(encoded_request), request["maxValueBytes"]))

    outcome = _runner.run(partial(respond, request["call"]), request["seconds"])
    return create_reply({"response": None if outcome["error"] else encoded_responses[0]}, outcome["error"])
