"""Compiles tests, and rewrites their comparisons to record both operands."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from types import CodeType
from typing import Any

from pyfence._checks.pristine_builtins import PRISTINE_BUILTINS

globals()["__builtins__"] = PRISTINE_BUILTINS

TEST_FILENAME = "<test>"
# Not an identifier, so no source text can refer to it.
COMPARE_NAME = "<compare>"


def _find_actual_index(operands: Sequence[ast.expr], fname: Sequence[str]) -> int | None:
    """Return the index of the tested code's operand. None if ambiguous: a wrong index reveals the expected value."""
    names_by_operand = [{node.id for node in ast.walk(operand) if isinstance(node, ast.Name)} for operand in operands]
    uses_tested_name = [not used_names.isdisjoint(fname) for used_names in names_by_operand]
    builtin_names = {*PRISTINE_BUILTINS, "approx", "pytest"}
    uses_variable = [
        any(not name.startswith("__sb_") for name in used_names - builtin_names) for used_names in names_by_operand
    ]
    for left, right in (uses_tested_name, uses_variable):
        if left != right:
            return int(right)
    return 0 if isinstance(operands[0], (ast.Call, ast.Await)) else None


def _record_comparisons(block: Iterable[ast.AST], fname: Sequence[str]) -> None:
    """Rewrite each `assert a == b` or `assert a is b` as a call that records both operands."""
    for statement in block:
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            _record_comparisons(getattr(statement, field, ()), fname)
        if not (isinstance(statement, ast.Assert) and isinstance(statement.test, ast.Compare)):
            continue
        test = statement.test
        if len(test.ops) != 1 or not isinstance(test.ops[0], (ast.Eq, ast.Is)):
            continue
        operands = [test.left, test.comparators[0]]
        actual_index = _find_actual_index(operands, fname)
        if actual_index is not None:
            function = ast.Name(COMPARE_NAME, ast.Load())
            flags = [ast.Constant(isinstance(test.ops[0], ast.Is)), ast.Constant(actual_index)]
            statement.test = ast.Call(function, [*operands, *flags], [])
            for node in (function, *flags, statement.test):
                ast.copy_location(node, test)


def compile_test(source: str, fname: Sequence[str]) -> CodeType | Exception:
    """Return the code of a test, or its compilation error, which `execute_test` raises."""
    try:
        tree = ast.parse(source.removeprefix("\ufeff"), TEST_FILENAME)
        imports = [node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module in fname]
        _record_comparisons(
            tree.body, [*fname, *(alias.asname or alias.name for node in imports for alias in node.names)]
        )
        return compile(tree, TEST_FILENAME, "exec", dont_inherit=True, optimize=0)
    except SyntaxError as error:
        return SyntaxError(f"{error.msg} (line {error.lineno} of the test)")
    except (ValueError, RecursionError) as error:
        return error


def execute_test(code: CodeType | Exception, namespace: dict[str, Any]) -> None:
    if isinstance(code, Exception):
        raise code
    exec(code, namespace)
