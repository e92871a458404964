"""The Python functions that the C++ runtime calls in a worker. `_guard` has the guard's own."""

from collections.abc import Callable

import _pyfence

from pyfence import _operations
from pyfence._execution import run, tracebacks
from pyfence._grading import submission
from pyfence._platform import display, event_loop, streams, time_zone

# The keys are the names that the runtime looks up.
CALLBACKS: dict[str, Callable[..., object]] = {
    "begin_run": run.begin_run,
    "cache_source_lines": tracebacks.cache_source_lines,
    "compile_unguarded": run.compile_unguarded,
    "copy_decimal_context": run.copy_decimal_context,
    "create_item_context": run.create_item_context,
    "create_main_globals": run.create_main_globals,
    "dispatch_request": _operations.dispatch_request,
    "display_result": display.display_result,
    "drive_task": event_loop.drive_task,
    "end_run": run.end_run,
    "finalize_main_module": run.finalize_main_module,
    "finish_tasks": event_loop.finish_tasks,
    "format_traceback": tracebacks.format_traceback,
    "list_live_objects": run.list_live_objects,
    "load_time_zone": time_zone.load_time_zone,
    "prepare_script": submission.prepare_script,
    "read_files": run.read_files,
    "reset_streams": streams.reset_streams,
    "run_exit_handlers": run.run_exit_handlers,
    "save_streams": streams.save_streams,
    "start_task": event_loop.start_task,
}


def register_callbacks() -> None:
    for name, callback in CALLBACKS.items():
        _pyfence.register(name, callback)
