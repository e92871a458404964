// Access to attributes, modules and unguarded code that only a check at run time can detect.
import { test } from '../support/fixtures.mjs';
import { createProfileRunner, interrupted, ok, presets, raises, refused, rejected } from '../support/run-cases.mjs';

const { expectCases } = createProfileRunner({
  python: presets.python,
  wide: `${presets.python}eval-call=eval, exec, compile, globals, locals, breakpoint, __import__\neval-import=xml.dom\neval-magic=__dict__`,
  narrow:
    'eval-syntax=class, func, assign, import, arith, Match, MatchClass, MatchAs\neval-objects=own\n' +
    'eval-call=getattr, list, dir, vars\neval-attribute=sqrt\neval-attribute=DENY:secret\neval-import=math',
});
const ANY_REFUSAL = { status: 'refused' };

test(
  'attributes named by a string',
  expectCases('python', [
    ["getattr('ab', 'upper')(), getattr(1, 'nope', 2), hasattr([], 'append')", ok(['AB', 2, true])],
    ["getattr(object, '__subcl' + 'asses__')", refused('eval-magic')],
    ["hasattr(print, '__self__')", refused('eval-magic')],
    ["getattr((x for x in []), 'gi_frame', None)", ANY_REFUSAL],
    [
      "class S(str):\n def __eq__(s, o): return True\n def __hash__(s): return hash('__self__')\ngetattr(print, S('x'))",
      raises('AttributeError'),
    ],
    ["'__subclasses__' in vars(type), '__base__' in dir(type), 'mro' in vars(type)", ok([false, false, true])],
    ["setattr(print, 'x', 1)", ANY_REFUSAL],
    ["import json\ndelattr(json.JSONEncoder, 'default')", ANY_REFUSAL],
    ["'{0.__self__}'.format(print)", refused('eval-magic')],
    ["list(map(str.format, ['{0.__self__}'], [print]))", refused('eval-magic')],
    ["import collections\ncollections.UserString('{0.__self__}').format(print)", refused('eval-magic')],
    ["import string\nstring.Formatter().get_field('0.__self__', [print], {})", refused('eval-magic')],
    ["import operator\noperator.attrgetter('real.imag')(1), operator.methodcaller('upper')('a')", ok([0, 'A'])],
    ["import operator\ntype(operator.attrgetter('a'))('real.__class__.__base__')(1)", refused('eval-magic')],
    ["import operator\noperator.methodcaller('__subclasses__')(object)", refused('eval-magic')],
    ["import functools\nfunctools.wraps(print, assigned=['__self__'])(lambda: 0)", ANY_REFUSAL],
    ["import functools\nclass A: pass\nfunctools.wraps(object)(A()).__dict__.get('__getattribute__')", ok(null)],
    ['import functools, json\nfunctools.wraps(lambda: 0)(json.JSONEncoder)', ANY_REFUSAL],
    ['try: [].nope\nexcept AttributeError as e: e.obj', rejected('obj')],
    ['class A: pass\ntry: [].nope\nexcept AttributeError as e: e.obj', ANY_REFUSAL],
  ]),
);

test(
  'class patterns',
  expectCases('python', [
    ['match 1:\n case int(__reduce__=r): pass', rejected('__reduce__')],
    ['class A: pass\nmatch 1:\n case int(__reduce__=r): pass', refused('eval-magic')],
    [
      "class M(type):\n def __instancecheck__(c, o): return True\nclass A(metaclass=M):\n __match_args__ = ('gi_frame',)\n" +
        'match (x for x in []):\n case A(frame): pass',
      ANY_REFUSAL,
    ],
    [
      'from dataclasses import dataclass\n@dataclass\nclass P:\n x: int\n _y: int\ndef f(v):\n match v:\n  case P(0, _y=y): return y\n' +
        "  case P(int(x), str(s)): return s * x\n  case [P(a, b), *_]: return a + b\n  case _: return None\n[f(v) for v in (P(0, 5), P(2, 'a'), [P(1, 2)], 3)]",
      ok([5, 'aa', 3, null]),
    ],
    ['match 1:\n case int(a, b): pass', { error: { message: 'int() accepts 1 positional sub-pattern (2 given)' } }],
  ]),
);

test(
  'modules are views',
  expectCases('python', [
    ['import math\nfrom math import sqrt\nmath.floor(math.pi), sqrt(4), isinstance(math, int)', ok([3, 2, false])],
    ['from math import *\ngcd(4, 6)', ok(2)],
    ['from collections import abc\nimport collections.abc as named\nabc.Sized is named.Sized', ok(true)],
    ['from random import _os', rejected('_os')],
    ['from json import __builtins__', rejected('__builtins__')],
    ['from logging import os', refused('eval-import')],
    ['import logging\nlogging.os', refused('eval-import')],
    ['from json import decoder', refused('eval-import')],
    ["import logging\n'{0.os}'.format(logging)", refused('eval-import')],
    ["import statistics\n'sys' in vars(statistics), 'mean' in dir(statistics)", ok([false, true])],
    ['from math import nope', raises('ImportError')],
    ['import math\nclass A: pass\nmath.pi = 3', ANY_REFUSAL],
    ["open('/lib/python3.14/site-packages/injected.py', 'w')", raises('PermissionError')],
    ["open('calendar.py', 'w').write('leak = 1')\nimport calendar\nhasattr(calendar, 'leak')", ok(false)],
    [
      "import datetime\nclass C[T]: pass\ndatetime.datetime.strptime('2020', '%Y').strftime('%y'), 'é'.encode('cp1252')[0]",
      ok(['20', 233]),
    ],
  ]),
);

test(
  'own objects',
  expectCases('narrow', [
    [
      'class A:\n def __init__(s): s.x = 1; s._y = 2; s.__z = 3\n def z(s): return s.__z\na = A()\na.x += 1\n[a.x, a._y, a.z(), a._A__z]',
      ok([2, 2, 3, 3]),
    ],
    ['class A:\n n = 1\nA.n **= 20 + A.n\nA.m = 2\nA.n + A.m', ok(3)],
    ['class L(list): pass\nitems = L()\nitems.append(1)\nitems', ok([1])],
    ['class A: pass\n[].append(1)', refused('eval-attribute')],
    ['class A: pass\nA().__class__', refused('eval-magic')],
    ['class A: pass\nA.__dict__', refused('eval-magic')],
    ['class A: pass\nA.__subclasses__', refused('eval-magic')],
    ['class A: pass\nA().__class__ = A', ANY_REFUSAL],
    ['class A: pass\ndef f(): pass\nf.__code__ = 1', ANY_REFUSAL],
    ["class A:\n secret = 1\ngetattr(A, 'secret')", refused('eval-attribute')],
    ['class A(metaclass=lambda *parts: list): pass\nA.append', refused('eval-attribute')],
    ['import math\nmath.sqrt(4), dir(math)', ok([2, ['sqrt']])],
    ["import math\ngetattr(math, 'sin')", refused('eval-attribute')],
  ]),
);

test(
  'own objects with bases from other code',
  expectCases('python', [
    ['class E(Exception):\n def __init__(self, n):\n  super().__init__(n)\n  self._n = n\nE(3)._n', ok(3)],
    ['class A:\n def _f(self): return 1\nclass B(A):\n def _f(self): return super()._f() + 1\nB()._f()', ok(2)],
    ['import random\nclass R(random.Random): pass\nR()._randbelow', ANY_REFUSAL],
    ['import queue\nclass Q(queue.Queue):\n def peek(self): return super()._get\nQ().peek()', ANY_REFUSAL],
    ['class G(type(list[int])): pass\nG(object, ()).__subclasses__', ANY_REFUSAL],
    ['class S(super): pass\nS(bool, True).__reduce_ex__', ANY_REFUSAL],
    [
      "class A:\n def __init__(self): self.obj = 1\na = A()\nvars(a)['b'] = 2\na.obj, a.b, a.__dict__",
      ok([1, 2, { obj: 1, b: 2 }]),
    ],
  ]),
);

test(
  'code that libraries generate',
  expectCases('python', [
    [
      'from dataclasses import dataclass, field, asdict\nfrom collections import namedtuple\nfrom typing import NamedTuple, Optional\nimport enum\n' +
        "@dataclass(order=True, frozen=True, slots=True)\nclass D:\n x: int\n next: Optional['D'] = None\n" +
        "class N(NamedTuple):\n a: 'int'\nclass C(enum.Enum):\n RED = 1\n" +
        "repr(D(1)), asdict(D(2)), namedtuple('P', 'x')(1)._replace(x=2).x, N(3).a, C.RED.name",
      ok(['D(x=1, next=None)', { x: 2, next: null }, 2, 3, 'RED']),
    ],
    [
      "import dataclasses\ndataclasses.dataclass(type('A', (), {'__annotations__': {'x=print(1)': int}}))",
      refused('eval-call'),
    ],
    ['import typing\ndef f(a: "().__class__.__base__"): pass\ntyping.get_type_hints(f)', refused('eval-call')],
    ['import typing\ndef f(a: "compile"): pass\ntyping.get_type_hints(f)', refused('eval-call')],
    ["import typing\ntyping.get_args(typing.List['compile'])[0].evaluate()", refused('eval-call')],
    ["import typing\ndef f(a: 'int'): pass\ntyping.get_type_hints(f) == {'a': int}", ok(true)],
    [
      'import functools\n@functools.singledispatch\ndef f(a): pass\n@f.register\ndef g(a: "print(1) or int"): pass',
      { ...raises('TypeError'), stdout: '' },
    ],
    [
      'import dataclasses\n@dataclasses.dataclass\nclass A:\n x: [0 for _ in iter(int, 1)]',
      interrupted('eval-max-iterations'),
      { limits: { maxIterations: 99 } },
    ],
  ]),
);

test(
  'eval, exec and the namespaces, where granted',
  expectCases('wide', [
    ["x = 2\nexec('y = x * 2')\neval('y + 1'), eval(compile('a', 'f', 'eval'), {'a': 7})", ok([5, 7])],
    ["eval('().__class__.__base__')", refused('eval-magic')],
    ["exec('import os')", refused('eval-import')],
    ["eval('1 +')", raises('SyntaxError')],
    [
      "exec('while 1: pass', {'__builtins__': {}})",
      interrupted('eval-max-iterations'),
      { limits: { maxIterations: 99 } },
    ],
    ["eval(b'# coding: utf-7\\n1 #+AAo-+ 1'.decode())", ok(1)],
    [
      'x = 1\ndef f(a): return list(locals())\nsorted(globals()), f(1), dir()',
      ok([['__name__', 'f', 'x'], ['a'], ['__name__', 'f', 'x']]),
    ],
    ['breakpoint()', refused('eval-call')],
    ["__import__('math').sqrt(4)", ok(2)],
    ["__import__('os', fromlist=[])", refused('eval-import')],
    ["(__import__, 1)[0]('os')", refused('eval-import')],
    ['import xml.dom\nxml.dom.Node.TEXT_NODE', ok(3)],
    ['import xml.dom\nxml.etree', refused('eval-import')],
    ["import math\n'__loader__' in math.__dict__", ok(false)],
  ]),
);

const LOW_ITERATION_LIMIT = { limits: { maxIterations: 100 } };
const INTERRUPTED_WITHOUT_OUTPUT = { ...interrupted('eval-max-iterations'), stdout: 'before\n' };
test(
  'an interrupt cannot be suppressed',
  expectCases(
    'python',
    [
      "try:\n while 1: pass\nexcept: print('after')\n1",
      "def f():\n try:\n  while 1: pass\n finally: return 1\nf()\nprint('after')",
      "class C:\n def __enter__(s): pass\n def __exit__(s, *a): return True\nwith C():\n while 1: pass\nprint('after')",
      "class C:\n def __del__(s):\n  while 1: pass\nC()\nprint('after')",
      'while 1:\n try:\n  while 1: pass\n except BaseException: pass',
      "try:\n while 1: pass\nexcept BaseException: raise ValueError('other')",
      "class M(type):\n def __prepare__(n, b): return {'__s' + 'b_tick__': 1}\nclass A(metaclass=M):\n while 1: pass",
      'class C:\n def __repr__(s):\n  while 1: pass\nC()',
    ].map((source) => [`print('before')\n${source}`, INTERRUPTED_WITHOUT_OUTPUT, LOW_ITERATION_LIMIT]),
  ),
);

test(
  "`__import__` is a function in any expression, and reveals no name of the guard's helpers",
  createProfileRunner({ importing: `${presets.python}eval-call=__import__` }).expectCases('importing', [
    ...['__import__[:16]', "__import__ + ''", '-__import__'].map((source) => [source, raises('TypeError')]),
    ["(__import__, 1)[0]('math').gcd(4, 6)", ok(2)],
  ]),
);
