"""The operations `loadSubmission` and `runTest`."""

import builtins
import sys
from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import spec_from_file_location
from os.path import abspath
from time import monotonic

from pyfence._checks.formatting import ErrorData
from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._checks.runner import CellSuite, TestRunner, select_cell_globals
from pyfence._grading import submission
from pyfence._grading.testfile import pytest_api
from pyfence._grading.testfile.runner import TestFile
from pyfence._protocol import (
    LoadSubmissionRequest,
    LoadSubmissionResult,
    Reply,
    RunTestRequest,
    RunTestResult,
    create_reply,
)

globals()["__builtins__"] = PRISTINE_BUILTINS

_MIN_TIMEOUT_SECONDS = 1e-3

_suite: CellSuite | TestFile


def _create_load_reply(
    error: ErrorData | None,
    *,
    missing_names: Iterable[str] = (),
    function_names: Iterable[str] = (),
    labels: Iterable[str] = (),
) -> Reply[LoadSubmissionResult]:
    return create_reply(
        {"missingNames": list(missing_names), "functionNames": list(function_names), "labels": list(labels)}, error
    )


class _SubmissionLoader:
    """The steps of one `loadSubmission` request, which share its timeout."""

    def __init__(self, request: LoadSubmissionRequest) -> None:
        self._request = request
        self._deadline = monotonic() + request["seconds"]
        self._runner = TestRunner(
            vars(builtins), submission.call_with_timeout, submission.find_error_line, request["showsExpected"]
        )

    def _get_remaining_seconds(self) -> float:
        return max(float(self._deadline - monotonic()), _MIN_TIMEOUT_SECONDS)

    def _run_step(self, step: Callable[[], object]) -> ErrorData | None:
        return self._runner.run(step, self._get_remaining_seconds())["error"]

    def _execute_source(self) -> ErrorData | None:
        return self._run_step(partial(submission.execute_source, self._request["source"], self._request["rules"]))

    def check_syntax(self) -> Reply[LoadSubmissionResult]:
        compile_source = partial(compile, self._request["source"], submission.FILENAME, "exec", dont_inherit=True)
        return _create_load_reply(self._run_step(compile_source))

    def load_with_test_file(self) -> Reply[LoadSubmissionResult]:
        global _suite
        source, module_name = self._request["source"], self._request["fname"][0]
        _suite = test_file = TestFile(self._runner, self._request["testFile"], module_name)
        # Test files also reload the module, run it with runpy, or read its source.
        path = abspath(f"{module_name}.py")
        with open(path, "w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(source)
        submission.create_module(module_name, source, path)["__spec__"] = spec_from_file_location(module_name, path)
        error = self._execute_source() or self._run_step(test_file.collect_tests)
        return _create_load_reply(error, labels=test_file.get_labels())

    def load_with_cells(self) -> Reply[LoadSubmissionResult]:
        global _suite
        request, fname = self._request, self._request["fname"]
        _suite = cells = CellSuite(self._runner, request["cells"], request["setupCells"], fname)
        namespace = submission.create_module(submission.MODULE_NAME, request["source"], submission.FILENAME)
        error = self._execute_source()
        missing_names = [name for name in fname if name not in namespace]
        if not (error or missing_names) and request["kind"] == "cell":
            cells.set_up(select_cell_globals(namespace, fname), self._get_remaining_seconds())
        function_names = [name for name in fname if callable(namespace.get(name))]
        return _create_load_reply(error, missing_names=missing_names, function_names=function_names)


def load_submission(request: LoadSubmissionRequest) -> Reply[LoadSubmissionResult]:
    loader = _SubmissionLoader(request)
    if request["kind"] == "io":
        # Each test runs the source itself.
        return loader.check_syntax()
    sys.modules["pytest"] = pytest_api.MODULE
    return loader.load_with_test_file() if request["kind"] == "unittest" else loader.load_with_cells()


def run_test(request: RunTestRequest) -> Reply[RunTestResult]:
    outcome = _suite.run_test(request["index"], request["seconds"])
    result: RunTestResult = {"status": outcome["status"], "got": outcome["got"], "expected": outcome["expected"]}
    return create_reply(result, outcome["error"])
