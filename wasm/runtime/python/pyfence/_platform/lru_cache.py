"""functools.lru_cache in Python.

The C version uses the browser's native stack at every call, which limits recursion to about 300 levels. Calls between
Python functions do not use that stack.
"""

import functools
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

_MISSING = object()
_KEYWORD_SEPARATOR = object()


def _create_wrapper(
    function: Callable[..., Any], maxsize: int | None, typed: bool, cache_info_type: Callable[..., Any]
) -> Any:
    # A plain dict is slow to find its oldest key once many have been deleted.
    cache: dict[Any, Any] = {} if maxsize is None else OrderedDict()
    hits = misses = 0

    def wrapper(*args: Any, **keywords: Any) -> Any:
        nonlocal hits, misses
        key: Any = args
        if keywords:
            key += (_KEYWORD_SEPARATOR, *keywords.items())
        if typed:
            key += tuple(map(type, (*args, *keywords.values())))
        elif len(key) == 1 and type(key[0]) in (int, str):
            # CPython does the same, which gives f(1) and f(1.0) separate entries.
            key = key[0]
        result = cache.get(key, _MISSING) if maxsize is None else cache.pop(key, _MISSING)
        if result is _MISSING:
            misses += 1
            result = function(*args, **keywords)
        else:
            hits += 1
            if maxsize is None:
                return result
        # The dict's order is the order of last use.
        cache[key] = result
        if maxsize is not None and len(cache) > maxsize:
            del cache[next(iter(cache))]
        return result

    def uncached_wrapper(*args: Any, **keywords: Any) -> Any:
        nonlocal misses
        misses += 1
        return function(*args, **keywords)

    def cache_clear() -> None:
        nonlocal hits, misses
        cache.clear()
        hits = misses = 0

    memoized = uncached_wrapper if maxsize == 0 else wrapper
    vars(memoized).update(
        cache_info=lambda: cache_info_type(hits, misses, maxsize, len(cache)), cache_clear=cache_clear
    )
    return memoized


@functools.wraps(functools.lru_cache, updated=())
def lru_cache(maxsize: Any = 128, typed: bool = False) -> Any:
    if isinstance(maxsize, int):
        maxsize = max(maxsize, 0)
    elif callable(maxsize) and isinstance(typed, bool):
        return lru_cache(128, typed)(maxsize)
    elif maxsize is not None:
        raise TypeError("Expected first argument to be an integer, a callable, or None")

    def decorate(function: Callable[..., Any]) -> Any:
        if not callable(function):
            raise TypeError("the first argument must be callable")
        wrapper = _create_wrapper(function, maxsize, typed, vars(functools)["_CacheInfo"])
        cache_methods = dict(vars(wrapper))
        wrapper.cache_parameters = lambda: {"maxsize": maxsize, "typed": typed}
        functools.update_wrapper(wrapper, function)
        # update_wrapper has copied the attributes of `function`, which may itself be a cached function.
        vars(wrapper).update(cache_methods)
        return wrapper

    return decorate


def install() -> None:
    vars(functools).update(_lru_cache_wrapper=_create_wrapper, lru_cache=lru_cache)
