"""Describes everything that is reachable from a list of modules, for comparison between runs."""

import gc
import importlib
import random
import sys
import types
from collections import deque

SCALARS = (type(None), bool, int, float, complex, str, bytes)


def list_children(value):
    kind = type(value)
    if issubclass(kind, dict):
        return [
            (f"[{key!r}]" if type(key) in SCALARS else f"[#{i}]", item)
            for i, (key, item) in enumerate(dict.items(value))
        ]
    children = list(enumerate(gc.get_referents(value)))
    if issubclass(kind, type):
        # The garbage collector sees neither the dictionary of a built-in class nor any class's subclasses.
        children += [*type.__dict__["__dict__"].__get__(value).items(), ("subclasses", type.__subclasses__(value))]
    return [(f".{name}", child) for name, child in children]


def describe_state(module_names):
    modules = {name: importlib.import_module(name) for name in [*module_names.split(", "), "builtins"]}
    lines = [f"recursion limit {sys.getrecursionlimit()}", f"digits {sys.get_int_max_str_digits()}"]
    lines += [f"closed {stream.closed}, {stream.encoding}" for stream in (sys.stdin, sys.stdout, sys.stderr)]
    lines += [f"precision {modules['decimal'].getcontext()}", f"field size {modules['csv'].field_size_limit()}"]
    # Each restore reseeds `random`.
    excluded = [random._inst]
    pending, seen = deque(modules.items()), {id(value): value for value in excluded}
    while pending:
        path, value = pending.popleft()
        if type(value) in SCALARS:
            lines.append(f"{path} = {value!r:.80}")
        elif id(value) not in seen and type(value) is not types.FrameType:
            seen[id(value)] = value
            children = list_children(value)
            lines.append(f"{path}: {type(value).__name__} of {len(children)}")
            pending += [(path[-120:] + name, child) for name, child in children]
    return lines
