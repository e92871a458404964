"""Timeouts, by the runtime's alarm, SIGALRM or a trace function, whichever is available."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from types import FrameType
from typing import Any

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS

globals()["__builtins__"] = PRISTINE_BUILTINS


class DeadlineExceeded(BaseException):
    """A test timed out. It derives from BaseException, so that `except Exception` does not catch it."""


_deadline_by_thread: dict[int, float] = {}
_MIN_DELAY_SECONDS = 1e-4
# SIGALRM repeats at this interval, in case the tested code catches DeadlineExceeded.
_ALARM_INTERVAL_SECONDS = 0.05
# Browser clocks are coarse. An alarm delayed by this much never fires before monotonic() reaches the deadline.
CLOCK_TOLERANCE_SECONDS = 0.002


@contextmanager
def _use_signal_alarm(seconds: float, error: BaseException) -> Iterator[None]:
    def handle_alarm(_signal_number: int, frame: FrameType | None) -> None:
        if frame is not None and frame.f_code is not _use_signal_alarm.__wrapped__.__code__:  # type: ignore[attr-defined]
            raise error

    start_time = monotonic()
    previous_handler = signal.signal(signal.SIGALRM, handle_alarm)
    repeat_interval = _ALARM_INTERVAL_SECONDS if isinstance(error, DeadlineExceeded) else 0
    previous_delay, previous_interval = signal.setitimer(signal.ITIMER_REAL, seconds, repeat_interval)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL if previous_handler is None else previous_handler)
        if previous_delay:
            remaining_delay = max(previous_delay - (monotonic() - start_time), _MIN_DELAY_SECONDS)
            signal.setitimer(signal.ITIMER_REAL, remaining_delay, previous_interval)


@contextmanager
def _use_trace_alarm(seconds: float, error: BaseException, body_frame: FrameType) -> Iterator[None]:
    deadline = monotonic() + seconds

    def check_deadline(frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line" and monotonic() >= deadline:
            raise error
        # Only a snippet uses this alarm, and there these globals are those of every module of _checks.
        return None if frame.f_globals is globals() and event == "call" else check_deadline

    outer_trace, outer_frame_trace = sys.gettrace(), body_frame.f_trace
    body_frame.f_trace = check_deadline
    sys.settrace(check_deadline)
    try:
        yield
    finally:
        sys.settrace(outer_trace)
        body_frame.f_trace = outer_frame_trace


@contextmanager
def _use_runtime_alarm(seconds: float, outer_deadline: float | None) -> Iterator[None]:
    _set_runtime_alarm(seconds + CLOCK_TOLERANCE_SECONDS)
    try:
        yield
    finally:
        _set_runtime_alarm(None if outer_deadline is None else outer_deadline - monotonic() + CLOCK_TOLERANCE_SECONDS)


# Pyodide has neither interval timers nor threads, so the runtime provides the alarm. None in an external kernel.
_set_runtime_alarm: Any = getattr(sys.modules.get("_pyfence"), "set_alarm", None)


@contextmanager
def _enforce_deadline(seconds: float, error: BaseException) -> Iterator[None]:
    """Raise `error` in the body after `seconds`, unless an enclosing deadline comes first."""
    if not seconds > 0:
        raise ValueError(f"a time limit must be a positive number of seconds, not {seconds!r}")
    thread_id, deadline = threading.get_ident(), monotonic() + seconds
    outer_deadline = _deadline_by_thread.get(thread_id)
    with ExitStack() as cleanups:
        if deadline < (float("inf") if outer_deadline is None else outer_deadline):
            _deadline_by_thread[thread_id] = deadline
            if outer_deadline is None:
                cleanups.callback(_deadline_by_thread.pop, thread_id)
            else:
                cleanups.callback(_deadline_by_thread.update, {thread_id: outer_deadline})
            if _set_runtime_alarm:
                cleanups.enter_context(_use_runtime_alarm(seconds, outer_deadline))
            elif hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread():
                cleanups.enter_context(_use_signal_alarm(seconds, error))
            else:
                cleanups.enter_context(_use_trace_alarm(seconds, error, sys._getframe(2)))
        yield


def time_limit(secs: float = 2.0) -> Any:
    """A context manager that raises TimeoutError in its body after `secs` seconds."""
    return _enforce_deadline(secs, TimeoutError(f"no result after {secs:g} s"))


def call_with_timeout(seconds: float, function: Callable[[], Any]) -> Any:
    """Call `function`. Raises DeadlineExceeded after `seconds`, even if `function` caught the interruption."""
    deadline = monotonic() + seconds
    try:
        with _enforce_deadline(max(seconds, _MIN_DELAY_SECONDS), DeadlineExceeded()):
            return function()
    finally:
        if monotonic() >= deadline:
            raise DeadlineExceeded
