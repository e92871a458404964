"""The operation `setUp`, which runs the host application's trusted Python."""

import sys
from types import ModuleType

import _pyfence

from pyfence._checks.formatting import create_error
from pyfence._execution.tracebacks import cache_source_lines, format_traceback
from pyfence._guard import guarded_eval
from pyfence._protocol import Reply, SetupRequest, SetupResult, create_reply

SETUP_MODULE = ModuleType("__setup__")
_SETUP_FILENAME = "<setup>"


def run_setup(request: SetupRequest) -> Reply[SetupResult]:
    source = request["source"]
    guarded_eval.install(request["profiles"], request["isLearning"])
    sys.modules[SETUP_MODULE.__name__] = SETUP_MODULE
    cache_source_lines(source, _SETUP_FILENAME)
    try:
        exec(compile(source, _SETUP_FILENAME, "exec", dont_inherit=True), vars(SETUP_MODULE))
    except BaseException as error:
        error_data = create_error(error)
        error_data["traceback"] = format_traceback(error, source, _SETUP_FILENAME)
        return create_reply({"names": []}, error_data)
    return create_reply({"names": list(vars(SETUP_MODULE)), "observations": _pyfence.take_observations()})
