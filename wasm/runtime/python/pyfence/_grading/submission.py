"""Loads a submission under the audit hook, calls it under a timeout, and locates its errors."""

import builtins
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any

import _pyfence

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._checks.timeouts import DeadlineExceeded
from pyfence._execution.tracebacks import cache_source_lines
from pyfence._platform import packages

globals()["__builtins__"] = PRISTINE_BUILTINS

MODULE_NAME = "learner"
FILENAME = "<learner>"
_PRIVATE_MODULE_PREFIXES = ("pyfence", "_pyfence", "pyodide", "_pyodide", "ctypes", "_ctypes")
# Packages import ctypes lazily, and detect their platform by `pyodide` in sys.modules.
_MODULES_NEEDED_BY_PACKAGES = ("ctypes", "_ctypes", "pyodide")
_INTERRUPT_TYPES = (_pyfence.EvalInterrupted, _pyfence.RuleEvalPermissionError)
_call_with_runtime_timeout = _pyfence.call_with_timeout
# The descriptor itself, which an exception class cannot override.
_get_traceback = vars(BaseException)["__traceback__"].__get__
_module = ModuleType(MODULE_NAME)
_filename = FILENAME


def get_globals() -> dict[str, Any]:
    """Return the globals of the loaded module."""
    return vars(_module)


def call_with_timeout(seconds: float, function: Callable[[], Any]) -> Any:
    """Call `function`, and raise DeadlineExceeded if it is still running after `seconds`."""
    original_error: BaseException | None = None

    # The runtime raises a new interrupt in each handler and on return, without the traceback of the first one.
    def call_and_record_error() -> Any:
        nonlocal original_error
        try:
            return function()
        except BaseException as error:
            original_error = error
            raise

    try:
        return _call_with_runtime_timeout(seconds, call_and_record_error)
    except _INTERRUPT_TYPES as interrupt:
        is_timeout = isinstance(interrupt, _INTERRUPT_TYPES[0]) and interrupt.rule == "eval-timeout"
        while original_error is not None and type(original_error.__context__) is type(interrupt):
            original_error = original_error.__context__
        raise (DeadlineExceeded() if is_timeout else interrupt).with_traceback(
            _get_traceback(interrupt if original_error is None else original_error)
        ) from None


def iterate_traceback(error: BaseException) -> Iterator[tuple[CodeType, int]]:
    """Yield the code object and line of each frame in the traceback of `error`, outermost first."""
    entry = _get_traceback(error)
    while entry is not None:
        yield entry.tb_frame.f_code, entry.tb_lineno
        entry = entry.tb_next


def find_error_line(error: BaseException) -> int | None:
    """Return the innermost line of the submission in the traceback of `error`."""
    return _pyfence.find_error_line(error, _filename)


class _ImportAuditor:
    """A finder that only raises the `import` audit event, which importlib.import_module does not raise."""

    @staticmethod
    def find_spec(name: str, _path: object = None, _target: object = None) -> None:
        sys.audit("import", name, None, None, None, None)


def _restrict_interpreter() -> None:
    # A module that is already in sys.modules is imported with no audit event.
    for name in [name for name in sys.modules if name.startswith(_PRIVATE_MODULE_PREFIXES)]:
        if not (packages.has_installed_packages and name.partition(".")[0] in _MODULES_NEEDED_BY_PACKAGES):
            sys.modules.pop(name, None)
    sys.meta_path.insert(0, _ImportAuditor)
    # Without these, the library raises a different error before the audit event.
    vars(subprocess)["_can_fork_exec"] = True
    vars(socket)["AF_UNIX"] = 1
    _pyfence.install_audit_hook()


def _create_builtin_forwarder(name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: getattr(builtins, name)(*args, **kwargs)


def forward_mockable_builtins(builtins_copy: dict[str, Any]) -> None:
    """A test file and guarded code each have a copy of the builtins, but must see a test's mocks of these."""
    for name in ("input", "open", "print"):
        if builtins_copy.get(name) is PRISTINE_BUILTINS[name]:
            builtins_copy[name] = _create_builtin_forwarder(name)


def create_module(name: str, source: str, filename: str) -> dict[str, Any]:
    """Restrict the interpreter, and return the globals of the submission's empty module."""
    global _module, _filename
    _module, _filename = ModuleType(name), filename
    _module.__file__ = filename
    get_globals()["__builtins__"] = vars(builtins)
    # Tracebacks that the code prints, and tests that use inspect.getsource, read the source from linecache.
    cache_source_lines(source, filename)
    sys.path.insert(0, os.getcwd())
    _restrict_interpreter()
    sys.modules[name] = _module
    return get_globals()


def prepare_script(source: str, filename: str) -> dict[str, Any]:
    """For a run of scope `submission`. Only the runtime and sys.modules keep its globals, which are freed at exit."""
    global _module
    script_globals = create_module("__main__", source, filename)
    _module = ModuleType(MODULE_NAME)
    return script_globals


def execute_source(source: str, rules: str | None) -> None:
    """Run `source` in the module from create_module."""
    _pyfence.execute_submission(source, _filename, get_globals(), rules)
    if rules is not None:
        forward_mockable_builtins(get_globals().get("__builtins__", {}))
