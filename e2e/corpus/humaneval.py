"""Reads HumanEval on stdin. Prints each program, its plain asserts, a mutant and the verdicts on that mutant."""

import ast
import json
import random
import signal
import sys

SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Lt: ast.LtE, ast.Gt: ast.Lt, ast.Eq: ast.NotEq}


def mutate(source, rng):
    tree = ast.parse(source)
    node = rng.choice([node for node in ast.walk(tree) if isinstance(node, ast.expr | ast.Return)])
    if isinstance(node, ast.BinOp):
        node.op = SWAPS.get(type(node.op), ast.Mult)()
    elif isinstance(node, ast.Compare):
        node.ops[0] = SWAPS.get(type(node.ops[0]), ast.Eq)()
    elif isinstance(node, ast.Constant) and type(node.value) is int:
        node.value += 1
    elif isinstance(node, ast.Return) and node.value:
        node.value = ast.Call(ast.Name(rng.choice(["tuple", "str", "float"])), [node.value])
    return ast.unparse(tree)


def get_verdicts(source, tests):
    """Returns None after 0.1 s of CPU time, since such a verdict would depend on the machine."""
    names, results = {}, []
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        exec(source, names)
        for test in tests:
            try:
                exec(test, dict(names))
                results.append("")
            except Exception as error:
                results.append(type(error).__name__)
    except KeyboardInterrupt:
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return results


def create_case(problem, rng):
    source = f"{problem['prompt']}{problem['canonical_solution']}\ncandidate = {problem['entry_point']}\n"
    (check,) = [node for node in ast.parse(problem["test"]).body if getattr(node, "name", "") == "check"]
    tests = [ast.unparse(node) for node in check.body if isinstance(node, ast.Assert)]
    for _ in range(50):
        mutant = mutate(source, rng)
        results = get_verdicts(mutant, tests)
        if results and any(results):
            return {**problem, "source": source, "tests": tests, "mutant": mutant, "verdicts": results}
    return {**problem, "source": source, "tests": tests}


signal.signal(signal.SIGVTALRM, signal.default_int_handler)
json.dump([create_case(json.loads(line), random.Random(line)) for line in sys.stdin], sys.stdout)
