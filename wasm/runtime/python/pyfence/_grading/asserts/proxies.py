"""Proxies for the submission's objects in the evaluator's worker.

`describe`, `make` and `fill` are that worker's hooks for `_pyfence.begin_object_sync`. The arguments of `make` and
`fill` are untrusted.
"""

from collections.abc import Iterator
from functools import lru_cache
from types import BuiltinMethodType, MethodDescriptorType, MethodType
from typing import Any, NoReturn

from pyfence._grading.asserts import serialization
from pyfence._grading.asserts.serialization import fill as fill

_MAX_CLASS_NAME_LENGTH = 100
_BINARY_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and or xor".split()
_OTHER_OPERATORS = "bool str int float complex index abs round neg pos invert call getitem contains".split()


class HandleError(BaseException):
    """The submission would decide this operation's result. A BaseException, so that `raises` does not catch it."""


class MaterializationRequired(BaseException):
    """A synchronous builtin is iterating over an AsyncOnlyIterable whose items have not been fetched."""


class AsyncOnlyIterable:
    """An iterable that only a coroutine can read. `items` is set while a synchronous function iterates over it."""

    items: list[Any] | None = None

    def __iter__(self) -> Iterator[Any]:
        if self.items is None:
            raise MaterializationRequired(self)
        return iter(self.items)


class Handle(AsyncOnlyIterable):
    """A reference to an object in the submission's worker."""

    # False while test code runs. The evaluator itself puts handles into sets and formats them.
    allows_hash_and_repr = True

    def __init__(self, type_name: str, defines_contains: bool = False) -> None:
        self.type_name, self.defines_contains = type_name, defines_contains

    def reject_operation(self, *_: object) -> NoReturn:
        raise HandleError(
            f"an object of class {self.type_name} is not data, so an assert test cannot compare it or compute with it; "
            "test its attributes, or use kind 'cell'"
        )

    def __hash__(self) -> int:
        return id(self) if Handle.allows_hash_and_repr else self.reject_operation()

    def __repr__(self) -> str:
        return f"<{self.type_name} object>" if Handle.allows_hash_and_repr else self.reject_operation()


for _name in [
    *"eq ne lt le gt ge".split(),
    *_OTHER_OPERATORS,
    *_BINARY_OPERATORS,
    *(f"r{name}" for name in _BINARY_OPERATORS),
]:
    setattr(Handle, f"__{_name}__", Handle.reject_operation)


class SubclassProxy:
    """A copy of an instance of a subclass of a data type. It behaves as the base type, with remote attributes."""


def sanitize_class_name(reported_name: object) -> str:
    if isinstance(reported_name, str) and reported_name.isidentifier() and len(reported_name) <= _MAX_CLASS_NAME_LENGTH:
        return reported_name
    return "object"


@lru_cache(maxsize=256)
def _create_subclass_proxy_type(base: str, name: object, *fields: str) -> type:
    def format_named_tuple(self: tuple[Any, ...]) -> str:
        members = ", ".join(f"{key}={item!r}" for key, item in zip(fields, self, strict=False))
        return f"{sanitize_class_name(name)}({members})"

    return type(
        sanitize_class_name(name),
        (serialization.BASE_TYPES[base], SubclassProxy),
        {"__repr__": format_named_tuple} if fields else {},
    )


def make(label: list[Any], is_mutable: bool, parts: list[Any]) -> Any:
    name = label[0]
    if name == "named" and not is_mutable:
        return serialization.SHARED_OBJECTS[label[1]]
    if name == "handle" and not is_mutable:
        return Handle(sanitize_class_name(label[1]), label[2] is True)
    value_type = _create_subclass_proxy_type(*label) if len(label) > 1 else serialization.BASE_TYPES[name]
    return serialization.create_data(name, value_type, is_mutable, parts)


def describe(value: Any) -> serialization.Description:
    if description := serialization.describe_data(value):
        return description
    if isinstance(value, MethodDescriptorType):
        label, parts = "method", [value.__objclass__, value.__name__]
    elif isinstance(value, BuiltinMethodType | MethodType):
        label, parts = "method", [value.__self__, value.__name__]
    elif isinstance(value, Exception):
        label, parts = "exception", [type(value), *value.args]
    elif isinstance(value, Iterator):
        label, parts = "iterator", list(value)
    else:
        raise HandleError(f"an assert test cannot pass this {type(value).__name__} to the code; use kind 'cell'")
    return [label], parts, False, False
