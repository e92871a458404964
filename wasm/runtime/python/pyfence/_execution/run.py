"""The steps of `sandbox.run` that need the standard library. The C++ runtime calls them."""

import ast
import atexit
import builtins
import contextvars
import decimal
import gc
import sys
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import _pyfence

from pyfence._execution.setup import SETUP_MODULE
from pyfence._guard import guarded_eval
from pyfence._platform import event_loop, streams, tools

_HOME_DIRECTORY = Path.cwd()


def create_main_globals() -> dict[str, Any]:
    """Unguarded code runs as a script does: as `__main__`, and able to import from the working directory."""
    sys.modules["__main__"] = module = ModuleType("__main__")
    if str(_HOME_DIRECTORY) not in sys.path:
        sys.path.insert(0, str(_HOME_DIRECTORY))
    vars(module)["__builtins__"] = builtins
    return vars(module)


def compile_unguarded(source: str, filename: str, mode: str, allows_await: bool) -> list[CodeType]:
    return guarded_eval.compile_unguarded(source, filename, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if allows_await else 0)


def begin_run(object_names: list[str], tool_declarations: list[tuple[str, bool]], input_kind: str) -> dict[str, Any]:
    """Configure stdin, and return the globals that are not data: objects of `setup`, and tools."""
    streams.RawInput.is_live = input_kind == "live"
    if input_kind == "silent":
        _pyfence.hide_input_prompts()
    functions = {name: tools.create_tool(name, is_async) for name, is_async in tool_declarations}
    return {name: getattr(SETUP_MODULE, name) for name in object_names} | functions


def end_run(discards_tasks: bool) -> None:
    """Discard unread input, pending tool calls and, if `discards_tasks`, the event loop."""
    streams.RawInput.is_live = False
    streams.prepare_next_cell()
    tools.fail_pending_calls()
    if discards_tasks:
        event_loop.discard_tasks()


def run_exit_handlers() -> None:
    atexit._run_exitfuncs()


def finalize_main_module() -> None:
    """Run the finalizers of the code's objects. The runtime has released its own references."""
    sys.modules.pop("__main__", None)
    gc.collect()


def list_live_objects() -> list[object]:
    """Return the objects created since the snapshot. The audit hook allows this call only from a library's frame."""
    return gc.get_objects()


def create_item_context() -> contextvars.Context:
    """The current variables, without a default decimal.Context. `map` need not reset an empty context."""
    context = contextvars.Context()
    for variable, value in contextvars.copy_context().items():
        if not (type(value) is decimal.Context and repr(value) == repr(decimal.Context())):
            context.run(variable.set, value)
    return context


def copy_decimal_context() -> None:
    """A copied contextvars.Context still shares its mutable decimal.Context."""
    decimal.setcontext(decimal.getcontext().copy())


def read_files(names: list[str]) -> dict[str, bytes]:
    files = {}
    for name in names:
        with suppress(OSError):
            if (_HOME_DIRECTORY / name).is_file():
                files[name] = (_HOME_DIRECTORY / name).read_bytes()
    return files
