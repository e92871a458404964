"""Collects the tests of an executed test file: unittest's cases, and pytest's functions and classes."""

import inspect
import itertools
import unittest
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any, NamedTuple

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS
from pyfence._grading.testfile.fixtures import Fixture, find_transitive_fixtures, get_requested_names, merge_fixtures
from pyfence._grading.testfile.pytest_api import Mark, Param, normalize_marks

globals()["__builtins__"] = PRISTINE_BUILTINS


class CollectedTest(NamedTuple):
    label: str
    name: str
    owner: type | None
    body: unittest.TestCase | Callable[..., Any]
    is_method: bool
    marks: list[Mark]
    fixtures: Mapping[str, Fixture]
    # Fixtures to set up although no parameter names them.
    implicit_fixtures: list[str]
    # Parametrized values: those for the test itself, and those for its fixtures.
    arguments: dict[str, Any]
    params: dict[str, Any]


class _ParameterSet(NamedTuple):
    """One row of one parametrization."""

    values: dict[str, Any]
    indirect_names: Iterable[str]
    marks: list[Mark]
    id: str


def _get_docstring_summary(documented: object) -> str:
    text = documented.__doc__
    return text.strip().partition("\n")[0].strip() if isinstance(text, str) else ""


def _iterate_cases(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    else:
        for member in suite:
            yield from _iterate_cases(member)


class Collector:
    def __init__(self, names: Mapping[str, Any], fixtures: Mapping[str, Fixture], shows_values: bool) -> None:
        self._names, self._shows_values = names, shows_values
        self._fixtures = merge_fixtures(fixtures, names)
        self._loader = unittest.TestLoader()

    def collect_tests(self) -> list[CollectedTest]:
        tests = [test for name, value in self._names.items() for test in self._collect_from_value(name, value)]
        if "load_tests" not in self._names:
            return tests
        cases = self._loader.suiteClass([test.body for test in tests if isinstance(test.body, unittest.TestCase)])
        selected_tests = map(
            self._create_from_case, _iterate_cases(self._names["load_tests"](self._loader, cases, None))
        )
        return [*selected_tests, *(test for test in tests if not isinstance(test.body, unittest.TestCase))]

    def _collect_from_value(self, name: str, value: object, prefix: str = "") -> Iterator[CollectedTest]:
        if isinstance(value, type) and getattr(value, "__test__", True):
            if issubclass(value, unittest.TestCase):
                yield from map(self._create_from_case, _iterate_cases(self._loader.loadTestsFromTestCase(value)))
            elif name.startswith("Test") and value.__init__ is object.__init__:
                yield from self._collect_methods(value, f"{prefix}{name}.")
        elif name.startswith("test") and callable(value) and isinstance(inspect.unwrap(value), FunctionType):
            yield from self._expand_parameters(self._create_test(name, name, None, value, value))

    def _collect_methods(self, owner: type, prefix: str) -> Iterator[CollectedTest]:
        for name, member in self._get_members(owner).items():
            if isinstance(member, type):
                yield from self._collect_from_value(name, member, prefix)
            elif name.startswith("test") and callable(function := getattr(owner, name)):
                test = self._create_test(prefix + name, name, owner, function, function)
                yield from self._expand_parameters(
                    test._replace(is_method=not isinstance(member, staticmethod | classmethod))
                )

    @staticmethod
    def _get_members(owner: type) -> dict[str, Any]:
        bases = [base for base in reversed(owner.__mro__) if base not in (object, unittest.TestCase)]
        return {name: member for base in bases for name, member in vars(base).items()}

    def _create_from_case(self, case: unittest.TestCase) -> CollectedTest:
        name = case._testMethodName
        test = self._create_test(f"{type(case).__name__}.{name}", name, type(case), getattr(case, name), case)
        return test._replace(label=case.shortDescription() or test.label)

    def _create_test(self, label: str, name: str, owner: type | None, function: Any, body: Any) -> CollectedTest:
        marks = normalize_marks(getattr(function, "pytestmark", None))
        for names in (*map(vars, owner.__mro__ if owner else ()), self._names):
            marks += normalize_marks(names.get("pytestmark"))
        fixtures = merge_fixtures(self._fixtures, self._get_members(owner), True) if owner else self._fixtures
        implicit_fixtures = [key for key, fixture in fixtures.items() if fixture.autouse]
        implicit_fixtures += [
            fixture_name for mark in marks if mark.name == "usefixtures" for fixture_name in mark.args
        ]
        return CollectedTest(
            _get_docstring_summary(function) or label,
            name,
            owner,
            body,
            False,
            marks,
            fixtures,
            implicit_fixtures,
            {},
            {},
        )

    def _expand_parameters(self, test: CollectedTest) -> Iterator[CollectedTest]:
        axes = [
            self._create_parameter_sets(*mark.args, **mark.kwargs) for mark in test.marks if mark.name == "parametrize"
        ]
        parametrized_names = {name for axis in axes for parameter_set in axis[:1] for name in parameter_set.values}
        for name in find_transitive_fixtures(
            test.implicit_fixtures + get_requested_names(test.body, test.is_method), test.fixtures
        ):
            fixture = test.fixtures.get(name)
            if fixture and fixture.params is not None and name not in parametrized_names:
                axes.append(self._create_parameter_sets(name, fixture.params, True, fixture.ids))
        if not all(axes):
            yield test._replace(marks=[Mark("skip", (), {})])
        for parameter_sets in itertools.product(*axes):
            variant = test._replace(marks=list(test.marks), arguments={}, params={})
            for parameter_set in parameter_sets:
                variant.marks.extend(parameter_set.marks)
                for name, value in parameter_set.values.items():
                    (variant.params if name in parameter_set.indirect_names else variant.arguments)[name] = value
            suffix = f"[{'-'.join(parameter_set.id for parameter_set in parameter_sets)}]" if parameter_sets else ""
            yield variant._replace(label=test.label + suffix)

    def _create_parameter_sets(
        self, argnames: Any, argvalues: Iterable[Any], indirect: Any = False, ids: Any = None, scope: object = None
    ) -> list[_ParameterSet]:
        names = argnames.replace(",", " ").split() if isinstance(argnames, str) else list(argnames)
        is_single_name = isinstance(argnames, str) and len(names) == 1
        listed_ids = [] if ids is None or callable(ids) else list(ids)
        parameter_sets = []
        for index, entry in enumerate(argvalues):
            row = entry if isinstance(entry, Param) else Param((entry,) if is_single_name else tuple(entry), [], None)
            if len(row.values) != len(names):
                raise ValueError(f"parametrize: row {index + 1} has {len(row.values)} values for {len(names)} names")
            label = row.id or (listed_ids[index] if index < len(listed_ids) else None)
            if label is None and callable(ids):
                label = "-".join(str(part) for part in map(ids, row.values) if part is not None)
            # pytest derives a row's id from its values, which would reveal the expected value.
            if (
                not label
                and self._shows_values
                and all(isinstance(value, str | int | float | None) for value in row.values)
            ):
                label = "-".join(map(str, row.values))
            values = dict(zip(names, row.values, strict=True))
            parameter_sets.append(
                _ParameterSet(values, names if indirect is True else indirect or (), row.marks, str(label or index))
            )
        return parameter_sets
