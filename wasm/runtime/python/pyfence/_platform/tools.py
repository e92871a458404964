"""Calls from Python to the host: tools, and requests for a line of input."""

import asyncio
import math
from collections.abc import Callable
from typing import Any

import _pyfence

JSPI_REQUIRED_MESSAGE = (
    "Python cannot wait for the page in a browser that lacks WebAssembly JSPI, or in a callback from C"
)

# The awaited calls that have no response yet, by call id.
_pending_calls: dict[int, asyncio.Future[Any]] = {}


class ToolError(RuntimeError):
    """A tool threw an exception in the page."""

    __module__ = "builtins"


def call_host_blocking(name: str | None, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Call the tool `name` and wait for its result. None as `name` requests a line of input."""
    call_id, responses = _pyfence.call_host(name, args, keywords), _pyfence.get_host_responses()
    while call_id not in responses:
        _pyfence.wait_for_host(math.inf)
    response = responses.pop(call_id)
    if response["type"] == "error":
        raise ToolError(response["message"])
    return response["value"]


def create_tool(name: str, is_async: bool) -> Callable[..., Any]:
    def call_blocking(*args: Any, **keywords: Any) -> Any:
        if not _pyfence.can_suspend():
            raise RuntimeError(
                f"{name}() cannot be called: {JSPI_REQUIRED_MESSAGE}. Declare it with async: true, and await it"
            )
        return call_host_blocking(name, args, keywords)

    async def call_async(*args: Any, **keywords: Any) -> Any:
        loop = asyncio.get_running_loop()
        if not (_pyfence.can_suspend() or getattr(loop, "can_yield_to_host", False)):
            raise RuntimeError(
                f"{name}() cannot be awaited: {JSPI_REQUIRED_MESSAGE}. Use a top-level await, not asyncio.run()"
            )
        future = _pending_calls[_pyfence.call_host(name, args, keywords)] = loop.create_future()
        return await future

    tool = call_async if is_async else call_blocking
    tool.__name__ = tool.__qualname__ = name
    return tool


def _can_resolve(future: asyncio.Future[Any]) -> bool:
    return not (future.done() or future.get_loop().is_closed())


def deliver_responses() -> bool:
    """Resolve the futures whose responses have arrived, and return whether there were any."""
    responses = _pyfence.get_host_responses() if _pending_calls else {}
    call_ids = [call_id for call_id in responses if call_id in _pending_calls]
    for call_id in call_ids:
        future, response = _pending_calls.pop(call_id), responses.pop(call_id)
        if not _can_resolve(future):
            continue
        if response["type"] == "error":
            future.set_exception(ToolError(response["message"]))
        else:
            future.set_result(response["value"])
    return bool(call_ids)


def has_pending_calls() -> bool:
    return any(not future.done() for future in _pending_calls.values())


def fail_pending_calls() -> None:
    while _pending_calls:
        future = _pending_calls.popitem()[1]
        if _can_resolve(future):
            future.set_exception(ToolError("the run that made this call has ended"))
