"""Runs one test at a time under a timeout."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from time import monotonic
from typing import Any, Literal, TypedDict

from pyfence._checks.compile import COMPARE_NAME, compile_test, execute_test
from pyfence._checks.formatting import ErrorData, create_error, format_value, get_message
from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._checks.timeouts import DeadlineExceeded, call_with_timeout

globals()["__builtins__"] = PRISTINE_BUILTINS

_MIN_FORMATTING_SECONDS = 0.05


class TestOutcome(TypedDict):
    status: Literal["pass", "skip", "failure"]
    got: str | None
    expected: str | None
    error: ErrorData | None


def _create_outcome(status: Literal["pass", "skip", "failure"], error: ErrorData | None = None) -> TestOutcome:
    return TestOutcome(status=status, got=None, expected=None, error=error)


def create_failure(error: ErrorData) -> TestOutcome:
    return _create_outcome("failure", error)


def create_timeout(seconds: float, line: int | None = None) -> TestOutcome:
    message = f"no result after {seconds:.3g} s"
    return create_failure(ErrorData(code="timeout", type="TimeoutError", message=message, line=line))


def get_check_status(outcome: TestOutcome) -> str:
    error = outcome["error"]
    return (
        {"exception": "error", "assertion": "fail", "timeout": "timeout"}[error["code"]] if error else outcome["status"]
    )


class TestRunner:
    """Runs one test at a time under a timeout, and returns its outcome."""

    def __init__(
        self,
        test_builtins: Mapping[str, Any],
        call_with_timeout: Callable[[float, Callable[[], Any]], Any] = call_with_timeout,
        find_error_line: Callable[[BaseException], int | None] = lambda _: None,
        shows_expected: bool = False,
    ) -> None:
        self.builtins = {**test_builtins, COMPARE_NAME: self._compare}
        self.shows_expected = shows_expected
        self._call_with_timeout = call_with_timeout
        self._find_error_line = find_error_line
        # Whether the comparison was true, the actual value and the expected value.
        self._last_comparison: tuple[bool, object, object] | None = None

    def _compare(self, left: object, right: object, is_identity_test: bool, actual_index: int) -> bool:
        is_match = left is right if is_identity_test else bool(left == right)
        self._last_comparison = (is_match, right, left) if actual_index else (is_match, left, right)
        return is_match

    def run(self, test: Callable[[], object], seconds: float) -> TestOutcome:
        """`test` passes by returning, or skips by returning "skip"."""
        deadline = monotonic() + seconds
        self._last_comparison = failure = None
        try:
            is_skipped = self._call_with_timeout(seconds, test) == "skip"
            outcome = _create_outcome("skip" if is_skipped else "pass")
        except DeadlineExceeded as timeout_error:
            return create_timeout(seconds, self._find_error_line(timeout_error))
        except BaseException as error:
            failure = error
            outcome = create_failure(create_error(error))
        # The details come from the tested code's __repr__ and __str__, whose errors must not change the status.
        try:
            self._call_with_timeout(
                max(deadline - monotonic(), _MIN_FORMATTING_SECONDS), partial(self._add_details, outcome, failure)
            )
        except BaseException:
            return outcome
        return outcome

    def _add_details(self, outcome: TestOutcome, failure: BaseException | None) -> None:
        comparison, error = self._last_comparison, outcome["error"]
        if failure is not None and error is not None:
            error["line"] = self._find_error_line(failure)
            error["message"] = get_message(failure)
        if comparison is not None and get_check_status(outcome) == ("pass" if comparison[0] else "fail"):
            outcome["got"] = format_value(comparison[1])
            outcome["expected"] = format_value(comparison[2]) if self.shows_expected else None


class CellSuite:
    """Setup cells and test cells. The constructor compiles them all, so it can run before the tested code."""

    def __init__(self, runner: TestRunner, tests: Iterable[str], setup: Iterable[str], fname: Sequence[str]) -> None:
        self._runner = runner
        self._tests = [compile_test(source, fname) for source in tests]
        self._setup = [compile_test(source, fname) for source in setup]
        self._base_globals: dict[str, Any] = {}
        self._setup_error: ErrorData | None = None

    def set_up(self, namespace: Mapping[str, Any], seconds: float) -> None:
        self._base_globals = {"__name__": "__main__", **namespace, "__builtins__": self._runner.builtins}
        if not self._setup:
            return
        self._setup_error = error = self._runner.run(self._run_setup, seconds)["error"]
        if error:
            error["isFromSetup"] = True
            error["code"] = "timeout" if error["code"] == "timeout" else "exception"

    def _run_setup(self) -> None:
        for code in self._setup:
            execute_test(code, self._base_globals)

    def run_test(self, index: int, seconds: float) -> TestOutcome:
        if self._setup_error:
            return create_failure(self._setup_error)
        return self._runner.run(partial(execute_test, self._tests[index], dict(self._base_globals)), seconds)


def select_cell_globals(namespace: Mapping[str, Any], fname: Sequence[str]) -> dict[str, Any]:
    """Return the tested code's globals, except those outside `fname` that would shadow a builtin."""
    return {
        name: value
        for name, value in namespace.items()
        if type(name) is str and (name in fname or (name not in PRISTINE_BUILTINS and name != COMPARE_NAME))
    }
