"""Formats tracebacks with the code's source lines, and without pyfence's own frames."""

import io
import linecache
import traceback

from pyfence._guard.guarded_eval import PACKAGE_DIRECTORY

_MAX_TRACEBACK_LENGTH = 20_000


def cache_source_lines(source: str, filename: str) -> None:
    linecache.cache[filename] = (len(source), None, io.StringIO(source, newline=None).readlines(), filename)


def format_traceback(error: BaseException, source: str, filename: str) -> str:
    was_cached = filename in linecache.cache
    cache_source_lines(source, filename)
    try:
        summary = traceback.TracebackException.from_exception(error)
        pending = [summary]
        while pending:
            linked = pending.pop()
            pending += filter(None, [linked.__cause__, linked.__context__, *(linked.exceptions or [])])
            linked.stack[:] = [frame for frame in linked.stack if not frame.filename.startswith(PACKAGE_DIRECTORY)]
        # Frames outside the code's outermost one belong to the event loop that ran its top-level await.
        del summary.stack[: next((index for index, frame in enumerate(summary.stack) if frame.filename == filename), 0)]
        text = "".join(summary.format())
    finally:
        if not was_cached:
            del linecache.cache[filename]
    half_length = _MAX_TRACEBACK_LENGTH // 2
    return text if len(text) <= _MAX_TRACEBACK_LENGTH else f"{text[:half_length]}\n  ...\n{text[-half_length:]}"
