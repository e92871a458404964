"""Declares pytest fixtures, and resolves them for a test."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from types import GeneratorType, SimpleNamespace
from typing import Any, NamedTuple
from unittest import mock

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS

globals()["__builtins__"] = PRISTINE_BUILTINS


class Scope:
    """The cached fixture values and the finalizers of one test, one class or the whole file."""

    def __init__(self) -> None:
        self._results: dict[object, tuple[Any, BaseException | None]] = {}
        self._finalizers: list[Callable[[], object]] = []

    def get_or_create(self, key: object, create: Callable[[], Any]) -> Any:
        """Return the cached result of `create` for `key`. An exception is cached too."""
        if key not in self._results:
            try:
                self._results[key] = create(), None
            except Exception as error:
                self._results[key] = None, error
        value, failure = self._results[key]
        if failure is not None:
            raise failure
        return value

    def add_finalizer(self, finalizer: Callable[[], object]) -> None:
        self._finalizers.append(finalizer)

    def close(self) -> list[Exception]:
        """Run every finalizer, in reverse order, and return their exceptions."""
        self._results.clear()
        errors = []
        while self._finalizers:
            try:
                self._finalizers.pop()()
            except Exception as error:
                errors.append(error)
        return errors


class Fixture(NamedTuple):
    function: Callable[..., Any]
    name: str
    scope: str
    params: list[Any] | None
    ids: Any
    autouse: bool
    is_method: bool = False
    # The outer fixture that it receives if it requests its own name.
    overrides: Fixture | None = None


def fixture(
    function: Callable[..., Any] | None = None,
    *,
    scope: str = "function",
    params: Any = None,
    autouse: bool = False,
    ids: Any = None,
    name: str | None = None,
) -> Any:
    def declare(function: Callable[..., Any]) -> Fixture:
        return Fixture(function, name or function.__name__, scope, None if params is None else [*params], ids, autouse)

    return declare(function) if function else declare


def merge_fixtures(
    outer: Mapping[str, Fixture], names: Mapping[str, Any], are_methods: bool = False
) -> dict[str, Fixture]:
    """Return `outer` merged with the fixtures in `names`, which take precedence."""
    definitions = [value for value in names.values() if type(value) is Fixture]
    return {
        **outer,
        **{
            definition.name: definition._replace(is_method=are_methods, overrides=outer.get(definition.name))
            for definition in definitions
        },
    }


def get_requested_names(function: Callable[..., Any], is_method: bool) -> list[str]:
    """Return the parameters of `function` that fixtures must supply."""
    code = inspect.unwrap(function).__code__
    if code.co_argcount + code.co_kwonlyargcount <= is_method:
        return []
    parameters = inspect.signature(function).parameters.values()
    names = [
        parameter.name
        for parameter in parameters
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    # @mock.patch supplies the leading parameters.
    patches = getattr(function, "patchings", ())
    return names[is_method + sum(not patch.attribute_name and patch.new is mock.DEFAULT for patch in patches) :]


class FixtureRequest:
    """Resolves the fixtures of one test. A fixture's `request` argument is an instance with that fixture's scope."""

    param: Any

    def __init__(
        self,
        name: str,
        instance: object,
        fixtures: Mapping[str, Fixture],
        scopes: Mapping[str, Scope],
        arguments: Mapping[str, Any],
        params: Mapping[str, Any],
    ) -> None:
        self.node, self.instance = SimpleNamespace(name=name), instance
        self.cls = None if instance is None else type(instance)
        self._fixtures, self._scopes, self._arguments, self._params = fixtures, scopes, arguments, params
        self._scope = scopes["function"]

    def addfinalizer(self, finalizer: Callable[[], object]) -> None:
        self._scope.add_finalizer(finalizer)

    def getfixturevalue(self, name: str) -> Any:
        if name in self._arguments:
            return self._arguments[name]
        if name == "request":
            return self
        if name not in self._fixtures:
            raise LookupError(f"fixture {name!r} not found")
        definition = self._fixtures[name]
        visible_fixtures = {**self._fixtures, name: definition.overrides or definition}
        nested_request = FixtureRequest(
            self.node.name, self.instance, visible_fixtures, self._scopes, self._arguments, self._params
        )
        nested_request._scope = self._scopes.get(definition.scope, self._scopes["module"])
        if name in self._params:
            nested_request.param = self._params[name]
        param_ids = [
            id(self._params[used_name])
            for used_name in find_transitive_fixtures([name], self._fixtures)
            if used_name in self._params
        ]
        return nested_request._scope.get_or_create(
            (definition.function, *param_ids), partial(nested_request._create_value, definition)
        )

    def call(self, function: Callable[..., Any], is_method: bool) -> Any:
        arguments = {name: self.getfixturevalue(name) for name in get_requested_names(function, is_method)}
        return function(self.instance, **arguments) if is_method else function(**arguments)

    def _create_value(self, definition: Fixture) -> Any:
        value = self.call(definition.function, definition.is_method)
        if not (isinstance(value, GeneratorType) and inspect.isgeneratorfunction(inspect.unwrap(definition.function))):
            return value
        yielded_value = next(value)
        self.addfinalizer(partial(next, value, None))
        return yielded_value


def find_transitive_fixtures(names: list[str], fixtures: Mapping[str, Fixture]) -> list[str]:
    """Return `names` and their transitive dependencies."""
    all_names = list(dict.fromkeys(names))
    for name in all_names:
        definition = fixtures.get(name)
        while definition:
            dependencies = get_requested_names(definition.function, definition.is_method)
            all_names += [dependency for dependency in dependencies if dependency not in all_names]
            definition = definition.overrides if name in dependencies else None
    return all_names
