"""Converts values and exceptions to text of bounded length."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal, TypedDict

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS

globals()["__builtins__"] = PRISTINE_BUILTINS

MAX_TEXT_LENGTH = 2000


def _iterate_repr_parts(value: Any, ancestor_ids: tuple[int, ...]) -> Iterator[str]:
    value_type = type(value)
    brackets = (
        "[]"
        if value_type is list
        else "()"
        if value_type is tuple
        else "{}"
        if value_type is set or value_type is dict
        else ""
    )
    if not brackets or not value:
        yield repr(value[:MAX_TEXT_LENGTH] if value_type is str or value_type is bytes else value)
        return
    yield brackets[0]
    if id(value) in ancestor_ids:
        yield "..."
    else:
        ancestor_ids += (id(value),)
        for index, item in enumerate(value):
            if index:
                yield ", "
            yield from _iterate_repr_parts(item, ancestor_ids)
            if value_type is dict:
                yield ": "
                yield from _iterate_repr_parts(value[item], ancestor_ids)
        if value_type is tuple and len(value) == 1:
            yield ","
    yield brackets[1]


def format_value(value: object) -> str:
    """Return repr(value) truncated to MAX_TEXT_LENGTH, in a time that does not depend on a container's size."""
    text = ""
    try:
        for part in _iterate_repr_parts(value, ()):
            text = f"{text}{part}"
            if len(text) >= MAX_TEXT_LENGTH:
                break
    except Exception:
        return f"<{type(value).__name__} object>"
    return text[:MAX_TEXT_LENGTH]


class _RequiredErrorData(TypedDict):
    code: Literal["exception", "assertion", "timeout"]
    type: str
    message: str
    line: int | None


class ErrorData(_RequiredErrorData, total=False):
    """As in js/protocol/errors.ts."""

    traceback: str
    isFromSetup: bool


def create_error(error: BaseException, message: str = "") -> ErrorData:
    """Calls none of the exception's own methods."""
    is_assertion = issubclass(type(error), AssertionError)
    return ErrorData(
        code="assertion" if is_assertion else "exception", type=type(error).__name__, message=message, line=None
    )


def get_message(error: BaseException) -> str:
    """Calls the exception's own __str__, so the caller must enforce a timeout."""
    try:
        return f"{error.msg if isinstance(error, SyntaxError) and error.msg else error!s}"[:MAX_TEXT_LENGTH]
    except Exception:
        return ""
