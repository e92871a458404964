"""Resolves the string annotations of guarded code.

Libraries resolve them in `sys.modules[cls.__module__]`. That is not the namespace of guarded code, which also holds
views in place of modules.
"""

import annotationlib
import ast
import dataclasses
import typing
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import _pyfence

_TYPE_PARAMETER_TYPES = (typing.TypeVar, typing.ParamSpec, typing.TypeVarTuple)

_original_evaluate: Any = annotationlib.ForwardRef.evaluate
_original_is_type: Any = vars(dataclasses)["_is_type"]


class _UnresolvedAnnotationError(Exception):
    """The annotation is not a simple type expression, or refers to a value that guarded code cannot access."""


def _is_module_view(value: object) -> bool:
    return type(value).__name__ == "module" and type(value).__module__ == "builtins" and type(value) is not ModuleType


def _is_field_marker(
    annotation: str, cls: type, module: ModuleType, marker: object, matches: Callable[[object, ModuleType], bool]
) -> bool:
    """Whether `annotation` starts with `marker`, which is ClassVar, InitVar or KW_ONLY of `module`."""
    guest_names = _pyfence.get_guest_names()
    if "__name__" not in guest_names or cls.__module__ != guest_names["__name__"]:
        return bool(_original_is_type(annotation, cls, module, marker, matches))
    match = vars(dataclasses)["_MODULE_IDENTIFIER_RE"].match(annotation)
    if not match:
        return False
    prefix, name = match.groups()
    if not prefix:
        return matches(guest_names.get(name), module)
    view = guest_names.get(prefix)
    return _is_module_view(view) and view.__name__ == module.__name__ and matches(vars(module).get(name), module)  # type: ignore[union-attr]


def _resolve_name(name: str, options: Mapping[str, Any]) -> object:
    """The scopes in `options` may be a library's, so return only a value that guarded code can already access."""
    guest_names = {
        key: value for key, value in _pyfence.get_guest_names().items() if type(key) is str and key[:2] != "__"
    }
    parameters = {candidate.__name__: candidate for candidate in options.get("type_params") or ()}
    for scope in (parameters, options.get("locals") or {}, guest_names, options.get("globals") or {}):
        if name in scope:
            value = scope[name]
            is_guest_value = any(value is candidate for candidate in guest_names.values())
            if is_guest_value or type(value) in _TYPE_PARAMETER_TYPES or _pyfence.is_own_class(value):
                return value
            break
    raise _UnresolvedAnnotationError


def _evaluate_node(node: ast.expr, options: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return _resolve_name(name, options)
        case ast.Tuple(items):
            return tuple(_evaluate_node(item, options) for item in items)
        case ast.List(items):
            return [_evaluate_node(item, options) for item in items]
        case ast.Subscript(value, index):
            return _evaluate_node(value, options)[_evaluate_node(index, options)]
        case ast.BinOp(left, ast.BitOr(), right):
            return _evaluate_node(left, options) | _evaluate_node(right, options)
        case ast.Attribute(value, name) if not name.startswith("_"):
            owner = _evaluate_node(value, options)
            if _is_module_view(owner) or (_pyfence.is_own_class(owner) and _pyfence.may_read(owner, name)):
                return getattr(owner, name)
    raise _UnresolvedAnnotationError


def _evaluate_forward_reference(self: annotationlib.ForwardRef, **options: Any) -> object:
    """The original resolves any builtin or any module's global, and executes all other text as code."""
    if not _pyfence.is_guest_running():
        return _original_evaluate(self, **options)
    text = self.__forward_arg__
    if options.get("format") == annotationlib.Format.STRING:
        return text
    try:
        return _evaluate_node(ast.parse(text, mode="eval").body, options)
    except (_UnresolvedAnnotationError, SyntaxError):  # fmt: skip
        if options.get("format") != annotationlib.Format.FORWARDREF:
            _pyfence.refuse("eval-call", f"the string annotation {text!r} cannot be evaluated for guarded code")
        return self


def install() -> None:
    vars(dataclasses)["_is_type"] = _is_field_marker
    setattr(annotationlib.ForwardRef, "evaluate", _evaluate_forward_reference)  # noqa: B010
