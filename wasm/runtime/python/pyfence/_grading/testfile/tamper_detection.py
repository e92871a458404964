"""Detects and reverts changes by the submission to functions that test results depend on."""

import sys
import unittest
from collections.abc import Iterable, Mapping
from operator import is_
from types import ModuleType
from typing import Any
from unittest.mock import NonCallableMock

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._grading.testfile import pytest_api

globals()["__builtins__"] = PRISTINE_BUILTINS

_ABSENT = object()


class AttributeSnapshot:
    """The current values of `extra_names`, which may be unbound, and of the callables of a module or class."""

    def __init__(self, owner: Any, extra_names: Iterable[str] = ()) -> None:
        self._owner = owner
        self._namespace: Mapping[str, Any] = owner if isinstance(owner, dict) else vars(owner)
        callable_names = (
            () if owner is self._namespace else (name for name, value in self._namespace.items() if callable(value))
        )
        self._names = [*callable_names, *extra_names]
        self._values = self._read_values()

    def _read_values(self) -> list[Any]:
        get = self._namespace.get
        return [get(name, _ABSENT) for name in self._names]

    def restore(self) -> bool:
        """Revert any change, and return whether there was one."""
        if all(map(is_, self._read_values(), self._values, strict=True)):
            return False
        for name, value in zip(self._names, self._values, strict=True):
            if self._namespace.get(name, _ABSENT) is value:
                continue
            if isinstance(self._owner, dict):
                self._owner[name] = value
            elif value is _ABSENT:
                delattr(self._owner, name)
            else:
                setattr(self._owner, name, value)
        return True


_TEST_CASE_METHODS = [name for name in dir(unittest.TestCase) if callable(getattr(unittest.TestCase, name))]


def snapshot_test_class(owner: type) -> AttributeSnapshot:
    return AttributeSnapshot(owner, _TEST_CASE_METHODS)


def snapshot_frameworks() -> list[AttributeSnapshot]:
    modules: list[ModuleType] = [unittest, unittest.case, pytest_api.MODULE]
    members = [value for module in modules[1:] for value in vars(module).values()]
    classes = [
        member
        for member in members
        if isinstance(member, type) and member.__module__.startswith(("unittest", "pyfence"))
    ]
    return [
        AttributeSnapshot(sys.modules, [module.__name__ for module in modules]),
        *(AttributeSnapshot(module, ["_ShouldStop", "mark"]) for module in modules),
        *(AttributeSnapshot(owner, ["__getattribute__"]) for owner in (*classes, NonCallableMock)),
    ]
