"""Decomposes the values that an isolated test copies between workers into parts, and rebuilds them.

The C++ runtime transfers the parts and preserves object identity.
"""

from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any

from pyfence._checks.assertions import SAFE_BUILTINS
from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS

globals()["__builtins__"] = PRISTINE_BUILTINS

# A label, the parts, whether they are mutable, and whether the evaluator can also call the original object.
Description = tuple[list[Any], list[Any], bool, bool]

# Objects that both workers have, and that are sent by name.
SHARED_OBJECTS: dict[str, Any] = {name: value for name, value in SAFE_BUILTINS.items() if name in PRISTINE_BUILTINS}
SHARED_OBJECTS |= {"Ellipsis": Ellipsis, "NotImplemented": NotImplemented}
_SHARED_NAME_BY_ID = {id(value): name for name, value in SHARED_OBJECTS.items()}


def _create_field_reader(base: type, field_names: str) -> Callable[[Any], list[Any]]:
    getters = [getattr(base, name).__get__ for name in field_names.split()]
    return lambda value: [getter(value) for getter in getters]


def _add_time_zone(read_parts: Callable[[Any], list[Any]]) -> Callable[[Any], list[Any]]:
    def read_parts_and_zone(value: Any) -> list[Any]:
        offset = value.utcoffset()
        return [
            *read_parts(value),
            value.tzinfo if offset is None or type(value.tzinfo) is timezone else timezone(offset),
        ]

    return read_parts_and_zone


def _flatten_pairs(pairs: Iterable[tuple[Any, Any]]) -> list[Any]:
    return list(chain.from_iterable(pairs))


_KEYS_VIEW, _VALUES_VIEW, _ITEMS_VIEW = (
    type(view) for view in (dict[int, int]().keys(), {0: 0}.values(), {0: 0}.items())
)
_VIEW_CONSTRUCTORS: dict[type, Callable[[list[Any]], Any]] = {
    _KEYS_VIEW: lambda keys: dict.fromkeys(keys).keys(),
    _VALUES_VIEW: lambda values: dict(enumerate(values)).values(),
    _ITEMS_VIEW: lambda items: dict(items).items(),
}
# Each reads the base type's data, and bypasses any override in a subclass.
_IMMUTABLE_READERS: dict[type, Callable[[Any], list[Any]]] = {
    int: lambda value: [int.__int__(value)],
    float: lambda value: [float.__float__(value)],
    str: lambda value: [str.__str__(value)],
    bytes: lambda value: [bytes.__bytes__(value)],
    Decimal: lambda value: [Decimal.__str__(value)],
    tuple: lambda value: list(tuple.__iter__(value)),
    frozenset: lambda value: list(frozenset.__iter__(value)),
    complex: _create_field_reader(complex, "real imag"),
    Fraction: _create_field_reader(Fraction, "numerator denominator"),
    range: _create_field_reader(range, "start stop step"),
    slice: _create_field_reader(slice, "start stop step"),
    timedelta: _create_field_reader(timedelta, "days seconds microseconds"),
    date: _create_field_reader(date, "year month day"),
    time: _add_time_zone(_create_field_reader(time, "hour minute second microsecond")),
    datetime: _add_time_zone(_create_field_reader(datetime, "year month day hour minute second microsecond")),
    timezone: lambda value: list(value.__getinitargs__()),
    **dict.fromkeys(_VIEW_CONSTRUCTORS, list),
}
_MUTABLE_READERS: dict[type, Callable[[Any], list[Any]]] = {
    list: list.copy,
    set: lambda value: list(set.__iter__(value)),
    dict: lambda value: _flatten_pairs(dict.items(value)),
    Counter: lambda value: _flatten_pairs(dict.items(value)),
    OrderedDict: lambda value: _flatten_pairs(OrderedDict.items(value)),
    deque: lambda value: [value.maxlen, *deque.__iter__(value)],
    bytearray: lambda value: [bytes(memoryview(value))],
}
_PART_READERS = _IMMUTABLE_READERS | _MUTABLE_READERS
BASE_TYPES: dict[str, Any] = {base.__name__: base for base in _PART_READERS}


def find_base_type(value: object) -> Any:
    """Return the first class in the MRO of `value` that is copied as data, or None."""
    for value_type in type(value).__mro__:
        if value_type in _PART_READERS:
            return value_type
    return None


def describe_data(value: object) -> Description | None:
    """Return None unless `value` is data. A subclass's label also has its name and any named tuple fields."""
    if id(value) in _SHARED_NAME_BY_ID:
        return ["named", _SHARED_NAME_BY_ID[id(value)]], [], False, False
    base, value_type = find_base_type(value), type(value)
    if base is None:
        return None
    label = [base.__name__]
    is_subclass = value_type is not base and base not in _VIEW_CONSTRUCTORS
    if is_subclass:
        fields = getattr(value_type, "_fields", ()) if base is tuple else ()
        label += [str(part) for part in (value_type.__name__, *fields)]
    return label, _PART_READERS[base](value), base in _MUTABLE_READERS, is_subclass


def create_data(name: str, value_type: Any, is_mutable: bool, parts: list[Any]) -> Any:
    """Instantiate `value_type`, the base type `name` or a subclass. A mutable value is empty until `fill`."""
    base = BASE_TYPES[name]
    if is_mutable != (base in _MUTABLE_READERS):
        raise ValueError("the submission's worker sent a malformed value")
    if base in _VIEW_CONSTRUCTORS:
        return _VIEW_CONSTRUCTORS[base](parts)
    if is_mutable:
        return value_type()
    return base.__new__(value_type, parts) if base in (tuple, frozenset) else base.__new__(value_type, *parts)


def fill(value: Any, parts: list[Any]) -> None:
    """Replace the contents of `value`."""
    base = find_base_type(value)
    if base is deque:
        deque.__init__(value, parts[1:], parts[0])
    elif base is bytearray:
        bytearray.__init__(value, memoryview(parts[0]))
    elif base is list or base is set:
        base.__init__(value, parts)
    else:
        base.clear(value)
        for key, item in zip(parts[::2], parts[1::2], strict=True):
            base.__setitem__(value, key, item)
