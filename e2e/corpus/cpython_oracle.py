"""Reads a JSON list of programs, and prints the output and the result of each in unguarded CPython."""

import ast
import contextlib
import io
import json
import sys
import traceback
import types


def run_program(source):
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    tree, stdout = ast.parse(source), io.StringIO()
    last_expression = ast.Expression(
        tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.parse("None").body[0].value
    )
    code_objects = [compile(tree, "<eval>", "exec"), compile(last_expression, "<eval>", "eval")]
    try:
        with contextlib.redirect_stdout(stdout):
            result = [repr([eval(code, vars(module)) for code in code_objects][-1])]
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<eval>"]
        result = [type(error).__name__, str(error), lines]
    return [stdout.getvalue(), *result]


# `run_program` replaces this entry.
keep_alive = sys.modules["__main__"]
json.dump([run_program(source) for source in json.load(sys.stdin)], sys.stdout)
