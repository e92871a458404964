"""asyncio in a worker: an event loop without sockets, and the instance that runs a top-level await.

The runtime's check of file access matches this file's name, because the loop calls guarded code's callbacks.
"""

import asyncio
import math
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import _pyfence

from pyfence._platform import tools

_CLOCK_STEP_SECONDS = 1e-7
# A wait ends this late, as with a native selector, so a timer set after it follows an equal timer set before it.
_WAKE_LATENCY_SECONDS = 0.001


class EventLoop(asyncio.BaseEventLoop):
    """Acts as its own selector, which waits only for timers and for responses from the host."""

    # Only the top-level loop can return to the browser's event loop and resume later.
    can_yield_to_host = False
    has_yielded_to_host = False

    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        self._clock_resolution = 0.0
        self._last_time = 0.0

    def time(self) -> float:
        """Strictly increasing, unlike the browser's coarse clock, so timers of equal delay fire in creation order."""
        step = max(_CLOCK_STEP_SECONDS, 4 * math.ulp(self._last_time))
        self._last_time = max(super().time(), self._last_time + step)
        return self._last_time

    def select(self, timeout: float | None) -> list[Any]:
        seconds = math.inf if timeout is None else timeout and timeout + _WAKE_LATENCY_SECONDS
        if tools.deliver_responses():
            return []
        if not tools.has_pending_calls():
            _pyfence.sleep(seconds)
        elif _pyfence.can_suspend():
            _pyfence.wait_for_host(seconds)
        elif self.can_yield_to_host and not vars(self)["_stopping"]:
            _pyfence.yield_to_host(seconds)
            self.has_yielded_to_host = True
            self.stop()
        tools.deliver_responses()
        return []

    def _process_events(self, events: list[Any]) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


# A kernel retains it, so that a task from one cell continues when a later cell awaits.
_top_level_loop: EventLoop | None = None


def _stop_loop(task: asyncio.Task[object]) -> None:
    loop: Any = task.get_loop()
    # finish_tasks clears this, and waits for the other tasks too.
    if loop.can_yield_to_host:
        loop.stop()


def start_task(coroutine: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
    global _top_level_loop
    if _top_level_loop is None or _top_level_loop.is_closed():
        _top_level_loop = EventLoop()
        _top_level_loop.can_yield_to_host = True
    asyncio.set_event_loop(_top_level_loop)
    task = _top_level_loop.create_task(coroutine)
    task.add_done_callback(_stop_loop)
    return task


def drive_task(task: asyncio.Task[object]) -> bool:
    """Run the loop, and return whether `task` is done. If not, the loop has yielded to the host."""
    loop: Any = task.get_loop()
    loop.has_yielded_to_host = False
    while not (task.done() or loop.has_yielded_to_host):
        loop.run_forever()
    return task.done()


def finish_tasks() -> None:
    """Cancel the remaining tasks, as asyncio.run does."""
    if _top_level_loop is None or _top_level_loop.is_closed():
        return
    _top_level_loop.can_yield_to_host = False
    tools.fail_pending_calls()
    vars(asyncio.runners)["_cancel_all_tasks"](_top_level_loop)
    _top_level_loop.run_until_complete(_top_level_loop.shutdown_asyncgens())


def discard_tasks() -> None:
    """Close the loop, so that no interrupted task can resume in a later run."""
    global _top_level_loop
    # An interrupt during a loop's cleanup leaves it marked as running.
    asyncio._set_running_loop(None)
    sys.set_asyncgen_hooks(None, None)
    if _top_level_loop is None:
        return
    vars(_top_level_loop)["_thread_id"] = None
    for task in asyncio.all_tasks(_top_level_loop):
        setattr(task, "_log_destroy_pending", False)  # noqa: B010
        with suppress(BaseException):
            task.get_coro().close()  # type: ignore[union-attr]
    _top_level_loop.close()
    _top_level_loop = None
    asyncio.set_event_loop(None)
