"""Restricts the standard library functions that generate code or copy attributes on behalf of guarded code."""

import annotationlib
import ast
import collections
import copy
import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping
from types import CodeType
from typing import Any

import _pyfence

Validator = Callable[[Mapping[str, Any]], None]

_original_reconstruct: Any = vars(copy)["_reconstruct"]
_original_update_wrapper: Any = functools.update_wrapper
_original_cached_property_get: Any = functools.cached_property.__get__


def _validate_dataclass_fields(caller_locals: Mapping[str, Any]) -> None:
    """dataclasses interpolates field names into the source of the methods that it generates."""
    for field in (*caller_locals["fields"].values(), *caller_locals["all_init_fields"], *caller_locals["field_list"]):
        name = field.name if type(field) is dataclasses.Field else None
        if type(name) is not str or not name.isidentifier() or (name.startswith("__") and name.endswith("__")):
            _pyfence.refuse("eval-call", "a dataclass field name must be an identifier, and not a dunder name")


def get_code_sites() -> list[tuple[CodeType, Validator | None]]:
    """Return the library functions that may compile source for guarded code, each with an optional validator."""
    return [
        # namedtuple validates its field names.
        (collections.namedtuple.__code__, None),
        (vars(dataclasses)["_FuncBuilder"].add_fns_to_class.__code__, _validate_dataclass_fields),
        # This re-runs the guarded code's own annotations, to find their undefined names.
        (annotationlib.call_annotate_function.__code__, None),
        # These two only parse.
        (ast.parse.__code__, None),
        (vars(annotationlib.ForwardRef)["__forward_code__"].fget.__code__, None),
    ]


def update_wrapper(
    wrapper: Any,
    wrapped: Any,
    assigned: Iterable[str] = functools.WRAPPER_ASSIGNMENTS,
    updated: Iterable[str] = functools.WRAPPER_UPDATES,
) -> Any:
    """The original reads any attribute named in `assigned`, and copies a whole `__dict__`."""
    if not _pyfence.is_guest_running():
        return _original_update_wrapper(wrapper, wrapped, assigned, updated)
    assigned, updated = tuple(assigned), tuple(updated)
    default_names = (*functools.WRAPPER_ASSIGNMENTS, *functools.WRAPPER_UPDATES)
    if any(type(name) is not str or name not in default_names for name in assigned + updated) or "__dict__" in assigned:
        _pyfence.refuse("eval-attribute", "update_wrapper may copy only its default attributes")
    if issubclass(type(wrapper), type) and not _pyfence.is_own_class(wrapper):
        _pyfence.refuse("eval-objects", "update_wrapper may not change a class that the code did not define")
    _pyfence.check_write_target(wrapper)
    if updated:
        for name, value in list(getattr(wrapped, "__dict__", {}).items()):
            if name == "__isabstractmethod__" or _pyfence.may_read(wrapped, name):
                wrapper.__dict__[name] = value
    return _original_update_wrapper(wrapper, wrapped, assigned, ())


def _get_cached_property(self: functools.cached_property[Any], instance: object, owner: type | None = None) -> object:
    """The original `__get__` stores its result in the `__dict__` of any `instance`, even of an unrelated class."""
    if instance is not None and not any(vars(base).get(self.attrname or "") is self for base in type(instance).__mro__):
        _pyfence.check_write_target(instance)
    return _original_cached_property_get(self, instance, owner)


def _reconstruct_guarded(
    original: object, memo: object, constructor: Callable[..., object], *rest: Any, **options: Any
) -> object:
    """copy writes the state from `__reduce__` into any object that `constructor` returns, so restrict its type."""
    if len(rest) < 2 or rest[1] is None:
        return _original_reconstruct(original, memo, constructor, *rest, **options)

    def construct_guarded(*args: object) -> object:
        instance = constructor(*args)
        is_allowed_type = type(instance) is type(original) or _pyfence.is_own_class(type(instance))
        if (issubclass(type(instance), type) or not is_allowed_type) and _pyfence.is_guest_running():
            _pyfence.refuse("eval-objects", "copy may set the state only of instances of the code's own classes")
        return instance

    return _original_reconstruct(original, memo, construct_guarded, *rest, **options)


def install() -> None:
    vars(copy)["_reconstruct"] = _reconstruct_guarded
    setattr(functools.cached_property, "__get__", _get_cached_property)  # noqa: B010
    vars(functools)["update_wrapper"] = update_wrapper
