"""Evaluates `assert` tests, in a separate worker that never runs the submission."""

from collections.abc import Callable, Coroutine
from functools import lru_cache
from types import CodeType
from typing import Any

import _pyfence

from pyfence._checks.assertions import SAFE_BUILTINS
from pyfence._checks.compile import compile_test, execute_test
from pyfence._checks.runner import TestRunner
from pyfence._grading import submission
from pyfence._grading.asserts import proxies, remote_operations
from pyfence._grading.asserts.proxies import Handle, HandleError, MaterializationRequired
from pyfence._protocol import AssertStepResult, Reply, ResumeAssertTestRequest, StartAssertTestRequest, create_reply


def _find_error_line(error: BaseException) -> int | None:
    return error.line if isinstance(error, remote_operations.RemoteError) else None


@lru_cache(maxsize=1000)
def _compile_isolated_test(source: str, *fname: str) -> CodeType | Exception:
    """Cached, because successive submissions use the same tests."""
    reason = _pyfence.find_unsafe_reason(source, list(fname))
    return ValueError(reason) if reason else compile_test(_pyfence.rewrite_isolated_test(source), fname)


class IsolatedTest:
    """One test, as a coroutine that suspends at each request to the submission's worker."""

    def __init__(self, request: StartAssertTestRequest) -> None:
        self._request = request
        builtins = {**SAFE_BUILTINS, **remote_operations.HELPERS}
        self._runner = TestRunner(builtins, submission.call_with_timeout, _find_error_line, request["showsExpected"])
        self._coroutine: Coroutine[Any, Any, None] = self._evaluate()

    async def _evaluate(self) -> None:
        source, fname = self._request["test"], self._request["fname"]
        test_globals: dict[str, Any] = {name: Handle("function") for name in self._request["functionNames"]}
        _pyfence.begin_object_sync(True, proxies, test_globals.values())
        for name in fname:
            if name not in test_globals:
                test_globals[name] = await remote_operations.call_remote("global", name)
        test_globals["__builtins__"] = self._runner.builtins
        execute_test(_compile_isolated_test(source, *fname), test_globals)
        try:
            await test_globals["__sb_test__"]()
        except MaterializationRequired:
            raise HandleError("an assert test cannot iterate over the code's object here; use kind 'cell'") from None

    def advance(self, decode_response: Callable[[], object], seconds: float) -> Reply[AssertStepResult]:
        """Run until the test sends its next request to the submission's worker, or ends."""
        encoded_requests: list[bytes] = []

        def run_step() -> None:
            response = decode_response()
            Handle.allows_hash_and_repr = False
            try:
                remote_request = self._coroutine.send(response)
            except StopIteration:
                return
            finally:
                Handle.allows_hash_and_repr = True
            encoded_requests.append(_pyfence.pack(remote_request, self._request["maxValueBytes"]))

        outcome = self._runner.run(run_step, seconds)
        call = encoded_requests[0] if encoded_requests and not outcome["error"] else None
        return create_reply({"got": outcome["got"], "expected": outcome["expected"], "call": call}, outcome["error"])


_current_test: IsolatedTest


def start_test(request: StartAssertTestRequest) -> Reply[AssertStepResult]:
    global _current_test
    _current_test = IsolatedTest(request)
    return _current_test.advance(lambda: None, request["seconds"])


def resume_test(request: ResumeAssertTestRequest) -> Reply[AssertStepResult]:
    return _current_test.advance(lambda: _pyfence.unpack(request["response"]), request["seconds"])
