"""pytest's built-in fixtures: capsys, capfd, caplog, monkeypatch and tmp_path."""

import logging
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._grading.testfile.fixtures import Fixture, fixture

globals()["__builtins__"] = PRISTINE_BUILTINS

_MISSING: Any = object()


class CaptureResult(NamedTuple):
    out: str
    err: str


class CaptureFixture:
    __class_getitem__ = classmethod(lambda cls, _: cls)

    def __init__(self) -> None:
        self.streams = StringIO(), StringIO()

    def readouterr(self) -> CaptureResult:
        result = CaptureResult(*(stream.getvalue() for stream in self.streams))
        for stream in self.streams:
            stream.seek(0)
            stream.truncate()
        return result


class LogCaptureFixture(logging.Handler):
    def __init__(self, patches: MonkeyPatch) -> None:
        super().__init__()
        self.records: list[logging.LogRecord] = []
        self._patches = patches

    def emit(self, record: logging.LogRecord) -> None:
        record.message = record.getMessage()
        self.records.append(record)

    @property
    def messages(self) -> list[str]:
        return [record.message for record in self.records]

    @property
    def record_tuples(self) -> list[tuple[str, int, str]]:
        return [(record.name, record.levelno, record.message) for record in self.records]

    @property
    def text(self) -> str:
        return "".join(f"{record.levelname} {record.name} {record.message}\n" for record in self.records)

    def clear(self) -> None:
        self.records.clear()

    def set_level(self, level: int | str, logger: str | None = None) -> None:
        target = logging.getLogger(logger)
        self._patches.undo_callbacks.append(partial(target.setLevel, target.level))
        target.setLevel(level)

    @contextmanager
    def at_level(self, level: int | str, logger: str | None = None) -> Iterator[None]:
        previous_level = logging.getLogger(logger).level
        self.set_level(level, logger)
        try:
            yield
        finally:
            logging.getLogger(logger).setLevel(previous_level)


class MonkeyPatch:
    def __init__(self) -> None:
        self.undo_callbacks: list[Callable[[], object]] = []

    @classmethod
    @contextmanager
    def context(cls) -> Iterator[MonkeyPatch]:
        patches = cls()
        try:
            yield patches
        finally:
            patches.undo()

    def undo(self) -> None:
        while self.undo_callbacks:
            self.undo_callbacks.pop()()

    def _change_attribute(self, target: Any, name: str, value: Any, raising: bool) -> None:
        if raising:
            getattr(target, name)
        previous_value = (
            vars(target).get(name, _MISSING) if isinstance(target, type) else getattr(target, name, _MISSING)
        )

        def assign_attribute(value: Any) -> None:
            if value is not _MISSING:
                setattr(target, name, value)
            elif hasattr(target, name):
                delattr(target, name)

        assign_attribute(value)
        self.undo_callbacks.append(partial(assign_attribute, previous_value))

    def setattr(self, target: Any, name: Any, value: Any = _MISSING, raising: bool = True) -> None:
        if value is _MISSING:
            (owner, _, name), value = target.rpartition("."), name
            target = pkgutil.resolve_name(owner)
        self._change_attribute(target, name, value, raising)

    def delattr(self, target: Any, name: str = _MISSING, raising: bool = True) -> None:
        if name is _MISSING:
            owner, _, name = target.rpartition(".")
            target = pkgutil.resolve_name(owner)
        self._change_attribute(target, name, _MISSING, raising)

    def setitem(self, dic: MutableMapping[Any, Any], name: Any, value: Any) -> None:
        self.undo_callbacks.append(
            partial(dic.__setitem__, name, dic[name]) if name in dic else partial(dic.pop, name, None)
        )
        dic[name] = value

    def delitem(self, dic: MutableMapping[Any, Any], name: Any, raising: bool = True) -> None:
        if raising or name in dic:
            self.undo_callbacks.append(partial(dic.__setitem__, name, dic.pop(name)))

    def setenv(self, name: str, value: object) -> None:
        self.setitem(os.environ, name, str(value))

    def delenv(self, name: str, raising: bool = True) -> None:
        self.delitem(os.environ, name, raising)

    def chdir(self, path: str | Path) -> None:
        self.undo_callbacks.append(partial(os.chdir, os.getcwd()))
        os.chdir(path)

    def syspath_prepend(self, path: str | Path) -> None:
        self.setattr(sys, "path", [str(path), *sys.path])


def _create_capsys() -> Iterator[CaptureFixture]:
    capture = CaptureFixture()
    with redirect_stdout(capture.streams[0]), redirect_stderr(capture.streams[1]):
        yield capture


def _create_caplog() -> Iterator[LogCaptureFixture]:
    with MonkeyPatch.context() as patches:
        handler = LogCaptureFixture(patches)
        logging.root.addHandler(handler)
        patches.undo_callbacks.append(partial(logging.root.removeHandler, handler))
        yield handler


def _create_monkeypatch() -> Iterator[MonkeyPatch]:
    with MonkeyPatch.context() as patches:
        yield patches


def _create_tmp_path() -> Path:
    path = Path("/tmp", f"test-{os.urandom(6).hex()}")
    path.mkdir()
    return path


BUILTIN_FIXTURES: dict[str, Fixture] = {
    "capsys": fixture(_create_capsys),
    "capfd": fixture(_create_capsys),
    "caplog": fixture(_create_caplog),
    "monkeypatch": fixture(_create_monkeypatch),
    "tmp_path": fixture(_create_tmp_path),
}
