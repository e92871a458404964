"""Runs a list of tests and builds their report, for `run_cells` and for `snippet`."""

from __future__ import annotations

import builtins
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from io import StringIO
from time import monotonic
from typing import Any

from pyfence._checks.assertions import SAFE_BUILTINS
from pyfence._checks.formatting import MAX_TEXT_LENGTH, create_error
from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._checks.runner import (
    CellSuite,
    TestOutcome,
    TestRunner,
    create_failure,
    create_timeout,
    get_check_status,
    select_cell_globals,
)

globals()["__builtins__"] = PRISTINE_BUILTINS


class Record(dict[str, Any]):
    """A dictionary whose keys are also attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def _format_check(outcome: TestOutcome, is_hidden: bool) -> dict[str, Any]:
    status, error = get_check_status(outcome), outcome["error"]
    parts = ["SetupError" if error.get("isFromSetup") else "", error["type"], error["message"]] if error else []
    parts = [part for part in parts if part]
    return {
        "status": status,
        "got": None if is_hidden and status != "fail" else outcome["got"],
        "expected": outcome["expected"],
        "line": error["line"] if error and not is_hidden else None,
        "error": ": ".join(parts[:1] if is_hidden else parts)[:MAX_TEXT_LENGTH],
    }


def _run_tests(
    runner: TestRunner,
    tests: Iterable[str | Mapping[str, Any]],
    namespace: Mapping[str, Any],
    fname: Sequence[str],
    setup: Iterable[str],
    secs: float,
    total: float,
) -> Record:
    deadline = monotonic() + total
    test_specs = [{"source": test} if isinstance(test, str) else test for test in tests]
    cells = CellSuite(runner, [spec["source"] for spec in test_specs], setup, fname)
    cells.set_up(namespace, total)
    checks = []
    is_interrupted = False
    for index, spec in enumerate(test_specs):
        start_time, is_hidden = monotonic(), bool(spec.get("hidden"))
        with ExitStack() as redirections:
            if is_hidden:
                redirections.enter_context(redirect_stderr(redirections.enter_context(redirect_stdout(StringIO()))))
            if is_interrupted:
                outcome = create_failure(create_error(KeyboardInterrupt()))
            elif start_time >= deadline:
                outcome = create_timeout(total)
            else:
                outcome = cells.run_test(index, min(secs, deadline - start_time))
        is_interrupted = outcome["error"] is not None and outcome["error"]["type"] == "KeyboardInterrupt"
        label = spec.get("say") or f"Test {index + 1}"
        checks.append(
            Record(
                i=index,
                label=label,
                **_format_check(outcome, is_hidden),
                hidden=is_hidden,
                ms=round((monotonic() - start_time) * 1e3, 1),
            )
        )
    statuses = {check.status for check in checks}
    return Record(v=1, passed=statuses == {"pass"}, found=True, timeout="timeout" in statuses, checks=checks)


def run_cells(
    tests: Iterable[str | Mapping[str, Any]],
    ns: Mapping[str, Any],
    *,
    setup: Iterable[str] = (),
    secs: float = 2.0,
    total: float = 10.0,
) -> Record:
    """Run trusted test cells, each in its own shallow copy of `ns` as the setup cells left it."""
    return _run_tests(TestRunner(vars(builtins)), tests, ns, (), setup, secs, total)


def print_report(kernel: Mapping[str, Any], request_json: str) -> None:
    """The entry point of a snippet: run the tests on the globals in `kernel`, and print the report as one line."""
    request, encode, stdout = json.loads(request_json), json.JSONEncoder().encode, sys.stdout
    fname = request["fname"]
    if any(name not in kernel for name in fname):
        report = Record(v=1, passed=False, found=False, timeout=False, checks=[])
    else:
        if request["kind"] == "assert":
            runner, names = TestRunner(SAFE_BUILTINS), {name: kernel[name] for name in fname}
        else:
            runner, names = TestRunner(vars(builtins)), select_cell_globals(kernel, fname)
        report = _run_tests(runner, request["tests"], names, fname, request["setup"], request["secs"], request["total"])
    stdout.write(encode({**report, "nonce": request["nonce"]}) + "\n")
    stdout.flush()
