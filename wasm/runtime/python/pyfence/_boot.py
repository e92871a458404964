"""The worker's entry point. Importing it brings the interpreter into the state that the snapshot saves."""

import builtins
import gc
import importlib

from pyfence import _platform
from pyfence._platform.display import display

# Modules that programs commonly import. Compiling one from source would take longer than starting a worker.
_PRELOADED_MODULES = """
    abc array asyncio bisect cmath collections collections.abc contextlib copy csv dataclasses datetime decimal enum
    fractions functools heapq io itertools json logging math numbers operator pathlib pprint random re statistics
    string string.templatelib textwrap time traceback typing unicodedata _strptime _pylong
    encodings.ascii encodings.latin_1 encodings.utf_16_le encodings.utf_8_sig encodings.unicode_escape
    pyfence.check
"""


def _boot() -> None:
    _platform.install()
    for name in _PRELOADED_MODULES.split():
        importlib.import_module(name)

    # Imported after _platform.install(), so that these and their imports bind the replaced functions.
    from pyfence._callbacks import register_callbacks
    from pyfence._platform import time_zone

    time_zone.install()
    register_callbacks()
    # Added after PRISTINE_BUILTINS is copied, so that a submission may define its own `display`.
    vars(builtins)["display"] = display


_boot()
# Later collections then visit only the objects created after the snapshot.
gc.collect()
gc.freeze()
