// Effects that have no Attribute, Name or Call node, and semantics that the rewrite could break.
import { test } from '../support/fixtures.mjs';
import { createProfileRunner, interrupted, ok, presets, raises, refused, rejected } from '../support/run-cases.mjs';

const { expectCases } = createProfileRunner({
  python: presets.python,
  builtins: `${presets.python}eval-magic=__builtins__`,
});
const FOREIGN_OBJECT_PRELUDE = 'import contextlib, json\nclass Own: pass\no = json.JSONEncoder\n';
const EXCEEDS_ITERATION_LIMIT = [interrupted('eval-max-iterations'), { limits: { maxIterations: 99 } }];

test(
  'an attribute is written only on own objects, for every kind of assignment target',
  expectCases('python', [
    ...[
      'o.a += 1',
      'for o.a in [1]: pass',
      '[0 for o.a in [1]]',
      'with contextlib.nullcontext() as o.a: pass',
      '*o.a, b = 1, 2',
      'o.a: int = 1',
      'del o.encode',
    ].map((write) => [FOREIGN_OBJECT_PRELUDE + write, refused('eval-objects')]),
    ['class A: pass\na = A()\na.x: int\n[0 for a.y in [1]]\nvars(a)', ok({ y: 1 })],
    ['class A: n = 0\ncalls = []\ndef get():\n calls.append(1)\n return A\nget().n += 1\nlen(calls), A.n', ok([1, 1])],
  ]),
);

test(
  'fixed names that Python looks up implicitly, and dotted names in patterns',
  expectCases('python', [
    ['class M:\n def keys(self): return "a"\n def __getitem__(self, key): return 1\n{**M()}', ok({ a: 1 })],
    ['class B:\n def __mro_entries__(self, bases): return (int,)\nclass C(B()): pass\nC(3) + 1', ok(4)],
    ['class A: pass\nmatch 1:\n case int.__subclasses__: pass', rejected('__subclasses__')],
    ['import collections.abc as named\nnamed.Sized.__name__', ok('Sized')],
    ['from random import *\n"_os" in dir(), "shuffle" in dir()', ok([false, true])],
  ]),
);

test(
  'calls with no Call node reach only what is granted, and count against the budget',
  expectCases('python', [
    ['@compile\ndef f(): pass', rejected('compile')],
    ['class C(metaclass=compile): pass', rejected('compile')],
    ['class E(Exception):\n def __init__(self):\n  while 1: pass\nraise E', ...EXCEEDS_ITERATION_LIMIT],
    ['class A:\n def __bool__(self):\n  while 1: pass\nif A(): pass', ...EXCEEDS_ITERATION_LIMIT],
    ['class A:\n def __init_subclass__(cls):\n  while 1: pass\nclass B(A): pass', ...EXCEEDS_ITERATION_LIMIT],
    [
      'class C:\n def __enter__(s): pass\n def __exit__(s, kind, error, traceback): traceback.tb_frame',
      rejected('tb_frame'),
    ],
    ['sum(iter(int, 1))', interrupted('eval-timeout'), { timeoutMs: 100 }],
  ]),
);

test(
  'deferred code is checked and rewritten',
  expectCases('python', [
    ['type A = compile', rejected('compile')],
    ['def f[T: ().__reduce__](): pass', rejected('__reduce__')],
    ['def f():\n x: compile = 1', rejected('compile')],
    ['type A = [0 for _ in iter(int, 1)]\nA.__value__', ...EXCEEDS_ITERATION_LIMIT],
    ['def f(a: 10 ** 10**9): pass\nf.__annotations__', refused('eval-max-alloc')],
    ['from __future__ import annotations\ndef f(a: n ** m): pass\nf.__annotations__', ok({ a: 'n ** m' })],
    ['(x for x in 1)', raises('TypeError')],
    ['g = (1 / 0 for x in [1])\n2', ok(2)],
  ]),
);

test(
  'mangling and class bodies cannot reach the helpers',
  expectCases('python', [
    ['class sb:\n global __tick\n __tick = 1\nwhile 1: pass', ...EXCEEDS_ITERATION_LIMIT],
    [
      'class K:\n def __init__(s): s.__a = 1\n def f(s, **k): return k, s.__a\nk = K()\nk._K__a, k.f(__a=2)',
      ok([1, [{ __a: 2 }, 1]]),
    ],
    ['class _:\n __a = 1\n_.__a', ok(1)],
    ['class A:\n def f(self): return 1\nclass B(A):\n def f(self): return super().f() + 1\nB().f()', ok(2)],
  ]),
);

test(
  'replacing __builtins__, where granted, disables no check',
  expectCases('builtins', [
    ['__builtins__ = {}\ndef f():\n while 1: pass\nf()', ...EXCEEDS_ITERATION_LIMIT],
    ['__builtins__ = {}\nclass A: pass\ndef f(o): return o.__base__\nf(int)', refused('eval-magic')],
  ]),
);
