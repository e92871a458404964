"""Sources that the corpora lack, valid or not. `ast` decides which; mutations start from them too."""

import __future__

LEXICAL = [
    *("", "\n", " ", "#", "x\n ", "x\n #", " x", "x;", ";", "x\r\n\r\ny", "x # a\ry", "'a\rb'", "'''a\r\nb\rc'''"),
    *("x = \\\r1", "x = 1 \\\n", "x = 1 \\", "x \\ \n+ 1", "# a \\\nx", "a.\\\nb", "(a. # c\nb)", "\\\n\nx", "x\\\n\n"),
    *("if x:\n\\\n  y", "if x:\n  \\\n    y\n  z", "if x:\n  y\n  \fz", "if x:\n\ty\n        z", "if x:\n\ty\n\tz"),
    *("# \f\v\x1c\x85\u2028 x", "x\v+ 1", "x\xa0+ 1", "x\u200b", "x\x1a", "\ufeffx", "x # \0", "x = $", "a <> b"),
    "# coding: utf-7\n# +AAo-x\ny",
    *("ｅｖａｌ(x._＿class_＿, ｋ=µ)", "import ａ.ｂ as ｃ", "x²", "＿x", "a\u200d·", "ｍatch x:\n case 1: y", "ｆ'a'"),
    *("a\u0323\u0307 = a\u0307\u0323", "\u1100\u1161\u11a8 = \uac00\u11a8", "f'{x!ｒ}'", "ｉｆ = 1", "Ｎone"),
    *("1if x else y", "x if 1else 2", "1jif x else y", "1.or x", "with 1as x: y", "[0xfor x in y]", "1not in x"),
    *("1..real", "1 .real", "1.e1.real", "1.real", "00, 0_0, 09.5, 09j, 0x_f, 0B1, 0O7", "007", "1_", "1__0", "1e999"),
    *("1_0.0_1e-1_0J", "1e", "1e+", "1._1", "0b2", "0o8", "0x", ".5", "1" * 4300, "1" * 4301, "0" * 4301),
    *(r"r'\''", r"r'\'", r"'\d\777\0\18'", r"b'\777\u1234\N{x}'", r"'\x4'", r"'\N{bullet}'", r"'\N{no such}'", r"'\N'"),
    *(r"'\ud83d\ude00\U0001f600'", r"'\U00110000'", "'\\é'", "b'é'", "'a\\\nb'", "r'a\\\r\nb'", r"'\1' '2'"),
    *("ur'a'", "bf'a'", "ft'a'", "Rb'a' bR'b'", "b'a' 'b'", "t'a' 'b'", "f'a' t'b'", "u'a' 'b'", "'a' u'b'", "U'a'"),
    "'\x01\x02\x7f\x85\u2028\ufeff\t\"' \"'\"",
]

FIELDS = r"""
'{x}' | '' | 'a{{b}}c' | '{{{x}}}' | '{x!r:>{w}.{p}}' | '{x:}' | '{x!s}{y!a}' | '{x!z}' | '{x! r}' | '{x!r }' | '{}'
'{x=}' | 'a{ x.y = }b' | '{x=!s}' | '{x=:5}' | '{x = !r:^{y=}}' | '{a!=b=}' | '{"\n"=}' | '{"#"=}' | '{x:{y=}z}'
'{x:=5}' | '{(x:=5)}' | '{x!=y}' | '{lambda:1}' | '{(lambda:1)}' | '{a if b else (lambda:1)}' | '{yield}' | '{*a,}'
'{*a}' | '{a,b}' | '{ {a:b}[c] }' | '{ {a} or b}' | '{x:{{y}}}' | '{x:{y}{{z}}}' | '{a:{b:{c}}}' | '{a:{b:{c:{d}}}}'
'{'a'}' | '{f'{f'{x}'}'}' | '{t'{x}':{t'{y}'}}' | '{x:#x}' | '{x:\x7b\n\'}' | '{x:\N{BULLET}}' | '}' | '{' | '{x:'
'\N{BULLET}' | '\{x}' | '\x7bx\x7d' | '\\N{x}' | '\N{BULLET}{x}\N{BULLET}}}' | '{x}\\' | '\}}' | '{x;y}' | '{x y}'
"""
FORMATTED = [
    prefix + body
    for body in [
        *FIELDS.strip().replace("\n", " | ").split(" | "),
        *(
            "'{x # }'\n}'",
            "'{\nx\n=\n}'",
            "'{x = # c\n}'",
            "'{x:a\nb}'",
            "'''{x:a\nb}'''",
            "'\\\n{x}'",
            "'''a'{x}''b'''",
        ),
        *("'''{x\r\n=}\r\n'''", "'{x \\\n}'", "'{x:\\\n}'"),
    ]
    for prefix in ("f", "rf", "t")
] + ["'' f'{x}' ''", "u'a' f'b{x}' u'c' 'd'", "'a' f''", "f'' 'a'", "t'a' t'{x=}' T'b'", "('a'\n f'{x}b'\n 'c')"]

STATEMENTS = [
    *(
        "match (x)",
        "match -x",
        "match [x]: int",
        "match * a, b",
        "match = case = type = _",
        "match not in x",
        "match x",
    ),
    *(
        "type (x)",
        "type(x).a = 1",
        "type type = type",
        "type A[T: int = str, *Ts = *a, **P = [b],] = c",
        "type A[] = b",
    ),
    *(
        "def f[T, *U, **V](a: T, *b: *U) -> V: pass",
        "class A[T: (a, b)](B, *c, k=1, **d): pass",
        "class A(x for x in y): z",
    ),
    *("with (a, b): c", "with (a, b) as c: d", "with ((a, b)): c", "with (a as b, c as d,): e", "with (a), (b): c"),
    *("with (a).b as (c, *d), e as f[0]: g", "with (yield): a", "with (a := b): c", "with (): a", "with (*a, b): c"),
    *("try: a\nexcept A, B: b", "try: a\nexcept A,: b", "try: a\nexcept A, B as c: b", "try: a\nelse: b"),
    *("try: a\nexcept* A, B: b\nexcept* C as d: e\nelse: f\nfinally: g", "try: a\nexcept* A: b\nexcept B: c"),
    *("(a): int", "(a.b): int = yield", "(a).b: int", "(a + b).c: int", "a, b: int", "(a) += 1", "a, b += 1", "*a = b"),
    *(
        "[a, *b], (c, d.e) = f[g] = *h, i",
        "() = [] = a",
        "(*a) = b",
        "a = yield = b",
        "del (a), [b, c.d], (),",
        "del *a",
    ),
    *("for *a, b in *c, d: pass\nelse: e;", "for a.b, in c,: d", "if a := b: c\nelif d: e\nelse:\n if f: g", "a := 1"),
    *("@a := b\n@c[0].d\nasync def f(a, b=1, /, c=2, *, d, e=3, **f,): return *a, b", "def f(a=1, /, b): c"),
    *("async def f():\n async with a as b: await c ** -d\n async for e in f: yield from g", "def f(*, **a): b"),
    *(
        "from . import a",
        "from ....a.b import (c as d, e,)",
        "from a import b,",
        "from a import *",
        "import a . b as c, d",
    ),
    *("'a'\nfrom __future__ import annotations, b", "a\nfrom __future__ import b", "from .__future__ import *"),
    f"from __future__ import {', '.join(name for name in __future__.all_feature_names if name.islower())}",
    *("global a, b; nonlocal c; assert d, e; raise f from g", "from __future__ import barry_as_FLUFL", "return\nbreak"),
]

EXPRESSIONS = [
    *(
        "(-a) ** -b ** c",
        "(a ** b) ** c",
        "a - (b - c) - d",
        "(a < b) < c is not d not in e",
        "(a or b) or c and not d",
    ),
    *(
        "(not a) + b",
        "a + not b",
        "(await a)(b)",
        "await (await a)",
        "- -~a",
        "(a if b else c) if (d if e else f) else g",
    ),
    *("lambda: (yield)", "(lambda a, /, b=1, *c, d, **e: f)()", "lambda a=lambda: b: c", "lambda *, a: (b, c)"),
    *("a[b:c, ::d, *e, f := g]", "a[*b]", "a[(b, c)]", "a[()]", "a[b,]", "a[b := c:d]", "a[(b := c):]", "a[*b or c]"),
    *("f(a for b in c)", "f((a for b in c), d)", "f(a for b in c, d)", "f(a=1, *b or c, **d, e=2)", "f(**a, *b)"),
    *("f(a := 1, b=(c := 2))", "f(a=1, b)", "{a: b, **(c or d)}", "{a := b, *c}", "{a := b: c}", "{(a := b): c}"),
    *("[a := b async for c, in (d, e) if (lambda: f) if g for h in i]", "{a: b for c in d}", "[*a for b in c]"),
]

PATTERNS = [
    f"match {subject}:\n case {pattern}:\n  pass\n"
    for subject, pattern in [
        ("a, *b", "1 | -2.0 | -3 + 4j | 'a' 'b' | b'c' | None | True | a.b.c"),
        ("(a)", "a, *_, (b), [], (), (c,), [*d], (*e,) if f := g"),
        ("-a", "{1: a, None: _, b.c: [d], -1 - 1j: e, **f,}"),
        ("[a]", "A() | a.B(c, d.e, f=g, h=(1 | 2) as i,)"),
        ("a := b", "((a as b) as c) | (d | e)"),
        *[("a", each) for each in "_.a _(a) A(_=1) A(a,_=1) A(a=1,b) {**_} {a:1} 1+1 1j+1j *a (*a) f'{a}' t''".split()],
    ]
]

CASES = LEXICAL + FORMATTED + STATEMENTS + EXPRESSIONS + PATTERNS
