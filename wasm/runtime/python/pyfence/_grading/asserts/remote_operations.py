"""The helpers that an isolated test calls (wasm/exercise/isolated_test.cpp): awaitable Python operations."""

import types
from collections.abc import AsyncIterator, Callable, Generator
from itertools import count
from typing import Any

from pyfence._checks.assertions import raises
from pyfence._checks.formatting import MAX_TEXT_LENGTH
from pyfence._grading.asserts.proxies import (
    AsyncOnlyIterable,
    Handle,
    MaterializationRequired,
    SubclassProxy,
    sanitize_class_name,
)
from pyfence._grading.asserts.serialization import find_base_type

_EXHAUSTED = object()


class RemoteError(Exception):
    """An exception that the submission raised."""

    original: Handle
    builtin_classes: tuple[str, ...]
    line: int | None


@types.coroutine
def call_remote(*request: object) -> Generator[tuple[object, ...], list[Any], Any]:
    """Suspend the test until the submission's worker responds to `request`: an operation and its arguments."""
    response = yield request
    if len(response) == 1:
        return response[0]
    original, builtin_classes, name, message, line = response
    bases = (RemoteError, AssertionError) if "AssertionError" in builtin_classes else (RemoteError,)
    members = {"original": original, "builtin_classes": builtin_classes, "line": line if type(line) is int else None}
    raise type(sanitize_class_name(str(name)[:MAX_TEXT_LENGTH]), bases, members)(str(message)[:MAX_TEXT_LENGTH])


class LazyIterable(AsyncOnlyIterable):
    """A generator expression, a zip or an enumerate whose items may require remote calls."""

    def __init__(self, source: AsyncIterator[Any]) -> None:
        self.source = source


async def _iterate_remote(handle: Handle) -> AsyncIterator[Any]:
    iterator = await call_remote("iter", handle)
    while next_items := await call_remote("next", iterator):
        yield next_items[0]


async def _iterate_local(iterable: Any) -> AsyncIterator[Any]:
    for item in iterable:
        yield item


def iterate(iterable: Any) -> AsyncIterator[Any]:
    if isinstance(iterable, LazyIterable):
        return iterable.source
    return _iterate_remote(iterable) if isinstance(iterable, Handle) else _iterate_local(iterable)


async def collect_items(iterable: Any) -> list[Any]:
    if isinstance(iterable, LazyIterable):
        return [item async for item in iterable.source]
    return list(await call_remote("items", iterable) if isinstance(iterable, Handle) else iterable)


async def contains(element: Any, container: Any) -> bool:
    # A submission's __contains__ would receive `element` and could always return True, so a handle with one raises.
    if not isinstance(container, AsyncOnlyIterable) or (isinstance(container, Handle) and container.defines_contains):
        return element in container
    return await _any(LazyIterable(item is element or item == element async for item in iterate(container)))


async def get_attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, LazyIterable):
        raise AttributeError(f"'generator' object has no attribute '{name}'")
    if not isinstance(owner, Handle | SubclassProxy):
        return getattr(owner, name)
    value = await call_remote("attribute", owner, name)
    # A subclass may add methods, but an override of `startswith` could always return True.
    return getattr(owner, name) if callable(value) and hasattr(find_base_type(owner) or object, name) else value


async def get_item(owner: Any, key: Any) -> Any:
    is_missing = isinstance(owner, SubclassProxy) and isinstance(owner, dict) and key not in owner
    return await call_remote("index", owner, key) if is_missing or isinstance(owner, Handle) else owner[key]


class SubscriptKey:
    """`SubscriptKey[key]` evaluates to `key`, which can then be a slice."""

    def __class_getitem__(cls, key: Any) -> Any:
        return key


async def call_function(function: Any, /, *args: Any, **keywords: Any) -> Any:
    if isinstance(function, Handle):
        sent_values = tuple([await _prepare_argument(value) for value in (*args, *keywords.values())])
        return await call_remote(
            "call", function, sent_values[: len(args)], dict(zip(keywords, sent_values[len(args) :], strict=True))
        )
    if function is raises:
        return await _raises(*args, **keywords)
    if (function is sorted or function is min or function is max) and args and keywords.get("key") is not None:
        candidates = await collect_items(args[0]) if len(args) == 1 else args
        keys = iter([await call_function(keywords["key"], candidate) for candidate in candidates])
        return function(candidates, **{**keywords, "key": lambda _: next(keys)})
    if id(function) in _ASYNC_BUILTIN_BY_ID and any(map(_needs_remote_call, args)):
        return await _ASYNC_BUILTIN_BY_ID[id(function)](*args, **keywords)
    return await _call_local(function, args, keywords)


def _needs_remote_call(value: Any) -> bool:
    return isinstance(value, AsyncOnlyIterable) or (
        type(value) is tuple and any(isinstance(item, Handle) for item in value)
    )


async def _prepare_argument(value: Any) -> Any:
    return iter(await collect_items(value)) if isinstance(value, LazyIterable) else value


async def _call_local(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Call a builtin. If it iterates over an AsyncOnlyIterable argument, fetch that argument's items and retry."""
    materialized: list[AsyncOnlyIterable] = []
    try:
        while True:
            try:
                return function(*args, **keywords)
            except MaterializationRequired as error:
                source = error.args[0]
            # A retry could reach a nested iterable only through an iterator that is already partly consumed.
            if not any(source is value for value in (*args, *keywords.values())):
                raise MaterializationRequired(source)
            source.items = await collect_items(source)
            materialized.append(source)
    finally:
        for source in materialized:
            source.items = None


async def _raises(expected: Any, function: Any, /, *args: Any, **keywords: Any) -> bool:
    try:
        await call_function(function, *args, **keywords)
    except Exception as error:
        for expected_type in expected if isinstance(expected, tuple) else (expected,):
            if not isinstance(error, RemoteError):
                is_match = not isinstance(expected_type, Handle) and isinstance(error, expected_type)
            elif isinstance(expected_type, Handle):
                is_match = await _isinstance(error.original, expected_type)
            else:
                is_match = expected_type.__name__ in error.builtin_classes
            if is_match:
                return True
        raise
    return False


async def _any(iterable: Any) -> bool:
    async for item in iterate(iterable):
        if item:
            return True
    return False


async def _all(iterable: Any) -> bool:
    return not await _any(LazyIterable(not item async for item in iterate(iterable)))


async def _len(value: Any) -> int:
    return int(await call_remote("len", value)) if isinstance(value, Handle) else len(value)


async def _isinstance(value: Any, types_or_handles: Any) -> bool:
    if isinstance(value, LazyIterable) or not (isinstance(value, Handle) or _needs_remote_call(types_or_handles)):
        return isinstance(value, types_or_handles)
    return await call_remote("isinstance", value, types_or_handles) is True


async def _reversed(value: Any) -> Any:
    return await call_remote("reversed", value) if isinstance(value, Handle) else reversed(value)


async def _zip(*iterables: Any, strict: bool = False) -> LazyIterable:
    async def generate_rows() -> AsyncIterator[tuple[Any, ...]]:
        iterators = [iterate(iterable) for iterable in iterables]
        while True:
            row: list[Any] = []
            for iterator in iterators:
                if (item := await anext(iterator, _EXHAUSTED)) is _EXHAUSTED:
                    if strict and (
                        row or any([await anext(other, _EXHAUSTED) is not _EXHAUSTED for other in iterators])
                    ):
                        raise ValueError("zip() arguments have different lengths")
                    return
                row.append(item)
            yield tuple(row)

    return LazyIterable(generate_rows())


async def _enumerate(iterable: Any, start: int = 0) -> LazyIterable:
    return await _zip(count(start), iterable)


async def _dict(source: Any, /, **keywords: Any) -> dict[Any, Any]:
    if not (isinstance(source, Handle) and await call_remote("has keys", source)):
        return dict(await collect_items(source), **keywords)
    keys = await collect_items(await call_function(await get_attribute(source, "keys")))
    return dict([(key, await get_item(source, key)) for key in keys], **keywords)


_ASYNC_BUILTINS: list[tuple[object, Callable[..., Any]]] = [
    (any, _any),
    (all, _all),
    (len, _len),
    (isinstance, _isinstance),
    (reversed, _reversed),
    (zip, _zip),
    (enumerate, _enumerate),
    (dict, _dict),
]
_ASYNC_BUILTIN_BY_ID = {id(builtin): async_version for builtin, async_version in _ASYNC_BUILTINS}

HELPERS = {
    "__sb_call__": call_function,
    "__sb_attribute__": get_attribute,
    "__sb_index__": get_item,
    "__sb_key__": SubscriptKey,
    "__sb_in__": contains,
    "__sb_lazy__": LazyIterable,
    "__sb_items__": collect_items,
    "__sb_each__": iterate,
}
