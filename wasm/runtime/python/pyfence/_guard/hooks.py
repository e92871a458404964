"""Connects the runtime to the interpreter's signal handling and to `sys.monitoring`."""

import signal
import sys
import warnings

import _pyfence

_MONITORING_TOOL_ID = 4


def install() -> None:
    signal.signal(signal.SIGXCPU, _pyfence.on_signal)
    events = sys.monitoring.events
    sys.monitoring.use_tool_id(_MONITORING_TOOL_ID, "pyfence")
    sys.monitoring.register_callback(_MONITORING_TOOL_ID, events.RAISE, _pyfence.on_raise)
    sys.monitoring.register_callback(_MONITORING_TOOL_ID, events.PY_START, _pyfence.on_start)
    sys.monitoring.set_events(_MONITORING_TOOL_ID, events.RAISE | events.PY_START)
    # Rewritten source is compiled under this filename. Its warnings would cite lines that the user did not write.
    warnings.filterwarnings("ignore", module="<rewritten>")
