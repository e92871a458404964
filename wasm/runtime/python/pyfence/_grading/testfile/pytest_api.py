"""The module that `import pytest` returns: the subset of pytest's API that course tests use."""

import importlib
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType, TracebackType
from typing import Any, NamedTuple, NoReturn
from unittest import SkipTest

from pyfence._checks.assertions import approx
from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._grading.testfile.builtin_fixtures import CaptureFixture, LogCaptureFixture, MonkeyPatch
from pyfence._grading.testfile.fixtures import FixtureRequest, fixture

globals()["__builtins__"] = PRISTINE_BUILTINS


class Mark(NamedTuple):
    """`mark.name(*args, **kwargs)`. Calling it with a test attaches it; any other call adds arguments."""

    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and not kwargs and callable(args[0]) and getattr(args[0], "__name__", "") != "<lambda>":
            args[0].pytestmark = [*normalize_marks(vars(args[0]).get("pytestmark")), self]
            return args[0]
        return Mark(self.name, self.args + args, self.kwargs | kwargs)


def normalize_marks(value: Mark | Iterable[Mark] | None) -> list[Mark]:
    return [value] if isinstance(value, Mark) else list(value or ())


class MarkGenerator:
    def __getattr__(self, name: str) -> Mark:
        if name.startswith("_"):
            raise AttributeError(name)
        return Mark(name, (), {})


class Param(NamedTuple):
    values: tuple[Any, ...]
    marks: list[Mark]
    id: str | None


def param(*values: Any, marks: Mark | Iterable[Mark] = (), id: str | None = None) -> Param:
    return Param(values, normalize_marks(marks), id)


class Failed(BaseException):
    """As in pytest, a test's own `except Exception` does not catch it."""


def fail(reason: str = "", pytrace: bool = True) -> NoReturn:
    raise Failed(reason)


def skip(reason: str = "", *, allow_module_level: bool = False) -> NoReturn:
    raise SkipTest(reason)


def xfail(reason: str = "") -> NoReturn:
    raise SkipTest(reason)


def importorskip(modname: str, minversion: str | None = None, reason: str | None = None) -> ModuleType:
    try:
        return importlib.import_module(modname)
    except ModuleNotFoundError:
        raise SkipTest(reason or f"no module {modname}") from None


def _format_class_names(classes: Any) -> str:
    return " or ".join(
        exception_type.__name__ for exception_type in (classes if isinstance(classes, tuple) else (classes,))
    )


class ExceptionInfo:
    """The context manager that `raises` returns. Afterwards it describes the exception."""

    value: BaseException

    def __init__(self, expected: Any, pattern: str | re.Pattern[str] | None) -> None:
        self._expected, self._pattern = expected, pattern

    def __enter__(self) -> ExceptionInfo:
        return self

    def __exit__(self, exception_type: Any, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if error is None:
            raise Failed(f"DID NOT RAISE {_format_class_names(self._expected)}")
        if not issubclass(exception_type, self._expected):
            return False
        self.type, self.typename, self.value, self.tb = exception_type, exception_type.__name__, error, traceback
        return self._pattern is None or self.match(self._pattern)

    def match(self, regexp: str | re.Pattern[str]) -> bool:
        message = "\n".join([str(self.value), *getattr(self.value, "__notes__", ())])
        if not re.search(regexp, message):
            raise AssertionError(f"the message {message!r} does not match the pattern")
        return True

    def errisinstance(self, classes: Any) -> bool:
        return isinstance(self.value, classes)

    def exconly(self) -> str:
        return f"{self.typename}: {self.value}"


def raises(expected_exception: Any, *call: Any, **kwargs: Any) -> ExceptionInfo:
    if not call:
        unknown_names = kwargs.keys() - {"match"}
        if unknown_names:
            raise TypeError(f"pytest.raises() has no argument {min(unknown_names)!r} here")
        return ExceptionInfo(expected_exception, kwargs.get("match"))
    with ExceptionInfo(expected_exception, None) as info:
        call[0](*call[1:], **kwargs)
    return info


@contextmanager
def warns(expected_warning: Any = Warning, *, match: str = "") -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught
    if not any(
        issubclass(warning.category, expected_warning) and re.search(match, str(warning.message)) for warning in caught
    ):
        raise Failed(f"DID NOT WARN {_format_class_names(expected_warning)}")


def main(*_args: object, **_kwargs: object) -> None:
    """A no-op that replaces pytest.main and unittest.main, because the page schedules each test."""


def _build_module() -> ModuleType:
    module = ModuleType("pytest", __doc__)
    functions: list[Callable[..., Any]] = [approx, fail, fixture, importorskip, main, param, raises, skip, warns, xfail]
    classes: list[Callable[..., Any]] = [CaptureFixture, ExceptionInfo, FixtureRequest, LogCaptureFixture, MonkeyPatch]
    vars(module).update({member.__name__: member for member in (*functions, *classes)}, mark=MarkGenerator())
    vars(fail)["Exception"], vars(skip)["Exception"] = Failed, SkipTest
    return module


MODULE = _build_module()
