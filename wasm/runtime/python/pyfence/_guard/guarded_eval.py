"""`guarded_eval`, and the replacements for trusted Python's eval, exec and compile.

This module selects the namespaces. The C++ runtime checks and runs the source.
"""

import ast
import builtins
import logging
import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping, MutableMapping
from types import CodeType, FrameType, ModuleType
from typing import Any

import _pyfence

logger = logging.getLogger("pyfence.guard_eval")

PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__))

_PRIVILEGED_BUILTINS = "getattr setattr open eval exec compile __import__ type vars globals dir breakpoint".split()
_PRIVILEGED_MODULES = {"os", "posix", "posixpath", "subprocess", "_posixsubprocess", "socket", "_socket"}
_PRIVILEGED_MODULES |= {"importlib", "_frozen_importlib", "_frozen_importlib_external", "_imp", "ctypes", "_ctypes"}
_SCALAR_TYPES = {type(None), bool, int, float, complex, str, bytes}
_CONTAINER_TYPES = {list, tuple, set, frozenset, dict}
# patched_compile returns a code object whose last constant is (_COMPILED_MARKER, source, mode).
_COMPILED_MARKER = object()
_checked_call_sites: set[tuple[str, int]] = set()


def guarded_eval(source: str, *, profile: str = "", names: Mapping[str, Any] | None = None, mode: str = "auto") -> Any:
    """Run `source` under a profile, with `names` and the builtins of eval-call. Returns the final value."""
    namespace, filename = {"__name__": "__main__", **(names or {})}, f"<eval:{profile}>" if profile else "<eval>"
    if _pyfence.get_namespace_mode(profile) != "unguarded":
        namespace.pop("__builtins__", None)
        return _pyfence.evaluate(_get_source_text(source), filename, mode, profile, namespace, namespace, None, None)
    return [eval(code, namespace) for code in compile_unguarded(source, filename, mode)][-1]


def compile_unguarded(source: str, filename: str, mode: str, flags: int = 0) -> list[CodeType]:
    """Return code objects to run in order. The value of the last is the result."""
    if mode == "eval":
        return [compile(source.lstrip(" \t"), filename, "eval", flags, dont_inherit=True)]
    module = ast.parse(source, filename)
    if mode == "auto" and module.body and isinstance(last := module.body[-1], ast.Expr):
        module.body.pop()
        value = compile(ast.Expression(last.value), filename, "eval", flags, dont_inherit=True)
        return [compile(module, filename, "exec", flags, dont_inherit=True), value]
    return [compile(module, filename, "exec", flags, dont_inherit=True)]


def _get_source_text(source: Any) -> str:
    if isinstance(source, ast.AST):
        return ast.unparse(source)
    return (source if isinstance(source, str) else str(source, "utf-8")).removeprefix("\ufeff")


def _is_data(value: object) -> bool:
    pending, visited_ids = [value], set()
    while pending:
        item: Any = pending.pop()
        if type(item) in _CONTAINER_TYPES and id(item) not in visited_ids:
            visited_ids.add(id(item))
            pending += [*item, *item.values()] if type(item) is dict else item
        elif type(item) not in _SCALAR_TYPES and id(item) not in visited_ids:
            return False
    return True


def _classify_exposure(value: object) -> tuple[str, str] | None:
    """Return the level of access that `value` grants, and its category. None for plain data."""
    if isinstance(value, ModuleType):
        return "strong", "module"
    if any(value is vars(builtins)[name] for name in _PRIVILEGED_BUILTINS):
        return "strong", "builtin"
    if callable(value):
        module = str(getattr(value, "__module__", "")).partition(".")[0]
        return "strong" if module in _PRIVILEGED_MODULES else "weak", "callable"
    return None if _is_data(value) else ("weak", "object")


def _iterate_exposed_names(*namespaces: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in {name: value for names in namespaces for name, value in names.items()}.items():
        if name != "__builtins__" or isinstance(value, ModuleType) or value is vars(builtins):
            yield name, builtins if name == "__builtins__" else value
        elif isinstance(value, dict) and not _pyfence.is_policy_builtins(value):
            yield from ((key, item) for key, item in value.items() if not key.startswith(("<", "__")))


def _warn_about_exposure(function_name: str, caller: FrameType, call_site: str, *namespaces: Mapping[str, Any]) -> None:
    location = (caller.f_code.co_filename, caller.f_lineno)
    if location in _checked_call_sites:
        return
    _checked_call_sites.add(location)
    for name, value in _iterate_exposed_names(*namespaces):
        if (exposure := _classify_exposure(value)) is None or _pyfence.is_acknowledged(str(name)):
            continue
        level, category = exposure
        logger.warning(
            "%s() context provides %s %r at %s\n    %s\n    acknowledge with: eval-call=%s        %s",
            *(function_name, category, name, call_site),
            "the evaluated code can reach everything it exposes"
            if level == "strong"
            else "the evaluated code can use it as far as eval-attribute allows",
            *(name, "(or use eval-namespace=closed)"),
            extra={"grade": level},
        )


def _evaluate(function_name: str, source: Any, given_globals: Any, given_locals: Any, caller: FrameType) -> Any:
    namespace_mode, filename, mode = _pyfence.get_namespace_mode(""), "<string>", function_name
    if isinstance(source, CodeType):
        match source.co_consts:
            case (*_, (marker, text, mode)) if marker is _COMPILED_MARKER:
                source, filename = text, source.co_filename
            case _:
                _pyfence.refuse("eval-call", "only text, or code from the guarded compile(), can be run")
    if not isinstance(given_globals, dict | None):
        raise TypeError("globals must be a dict")
    source = _get_source_text(source)
    if namespace_mode == "caller":
        if given_globals is None:
            given_globals, given_locals = caller.f_globals, caller.f_locals if given_locals is None else given_locals
        _pyfence.check_source(source, filename, mode, [*given_globals, *(given_locals or ()), *vars(builtins)])
        return eval(compile_unguarded(source, filename, mode)[0], given_globals, given_locals)

    target_globals: dict[str, Any] = {} if given_globals is None else given_globals
    target_locals: MutableMapping[str, Any] = target_globals if given_locals is None else given_locals
    call_site = supplied_builtins = None
    if namespace_mode == "adaptive" and (given_globals is not None or given_locals is not None):
        call_site = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
        _warn_about_exposure(function_name, caller, call_site, target_globals, target_locals)
        supplied_builtins = target_globals.get("__builtins__")
        supplied_builtins = vars(supplied_builtins) if isinstance(supplied_builtins, ModuleType) else supplied_builtins
        if not isinstance(supplied_builtins, dict) or _pyfence.is_policy_builtins(supplied_builtins):
            supplied_builtins = None
        # The guard's builtins must not replace those of a real module.
        if supplied_builtins is not vars(builtins):
            return _pyfence.evaluate(
                source, filename, mode, "", target_globals, target_locals, supplied_builtins, call_site
            )
    initial_names = {**target_globals, **target_locals} if call_site else {}
    working_names = dict(initial_names)
    try:
        return _pyfence.evaluate(source, filename, mode, "", working_names, working_names, supplied_builtins, call_site)
    finally:
        for name in initial_names.keys() - working_names.keys():
            target_locals.pop(name, None)
        for name, value in working_names.items():
            if name not in ("__builtins__", "__name__") and initial_names.get(name, _COMPILED_MARKER) is not value:
                target_locals[name] = value


def patched_eval(source: Any, /, globals: Any = None, locals: Any = None) -> Any:
    return _evaluate("eval", source, globals, locals, sys._getframe(1))


def patched_exec(source: Any, /, globals: Any = None, locals: Any = None) -> None:
    _evaluate("exec", source, globals, locals, sys._getframe(1))


def _refuse_direct_call() -> None:
    __import__("_pyfence").refuse("eval-call", "code from the guarded compile() runs only through eval() or exec()")


def patched_compile(source: Any, filename: Any, mode: str, flags: int = 0, *rest: Any, **options: Any) -> Any:
    """Return a placeholder that holds the source. eval or exec checks it again with its names, and rewrites it."""
    if flags & ast.PyCF_ONLY_AST:
        return compile(source, filename, mode, flags, *rest, **options)
    text, filename, mode = _get_source_text(source), os.fsdecode(filename), "exec" if mode == "single" else mode
    _pyfence.check_source(text, filename, mode, None)
    placeholder = _refuse_direct_call.__code__
    return placeholder.replace(co_filename=filename, co_consts=(*placeholder.co_consts, (_COMPILED_MARKER, text, mode)))


def install(profiles: dict[str, str], is_learning: bool) -> None:
    """`profiles` holds the rule text of each profile by name."""
    directories = [*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), os.path.dirname(os.__file__)]
    library_prefixes = ["<frozen ", *(os.path.join(directory, "") for directory in (*directories, PACKAGE_DIRECTORY))]
    _pyfence.install_policy(profiles, is_learning, library_prefixes)
