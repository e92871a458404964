"""Runs a course's unittest or pytest file one test at a time, so that the page can time and resume each."""

import asyncio
import importlib
import os
import sys
import unittest
import unittest._log
import unittest.async_case
from collections.abc import Callable
from functools import partial
from time import monotonic
from types import AsyncGeneratorType, CoroutineType, GeneratorType, ModuleType
from typing import Any

import _pyfence

from pyfence._checks.compile import TEST_FILENAME, compile_test, execute_test
from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._checks.runner import TestOutcome, TestRunner, create_timeout
from pyfence._checks.timeouts import CLOCK_TOLERANCE_SECONDS, DeadlineExceeded
from pyfence._grading import submission
from pyfence._grading.testfile import pytest_api
from pyfence._grading.testfile.builtin_fixtures import BUILTIN_FIXTURES
from pyfence._grading.testfile.collection import CollectedTest, Collector
from pyfence._grading.testfile.fixtures import FixtureRequest, Scope, merge_fixtures
from pyfence._grading.testfile.tamper_detection import AttributeSnapshot, snapshot_frameworks, snapshot_test_class

globals()["__builtins__"] = PRISTINE_BUILTINS

_SKIP_NAMES = {"SkipTest", "skipTest", "skip", "importorskip", "xfail"}
_LIBRARY_FILES = {function.__code__.co_filename for function in (unittest.TestCase.skipTest, pytest_api.skip)}
_FAILURE_TYPES = (Exception, pytest_api.Failed)
_TEARDOWN_GRACE_SECONDS = 0.03


class TamperError(Exception):
    pass


def _is_skip_from_test_file(error: BaseException) -> bool:
    """Whether `error` is a skip that the test file raised, and not the submission."""
    if not isinstance(error, unittest.SkipTest):
        return False
    callers = [code for code, _ in submission.iterate_traceback(error) if code.co_filename not in _LIBRARY_FILES]
    is_requested = (
        callers and callers[-1].co_filename == TEST_FILENAME and not _SKIP_NAMES.isdisjoint(callers[-1].co_names)
    )
    return bool(is_requested) and submission.find_error_line(error) is None


class _ResultRecorder:
    """The part of unittest.TestResult that TestCase.run reports to."""

    failfast = False

    def __init__(self) -> None:
        self.errors: list[BaseException] = []
        self.is_skipped = self.has_passed = False

    def startTest(self, *_: object) -> None:  # noqa: N802
        pass

    stopTest = addDuration = startTest  # noqa: N815

    def addSuccess(self, _test: object) -> None:  # noqa: N802
        self.has_passed = True

    def addError(self, _test: object, info: Any) -> None:  # noqa: N802
        self.errors.append(info[1])

    addFailure = addError  # noqa: N815

    def addSubTest(self, _test: object, subtest: Any, info: Any) -> None:  # noqa: N802
        if info is None:
            self.has_passed = True
            return
        if type(info[1]) is AssertionError:
            info[1].args = (f"{info[1]} {subtest._subDescription()}".lstrip(),)
        self.errors.append(info[1])

    def addSkip(self, _test: object, _reason: str) -> None:  # noqa: N802
        error = sys.exception()
        if error is None or _is_skip_from_test_file(error):
            self.is_skipped = True
        else:
            self.errors.append(error)

    def addExpectedFailure(self, _test: object, info: Any) -> None:  # noqa: N802
        if isinstance(info[1], _FAILURE_TYPES):
            self.has_passed = True
        else:
            self.errors.append(info[1])

    def addUnexpectedSuccess(self, _test: object) -> None:  # noqa: N802
        self.errors.append(AssertionError("the test passed, but is marked as an expected failure"))


def _call_hook(owner: object, names: tuple[str, ...], subject: object) -> None:
    """Call the first of `names` that `owner` defines. pytest's hooks take `subject` as an optional parameter."""
    hook = next((hook for name in names if callable(hook := getattr(owner, name, None))), None)
    if hook is not None:
        parameter_count = hook.__code__.co_argcount - hasattr(hook, "__self__") if hasattr(hook, "__code__") else 0
        hook(*[subject][: max(parameter_count, 0)])


def _clean_up_class(owner: Any) -> None:
    owner.doClassCleanups()
    if owner.tearDown_exceptions:
        raise owner.tearDown_exceptions[0][1]


def _prepare_frameworks() -> list[AttributeSnapshot]:
    # unittest counts a test that raises this private class as passed. An empty tuple matches no exception.
    vars(unittest.case)["_ShouldStop"] = ()
    # Copied into its globals, so that the assertions are unaffected when the submission replaces a builtin.
    vars(unittest.case).update((name, value) for name, value in PRISTINE_BUILTINS.items() if name.isalpha())
    vars(unittest)["main"] = pytest_api.main
    return snapshot_frameworks()


class TestFile:
    def __init__(self, runner: TestRunner, source: str, submission_module_name: str) -> None:
        self._runner = runner
        self._code = compile_test(source, [submission_module_name])
        self._module = ModuleType(f"test_{submission_module_name}")
        self._module.__file__ = os.path.abspath(f"{self._module.__name__}.py")
        self._has_conftest = os.path.exists("conftest.py")
        self._scopes = {name: Scope() for name in ("function", "class", "module")}
        self._snapshots = _prepare_frameworks()
        self._tests: list[CollectedTest] = []

    def collect_tests(self) -> None:
        """Execute the file and collect its tests. The submission must already be loaded."""
        self._restore_frameworks()
        submission_globals = submission.get_globals()
        for framework in (unittest, pytest_api.MODULE):
            # A star import must not give the test file the submission's substitute for the framework.
            if framework.__name__ in submission_globals:
                submission_globals[framework.__name__] = framework
        fixtures = merge_fixtures(
            BUILTIN_FIXTURES, vars(importlib.import_module("conftest")) if self._has_conftest else {}
        )
        vars(self._module)["__builtins__"] = self._runner.builtins
        submission.forward_mockable_builtins(self._runner.builtins)
        sys.modules[self._module.__name__] = self._module
        execute_test(self._code, vars(self._module))
        self._restore_frameworks()
        # `from module import *` also imports the submission's tests, marks and fixtures, which are excluded.
        test_file_globals = {
            name: value for name, value in vars(self._module).items() if submission_globals.get(name) is not value
        }
        self._tests = Collector(test_file_globals, fixtures, self._runner.shows_expected).collect_tests()
        if not self._tests:
            raise LookupError("the test file has no tests")
        self._snapshots += map(snapshot_test_class, {test.owner for test in self._tests if test.owner})

    def get_labels(self) -> list[str]:
        return [test.label for test in self._tests]

    def run_test(self, index: int, seconds: float) -> TestOutcome:
        deadline = monotonic() + seconds

        # The runner's timeout also interrupts teardown, which would leave this test's patches active for the next.
        def run_with_soft_timeout() -> str:
            _pyfence.set_alarm(seconds + CLOCK_TOLERANCE_SECONDS)
            try:
                return self._run_with_teardown(index)
            finally:
                _pyfence.set_alarm(None)
                if monotonic() >= deadline:
                    raise DeadlineExceeded().with_traceback(getattr(sys.exception(), "__traceback__", None))

        outcome = self._runner.run(run_with_soft_timeout, seconds + _TEARDOWN_GRACE_SECONDS)
        error = outcome["error"]
        return create_timeout(seconds, error["line"]) if error and error["code"] == "timeout" else outcome

    def _restore_frameworks(self) -> bool:
        return any([snapshot.restore() for snapshot in self._snapshots])  # noqa: C419 (must not short-circuit)

    def _run_with_teardown(self, index: int) -> str:
        test, result = self._tests[index], _ResultRecorder()
        # The previous test may have been interrupted before its teardown.
        self._scopes["function"].close()
        if index and self._tests[index - 1].owner is not test.owner:
            self._scopes["class"].close()
        self._restore_frameworks()
        try:
            self._run_body(test, result)
        except BaseException as error:
            if _is_skip_from_test_file(error):
                result.is_skipped = True
            else:
                result.errors.append(error)
        is_last = index + 1 == len(self._tests)
        is_scope_ending = {
            "function": True,
            "class": is_last or self._tests[index + 1].owner is not test.owner,
            "module": is_last,
        }
        for name, scope in self._scopes.items():
            if is_scope_ending[name]:
                result.errors += scope.close()
        if self._restore_frameworks():
            result.errors.append(TamperError("the code replaced part of the test framework"))
        if result.errors:
            first_error = result.errors[0]
            raise AssertionError(*first_error.args) if isinstance(first_error, pytest_api.Failed) else first_error
        if not (result.has_passed or result.is_skipped):
            raise TamperError("the test reported no result")
        return "pass" if result.has_passed else "skip"

    def _is_condition_met(self, mark: pytest_api.Mark) -> bool:
        conditions = mark.args or (mark.kwargs.get("condition", True),)
        names = {"sys": sys, "os": os, **vars(self._module)}
        return any(eval(condition, names) if isinstance(condition, str) else condition for condition in conditions)

    def _run_body(self, test: CollectedTest, result: _ResultRecorder) -> None:
        has_skip_mark = any(
            mark.name == "skip" or (mark.name == "skipif" and self._is_condition_met(mark)) for mark in test.marks
        )
        xfail = next(
            (mark.kwargs for mark in test.marks if mark.name == "xfail" and self._is_condition_met(mark)), None
        )
        if has_skip_mark or getattr(test.owner, "__unittest_skip__", False) or (xfail and not xfail.get("run", True)):
            result.is_skipped = True
            return
        body = self._set_up(test, result)
        if xfail is None:
            body()
            return
        try:
            body()
        except _FAILURE_TYPES as error:
            result.errors.append(error)
        if not result.errors and xfail.get("strict"):
            result.addUnexpectedSuccess(test)
        elif result.errors and isinstance(result.errors[0], xfail.get("raises") or _FAILURE_TYPES):
            result.errors = [error for error in result.errors if isinstance(error, unittest.SkipTest)]
            result.has_passed = True

    def _enter_scope(self, scope: str, owner: object, subject: object, *suffixes: str) -> None:
        """Call a scope's setup function if this is its first test, and queue its teardown function."""

        def set_up() -> None:
            if scope == "module":
                self._scopes[scope].add_finalizer(unittest.doModuleCleanups)
            elif suffixes == ("Class",) and hasattr(owner, "doClassCleanups"):
                self._scopes[scope].add_finalizer(partial(_clean_up_class, owner))
            _call_hook(
                owner, tuple(("setup" if suffix[0] == "_" else "setUp") + suffix for suffix in suffixes), subject
            )
            teardown_names = tuple(("teardown" if suffix[0] == "_" else "tearDown") + suffix for suffix in suffixes)
            self._scopes[scope].add_finalizer(partial(_call_hook, owner, teardown_names, subject))

        self._scopes[scope].get_or_create(suffixes, set_up)

    def _set_up(self, test: CollectedTest, result: _ResultRecorder) -> Callable[[], object]:
        """Run the test's setup hooks and fixtures, and return a function that runs the test."""
        body = test.body
        self._enter_scope("module", self._module, self._module, "Module", "_module")
        if test.owner:
            self._enter_scope("class", test.owner, test.owner, "Class")
            self._enter_scope("class", test.owner, test.owner, "_class")
        instance = body if isinstance(body, unittest.TestCase) else test.owner() if test.owner else None
        request = FixtureRequest(test.name, instance, test.fixtures, self._scopes, test.arguments, test.params)
        if test.owner:
            self._enter_scope("function", instance, getattr(instance, test.name), "_method")
        else:
            self._enter_scope("function", self._module, body, "_function")
        for name in test.implicit_fixtures:
            request.getfixturevalue(name)
        if isinstance(body, unittest.TestCase):
            return partial(body.run, result)  # type: ignore[arg-type]

        def call_test() -> None:
            return_value = request.call(body, test.is_method)
            if isinstance(return_value, CoroutineType):
                asyncio.run(return_value)
            elif isinstance(return_value, GeneratorType | AsyncGeneratorType):
                raise TypeError("a test cannot be a generator: its body would never run")
            result.has_passed = True

        return call_test
