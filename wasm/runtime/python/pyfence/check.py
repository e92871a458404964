"""Exercise validation and test running for trusted Python, with the same implementations as the JavaScript API."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import _pyfence

from pyfence._checks.report import Record, run_cells
from pyfence._checks.timeouts import time_limit

__all__ = ["load_tests", "run_cells", "safe_test", "time_limit", "validate_exercise"]


def safe_test(t: str, fname: str | Sequence[str]) -> bool:
    """Whether `t` is one plain assert that uses only `fname`, literals and the safe builtins."""
    return isinstance(t, str) and not _pyfence.find_unsafe_reason(t, [fname] if isinstance(fname, str) else list(fname))


def validate_exercise(r: object) -> Record:
    """Return the exercise with its defaults filled in. Raises ValueError with the reason if it is not valid."""
    return Record(json.loads(_pyfence.validate_exercise(r if isinstance(r, str) else json.dumps(r))))


def load_tests(nb: str | os.PathLike[str] | Mapping[str, Any]) -> tuple[list[str], list[Record]]:
    """Return the setup sources and the test cells of `nb`, which is a path or a parsed notebook."""
    text = Path(nb).read_text(encoding="utf-8") if isinstance(nb, str | os.PathLike) else json.dumps(nb)
    loaded = json.loads(_pyfence.load_tests(text), object_hook=Record)
    return loaded.setup, loaded.tests
