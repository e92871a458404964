"""Adapts the standard library's operating system dependencies to a worker."""

import asyncio
import os
import sys
import time

import _pyfence

from pyfence._platform import event_loop, lru_cache, streams
from pyfence._platform.matplotlib_backend import BackendImporter

# Twice CPython's default plus a margin, because each call through the Python lru_cache uses two frames.
_RECURSION_LIMIT = 2100


def install() -> None:
    streams.install()
    vars(time)["sleep"] = _pyfence.sleep
    vars(asyncio.events)["_get_event_loop_policy"]()._loop_factory = event_loop.EventLoop
    lru_cache.install()
    sys.meta_path.append(BackendImporter())
    os.environ["MPLBACKEND"] = f"module://{BackendImporter.MODULE_NAME}"
    os.environ["LD_LIBRARY_PATH"] = "/usr/lib:/lib/python3.14/site-packages"
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # Pyodide's JavaScript bridge is never initialized. None in sys.modules makes its import fail.
    vars(sys)["modules"].update(dict.fromkeys(["_pyodide_core", "_pyodide", "pyodide"]))
