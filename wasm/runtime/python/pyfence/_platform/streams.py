"""The standard streams of a worker."""

import io
import os
import sys
from collections.abc import Buffer, Callable
from typing import Any

import _pyfence

from pyfence._platform import tools

_STREAM_NAMES = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__")


class RawInput(io.RawIOBase):
    """Standard input: the run's text, or a line at a time from the page."""

    name, mode = "<stdin>", "rb"
    is_live = False
    _unread_bytes = memoryview(b"")

    flush = _pyfence.record_stream_use

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Buffer, /) -> int:
        target = memoryview(buffer)
        if self.is_live and not self._unread_bytes:
            if not _pyfence.can_suspend():
                raise RuntimeError(f"input cannot be read: {tools.JSPI_REQUIRED_MESSAGE}. Pass stdin as a string")
            line = tools.call_host_blocking(None, (), {})
            self._unread_bytes = memoryview(b"" if line is None else f"{line}\n".encode(errors="replace"))
        if not self._unread_bytes:
            return os.readinto(0, target)
        byte_count = min(len(target), len(self._unread_bytes))
        target[:byte_count], self._unread_bytes = self._unread_bytes[:byte_count], self._unread_bytes[byte_count:]
        return byte_count


def _define_raw_output(descriptor: int, name: str, write: Callable[[Buffer], int]) -> type:
    members = {"write": write, "name": name, "mode": "wb", "writable": lambda _: True, "fileno": lambda _: descriptor}
    # close, detach and reconfigure all flush first.
    return type("Output", (io.RawIOBase,), {**members, "flush": _pyfence.record_stream_use})


# Each object keeps its identity through a reset, because modules such as logging hold references to them.
_STDIN, _STDOUT, _STDERR = (io.TextIOWrapper.__new__(io.TextIOWrapper) for _ in range(3))
_OUTPUTS = [
    (_STDOUT, _define_raw_output(1, "<stdout>", _pyfence.write_stdout), "strict"),
    (_STDERR, _define_raw_output(2, "<stderr>", _pyfence.write_stderr), "backslashreplace"),
]


def _open_input() -> None:
    # Universal newlines read CRLF as one newline, as a terminal would deliver it.
    io.TextIOWrapper.__init__(_STDIN, io.BufferedReader(RawInput()), encoding="utf-8")


def _open_output(stream: Any, raw_class: type, errors: str) -> None:
    # Unbuffered, so that nothing printed is lost when the code is interrupted.
    io.TextIOWrapper.__init__(stream, raw_class(), encoding="utf-8", errors=errors, newline="\n", write_through=True)


def _is_open(stream: Any) -> bool:
    return stream.buffer is not None and not stream.closed


def save_streams() -> dict[str, object]:
    return {name: getattr(sys, name, None) for name in _STREAM_NAMES}


def reset_streams(saved_streams: dict[str, object]) -> None:
    """Reinitialize all three streams, and rebind the attributes of `sys` to `saved_streams`."""
    _open_input()
    for output in _OUTPUTS:
        _open_output(*output)
    vars(sys).update(saved_streams)


def prepare_next_cell() -> None:
    """Discard buffered input, and reopen a stream that the code closed, as `quit()` closes stdin."""
    _open_input()
    for output in _OUTPUTS:
        if not _is_open(output[0]):
            _open_output(*output)


def install() -> None:
    reset_streams(dict(zip(_STREAM_NAMES, (_STDIN, _STDOUT, _STDERR) * 2, strict=True)))
