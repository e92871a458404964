"""The guard's Python side, for a worker and for the host application's own Pyodide.

This module is an entry point: under `installGuard` the runtime boots by importing it, so importing it installs the
guard. In a worker, `pyfence/__init__.py` imports it before `_boot` runs.
"""

from collections.abc import Callable

import _pyfence

from pyfence._guard import guarded_eval, hooks, stdlib_patches, string_annotations

# The functions that the C++ runtime calls, by the names that it looks up.
CALLBACKS: dict[str, Callable[..., object]] = {
    "compile": guarded_eval.patched_compile,
    "eval": guarded_eval.patched_eval,
    "exec": guarded_eval.patched_exec,
    "get_code_sites": stdlib_patches.get_code_sites,
}


def _install() -> None:
    string_annotations.install()
    stdlib_patches.install()
    hooks.install()
    for name, callback in CALLBACKS.items():
        _pyfence.register(name, callback)


_install()
