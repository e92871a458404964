"""The builtins of an `assert` test, including `approx` and `raises`."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from numbers import Number
from typing import Any

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS

globals()["__builtins__"] = PRISTINE_BUILTINS


class approx:  # noqa: N801
    """Equal to the numbers close to `expected`, also inside lists, tuples and dictionaries."""

    def __init__(self, expected: Any, rel: Any = None, abs: Any = None, nan_ok: bool = False) -> None:
        self._expected, self._nan_ok = expected, nan_ok
        self._relative_tolerance = rel if rel is not None else 1e-6 if abs is None else 0
        self._absolute_tolerance = abs if abs is not None else 1e-12

    def _is_close(self, actual: Any, expected: Any) -> bool:
        if isinstance(expected, Mapping):
            has_same_keys = isinstance(actual, Mapping) and set(actual) == set(expected)
            return has_same_keys and all(self._is_close(actual[key], expected[key]) for key in expected)
        if isinstance(expected, (list, tuple)):
            has_same_length = isinstance(actual, (list, tuple)) and len(actual) == len(expected)
            return has_same_length and all(self._is_close(actual[index], item) for index, item in enumerate(expected))
        if isinstance(expected, bool):
            return actual is expected
        if not (isinstance(expected, Number) and isinstance(actual, Number)):
            return bool(expected == actual)
        return self._is_number_close(actual, expected)

    def _is_number_close(self, actual: Any, expected: Any) -> bool:
        if expected == actual:
            return True
        if expected != expected:
            return self._nan_ok and actual != actual
        try:
            # Large integers, fractions and decimals can differ by less than the precision of a float.
            has_same_type = type(expected) is type(actual)
            difference = expected - actual if has_same_type else complex(expected) - complex(actual)
            magnitude, distance = abs(complex(expected)), abs(complex(difference))
        except OverflowError:
            return False
        return magnitude != float("inf") and distance <= max(
            float(self._relative_tolerance) * magnitude, float(self._absolute_tolerance)
        )

    def __eq__(self, actual: object) -> bool:
        return self._is_close(actual, self._expected)

    def __bool__(self) -> bool:
        raise AssertionError("approx() must be compared with ==")

    def __repr__(self) -> str:
        return f"approx({self._expected!r})"


def raises(expected: type[Exception], function: Callable[..., object], /, *args: object, **kwargs: object) -> bool:
    """Whether the call raises `expected`. Any other exception propagates."""
    try:
        function(*args, **kwargs)
    except expected:
        return True
    return False


_SAFE_FUNCTION_NAMES = """
    abs all any bool dict enumerate float int isinstance len list max min range reversed round set sorted str sum
    tuple zip
"""
SAFE_BUILTINS: dict[str, Any] = {
    name: value
    for name, value in vars(builtins).items()
    if name in _SAFE_FUNCTION_NAMES.split()
    or (isinstance(value, type) and issubclass(value, Exception) and name[0] != "_")
} | {"approx": approx, "raises": raises}
