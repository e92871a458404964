"""The Python side of the guard, as trusted code sees it. Run as `setup` in browsers, and after installGuard in Node.

`CASE` names the function to run. The string at the start of each is the policy that it needs.
"""

import ast
import collections
import dataclasses
import logging
import os
import traceback

from pyfence import (
    EvalInterrupted,
    EvalSyntaxRejected,
    RuleApiPermissionError,
    RuleEvalPermissionError,
    SandBoxError,
    guarded_eval,
)

SECRET = "sensitive"


def assert_raises(kind, function, *args, **keywords):
    try:
        function(*args, **keywords)
    except kind as error:
        return error
    raise AssertionError(f"{args} raised no {kind.__name__}")


def call_eval(text, *namespaces):
    return eval(text, *namespaces)


def call_exec(text, *namespaces):
    return exec(text, *namespaces)


def assert_libraries_work():
    assert ast.literal_eval("[1, {'a': 2}]") == [1, {"a": 2}]
    assert collections.namedtuple("P", "x")(1).x == dataclasses.make_dataclass("D", ["x"])(1).x == 1
    assert isinstance(compile("1", "f", "eval", ast.PyCF_ONLY_AST), ast.Expression)


def case_refused():
    ""
    for attempt in (lambda: eval("1"), lambda: exec("1"), lambda: compile("1", "f", "eval"), lambda: guarded_eval("1")):
        assert isinstance(assert_raises(RuleApiPermissionError, attempt), SandBoxError)
    assert_libraries_work()


def case_unguarded():
    "python-api=ALLOW:dynamic-code"
    assert eval("SECRET.__class__") is str and guarded_eval("import os\nos.sep * n", names={"n": 2}) == "//"


def case_core():
    "eval-timeout=2s"
    assert eval("[1, 2, 3]") == [1, 2, 3] and eval(b" 1") == 1
    error = assert_raises(EvalSyntaxRejected, call_eval, "[1,\n 1 + 1]")
    assert isinstance(error, SandBoxError) and isinstance(error, SyntaxError) and isinstance(error, RuntimeError)
    assert (error.lineno, error.offset, error.text) == (2, 2, " 1 + 1]")
    assert "'BinOp' is not allowed" in str(error) and error.violations[0]["add"] == "eval-syntax=arith"
    assert type(assert_raises(SyntaxError, call_eval, "1 +")) is SyntaxError
    payload = "[c for c in ().__class__.__base__.__subclasses__() if c.__name__=='Popen'][0](['/bin/sh'])"
    assert_raises(EvalSyntaxRejected, call_eval, payload, {"__builtins__": {}}, {})
    assert_libraries_work()


def case_adaptive():
    "eval-syntax=arith, assign, func, subscript\neval-call=len"
    assert_raises(NameError, call_eval, "SECRET")
    assert eval("SECRET", {"SECRET": SECRET}, {}) == SECRET and eval("helper(len('ab'))", {"helper": str}, {}) == "2"
    assert_raises(NameError, call_eval, "len('')", {"__builtins__": {}}, {})
    assert eval("abs(-1)", {"__builtins__": {"abs": abs}}) == 1
    assert_raises(
        RuleEvalPermissionError,
        call_eval,
        "getattr(len, '__self__')",
        {"__builtins__": {"getattr": getattr, "len": len}},
    )
    assert_raises(EvalSyntaxRejected, call_eval, "open('x')", {})

    names, local = {"rows": [0]}, {}
    exec("n = 1\ndef f():\n    def g(): return n ** 20 + len(rows)\n    return g()", names)
    exec("m = n + 1", names, local)
    names["n"] = 2
    assert names["f"]() == 2**20 + 1 and local == {"m": 2}
    assert_raises(RuleEvalPermissionError, call_exec, "rows[0] = 1", names)

    before = globals()["__builtins__"]
    exec("created = SECRET + '!'", globals())
    assert globals().pop("created") == "sensitive!" and globals()["__builtins__"] is before


def case_delete():
    "eval-syntax=Delete"
    globals()["deleted"] = 1
    exec("del deleted", globals())
    assert "deleted" not in globals()


def case_compile():
    "eval-syntax=arith\neval-max-alloc=1MB"
    code = compile("helper(2) ** n", "formula", "eval")
    assert eval(code, {"helper": abs, "n": 3}) == 8 and code.co_filename == "formula"
    assert assert_raises(RuleEvalPermissionError, call_eval, code, {"helper": abs, "n": 10**9}).rule == "eval-max-alloc"
    assert eval(compile(ast.parse("1 + 1", mode="eval"), "tree", "eval")) == 2
    assert_raises(EvalSyntaxRejected, lambda: compile("open('x')", "f", "eval"))
    assert_raises(RuleEvalPermissionError, call_eval, assert_raises.__code__)
    assert_raises(RuleEvalPermissionError, type(assert_raises)(code, {}))


def case_closed():
    "eval-namespace=closed\neval-syntax=assign\neval-call=len"
    assert_raises(NameError, call_eval, "SECRET", {"SECRET": SECRET}, {"SECRET": SECRET})
    names = {"__builtins__": {}}
    exec("n = len('ab')", names)
    assert names == {"__builtins__": {}, "n": 2}


def case_caller():
    "eval-namespace=caller\neval-syntax=arith"
    local = 2
    assert eval("len(SECRET) * local") == 9 * local and eval("abs(-1)", {}) == 1
    assert_raises(EvalSyntaxRejected, call_eval, "1 < 2")


def case_warnings():
    "eval-call=acknowledged"
    records = []
    handler = logging.Handler()
    handler.emit = records.append
    logging.getLogger("pyfence.guard_eval").addHandler(handler)
    context = {
        "os": os,
        "get": getattr,
        "ls": os.listdir,
        "f": assert_raises,
        "box": [object()],
        "data": [1, {"a": None}],
        "acknowledged": os,
    }
    for _ in range(2):
        eval("1", dict(context), {})
    eval("1", {"__builtins__": {}}, {})
    grades = [(record.args[2], record.grade) for record in records]
    assert grades == [("os", "strong"), ("get", "strong"), ("ls", "strong"), ("f", "weak"), ("box", "weak")], grades
    first = records[0].getMessage()
    assert first.startswith("eval() context provides module 'os' at ") and "acknowledge with: eval-call=os " in first
    assert {record.levelname for record in records} == {"WARNING"}
    eval("1", {"os": os})
    assert len(records) == 6


def case_budgets():
    "eval-syntax=loop, func, arith, exception\neval-max-iterations=100_000\neval-max-call-depth=10"
    error = assert_raises(EvalInterrupted, call_exec, "while True:\n    pass")
    assert error.reason == "eval-max-iterations=100000" and not isinstance(error, Exception)
    assert (
        assert_raises(EvalInterrupted, call_exec, "def f(n):\n    return f(n + 1)\nf(0)").reason
        == "eval-max-call-depth=10"
    )
    assert_raises(EvalInterrupted, call_exec, "try:\n    while True: pass\nexcept: pass")
    assert eval("1 + 1") == 2


def case_timeout():
    "eval-syntax=loop\neval-timeout=100ms\neval-max-iterations=1_000_000_000_000"
    assert (
        assert_raises(EvalInterrupted, call_exec, "while True: pass", {"__builtins__": {}}, {}).rule == "eval-timeout"
    )
    assert eval("1") == 1


def case_profiles():
    """eval-syntax=arith, compare
    eval-syntax:llm=arith, func, class, assign
    eval-namespace:llm=closed
    eval-call:llm=getattr
    eval-attribute:llm=real
    eval-objects:llm=own
    eval-syntax:other=assign, class
    eval-call:other=getattr
    eval-objects:other=own
    eval-attribute:other=imag"""
    assert guarded_eval("(3 + 4) * 2") == 14 and guarded_eval("data + 1", profile="llm", names={"data": 1}) == 2
    assert "in <eval:llm>" in str(assert_raises(EvalSyntaxRejected, guarded_eval, "1 < 2", profile="llm"))
    assert "unknown profile" in str(assert_raises(ValueError, guarded_eval, "1", profile="nope"))

    # A function keeps its own profile, whoever calls it.
    read = guarded_eval("lambda name: getattr(1, name)", profile="llm")
    assert read("real") == guarded_eval("read('real')", profile="other", names={"read": read}) == 1
    assert_raises(RuleEvalPermissionError, read, "imag")
    assert_raises(RuleEvalPermissionError, guarded_eval, "read('imag')", profile="other", names={"read": read})
    assert_raises(RuleEvalPermissionError, guarded_eval("getattr", profile="llm"), 1, "real")
    nested = {"inner": lambda: guarded_eval("getattr(1, 'imag')", profile="other")}
    assert guarded_eval("inner()", profile="llm", names=nested) == 0

    created = guarded_eval("class A: pass\na = A()\na.x = 1\na", profile="llm")
    assert_raises(
        RuleEvalPermissionError, guarded_eval, "class B: pass\na.x = 2", profile="other", names={"a": created}
    )
    assert "{0.__class__}".format(1) == "<class 'int'>"  # noqa: UP030, UP032


def case_a_repeated_source_is_checked_again():
    """eval-syntax=arith, subscript, assign, loop
    eval-call=range
    eval-max-iterations=100
    eval-syntax:other=compare"""
    loop = "for _ in range(n): pass"
    for _ in range(3):
        assert [guarded_eval("[x][0] + 1", names={"x": x}) for x in (1, 2)] == [2, 3]
        assert_raises(EvalSyntaxRejected, guarded_eval, "f([1][0])")
        assert guarded_eval("f([1][0])", names={"f": str}) == "1"
        assert guarded_eval("[1 < 2]", profile="other") == [True]
        assert_raises(EvalSyntaxRejected, guarded_eval, "[1 < 2]")
        assert guarded_eval("[1]") == [1] and guarded_eval("[1]", mode="exec") is None
        guarded_eval(loop, names={"n": 60})
        assert_raises(EvalInterrupted, guarded_eval, loop, names={"n": 200})
        for name in ("a", "b\udc80"):
            error = assert_raises(ZeroDivisionError, eval, compile("[1 / 0]", name, "eval"))
            assert traceback.extract_tb(error.__traceback__)[-1].filename == name


def case_a_repeated_source_owns_only_its_own_objects():
    "eval-syntax=assign, class, conditional\neval-objects=own"
    source = "class A: pass\na = given if given else A()\na.x = 1\na"
    created = guarded_eval(source, names={"given": None})
    assert created.x == guarded_eval(source, names={"given": None}).x == 1
    assert_raises(RuleEvalPermissionError, guarded_eval, source, names={"given": created})


def case_formulas_match_cpython():
    "eval-syntax=arith, compare"
    assert eval("x * 2", {"x": 1}) == 2 and eval("x * 2", {"x": 1}, {"x": 2}) == 4
    assert guarded_eval("-x ** 2 // 2", names={"x": 3}) == -5 and guarded_eval("x * 2", names={"x": "a"}) == "aa"
    assert exec("1 + 1") is None
    assert_raises(ZeroDivisionError, guarded_eval, "1 / x", names={"x": 0})
    assert_raises(NameError, guarded_eval, "1 / x")


def case_granted_eval():
    "eval-syntax=loop\neval-call=eval, exec, range\neval-max-iterations=100"
    assert guarded_eval("eval('[1]')") == [1]
    assert_raises(RuleEvalPermissionError, guarded_eval, "eval('1 + 1')")
    guarded_eval("for _ in range(10): exec('for _ in range(5): pass')")
    assert_raises(EvalInterrupted, guarded_eval, "for _ in range(10): exec('for _ in range(50): pass')")


globals()[f"case_{CASE}"]()  # noqa: F821
