"""Trusted code that traverses every object that guarded code can reach through attributes, items and types."""

import builtins
import collections
import io
import sys
import types

TYPES_VISITED_ONCE = (
    int,
    float,
    complex,
    str,
    bytes,
    types.BuiltinFunctionType,
    types.MethodWrapperType,
    types.MethodType,
)
GATED_BUILTINS = (
    "getattr setattr delattr hasattr vars dir globals locals eval exec compile __import__ breakpoint __build_class__"
)
FORBIDDEN = [sys.modules, *(vars(builtins)[name] for name in GATED_BUILTINS.split())]
SYSTEM_MODULES = {
    "posix",
    "os",
    "_pyfence",
    "_imp",
    "gc",
    "_thread",
    "marshal",
    "_frozen_importlib",
    "inspect",
    "subprocess",
}
SYS_FUNCTIONS = """exit setrecursionlimit getrecursionlimit getsizeof intern exc_info exception
    get_int_max_str_digits set_int_max_str_digits""".split()
INTROSPECTION_ATTRIBUTES = {
    "__getattribute__",
    "__setattr__",
    "__subclasses__",
    "__globals__",
    "__reduce_ex__",
    "__dict__",
}
NAMESPACES = {id(vars(module)) for module in sys.modules.values() if module}


def find_violation(value):
    if isinstance(value, types.ModuleType | types.FrameType | types.CodeType | types.CellType):
        return type(value).__name__
    if any(value is each for each in FORBIDDEN) or id(value) in NAMESPACES or "pyfence." in type(value).__name__:
        return "forbidden"
    if isinstance(value, types.BuiltinFunctionType | types.FunctionType):
        is_runtime_function = value.__name__ in ("sleep", "write_stdout", "write_stderr", "record_stream_use")
        if (
            value.__module__ in SYSTEM_MODULES
            and not is_runtime_function
            or value.__module__ == "sys"
            and value.__name__ not in SYS_FUNCTIONS
        ):
            return f"{value.__module__}.{value.__name__}"
    if isinstance(value, types.WrapperDescriptorType | types.MethodDescriptorType | types.GetSetDescriptorType):
        return value.__name__ in INTROSPECTION_ATTRIBUTES and value.__name__
    return None


def walk(roots, get_attribute, list_names, magic_names):
    pending, seen, violations = collections.deque(roots.items()), {}, []
    while pending:
        path, value = pending.popleft()
        if violation := find_violation(value):
            violations.append(f"{path}: {violation}")
            continue
        key = type(value) if isinstance(value, TYPES_VISITED_ONCE) or path.count(".") > 6 else id(value)
        if key in seen:
            continue
        seen[key] = value
        pending.append((f"type({path})", type(value)))
        for name in [*list_names(value), *magic_names]:
            try:
                pending.append((f"{path}.{name}", get_attribute(value, name)))
            except Exception:
                continue
        if isinstance(value, dict | types.MappingProxyType):
            pending += [(f"{path}[{key!r}]", each) for key, item in value.items() for each in (key, item)]
        elif isinstance(value, list | tuple | set | frozenset | collections.deque) and not isinstance(value, io.IOBase):
            pending += [(f"{path}[]", item) for item in value]
    return len(seen), violations
