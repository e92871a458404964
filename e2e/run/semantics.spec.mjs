// Semantics that differential.spec.mjs cannot compare with CPython: refusals, unguarded code and the browser's stack.
import { test } from '../support/fixtures.mjs';
import {
  createProfileRunner,
  expectResults,
  ok,
  presets,
  raises,
  refused,
  runUnguarded,
} from '../support/run-cases.mjs';

const { expectCases } = createProfileRunner({ python: presets.python });
const expectUnguardedCases =
  (cases) =>
  ({ app }) =>
    expectResults((source, options) => runUnguarded(app, source, options), cases);

test(
  'a namespace view hides and protects __builtins__',
  expectCases('python', [
    ["'__builtins__' in globals(), '__builtins__' in dict(globals())", ok([false, false])],
    ["globals()['__builtins__']", refused('eval-magic')],
    ["globals()['__builtins__'] = {}", refused('eval-magic')],
    ["globals().update({'__builtins__': {}})", refused('eval-magic')],
    ["del globals()['__builtins__']", refused('eval-magic')],
    ["class Key(str):\n def __hash__(self): return hash('__builtins__')\nglobals()[Key('x')] = 1\nx", ok(1)],
    ["x = 1\nglobals().clear()\n(lambda: 'x' in globals())()", ok(false)],
  ]),
);

test(
  'an unbound dict method that would lose its write to a namespace is refused',
  expectCases('python', [
    ['dict.update(globals(), x=1)', refused('eval-objects')],
    ["x = 1\ndict.pop(globals(), 'x')", refused('eval-objects')],
    ["class A: pass\na = A()\ndict.setdefault(vars(a), 'x', 1)\na.x", ok(1)],
    ["x = 1\ndict.get(globals(), 'x')", ok(1)],
  ]),
);

test(
  'a function stays guarded after its __builtins__ were replaced',
  expectCases(
    'python',
    ["operator.attrgetter('__globals__')(o)", "str.format('{0.__globals__}', o)"].map((expression) => [
      `import operator
scope = {'operator': operator, 'str': str}
exec("def outer(): return lambda o: ${expression}", scope)
scope['__builtins__'] = {}
scope['outer']()(lambda: 0)`,
      { status: 'refused' },
    ]),
  ),
);

test(
  'a write through vars() is refused where the attribute could not be written',
  expectCases('python', [
    ["import textwrap\nvars(textwrap.TextWrapper())['width'] = 1", { status: 'refused' }],
    ['import math\nvars(math).update(pi=3)', { status: 'refused' }],
    ["import json\nvars(json.JSONEncoder).pop('encode')", { status: 'refused' }],
    ["import math\nexec('pi = 3', vars(math))", refused('eval-objects')],
  ]),
);

test(
  "the globals given to exec do not expose the guard's builtins",
  expectCases('python', [
    ["scope = {}\nexec('', scope)\nscope['__builtins__']['<session>']", raises('TypeError')],
    [
      "scope = {}\nexec('', scope)\n[name for name in vars(scope['__builtins__']) if not name.isalpha()]",
      ok(['__doc__', '__name__']),
    ],
    ["exec('def f(o): return o.__base__\\nf(int)', {'__builtins__': {'int': int}})", refused('eval-magic')],
    [
      "import json\nexec('class A: pass\\nE.x = 1', {'__name__': json.JSONEncoder.__module__, 'E': json.JSONEncoder})",
      { status: 'refused' },
    ],
  ]),
);

test(
  "a string annotation reaches no library's variables",
  expectCases('python', [
    ["import typing\nclass A:\n __module__ = 'logging'\n x: 'os'\ntyping.get_type_hints(A)", refused('eval-call')],
    ["import typing, logging\ndef f(x: 'logging.os'): pass\ntyping.get_type_hints(f)", refused('eval-import')],
    ["import typing\ndef f(x: 'print.__self__'): pass\ntyping.get_type_hints(f)", refused('eval-call')],
  ]),
);

test(
  "unguarded code sees a desktop's sys.maxsize, and libraries the true one",
  expectUnguardedCases([
    ['import sys\nsys.maxsize == 2**63 - 1', ok(true)],
    ['from sys import *\nmaxsize == 2**63 - 1', ok(true)],
    ["import sys\neval(compile('sys.maxsize', '/lib/python3.14/site-packages/library.py', 'eval'))", ok(2 ** 31 - 1)],
    ['import sys\nsys.absent', raises('AttributeError')],
  ]),
);

test(
  'sys.maxsize is accepted as a limit that 2**31 - 1 was accepted for',
  expectCases('python', [
    [
      'import sys\nsys.setrecursionlimit(sys.maxsize)\nsys.set_int_max_str_digits(sys.maxsize)\nlen(str(10**5000))',
      ok(5001),
    ],
    [
      "import sys\n[open('f', mode).read(sys.maxsize)[0] for mode in ('r', 'rb', 'r+b')]",
      ok(['a', 97, 97]),
      { files: { f: 'ab' } },
    ],
  ]),
);

const createNestingSource = (container, depth) =>
  `import collections, json, pickle\nclass Items(list): pass\na = b = 0\nfor _ in range(${depth}): a, b = [${container} for x in (a, b)]\n`;
const CONTAINERS = ['[x]', '(x,)', '{1: x}', 'frozenset([x])', 'Items([x])', 'collections.deque([x])'];

test(
  'deeply nested data raises RecursionError',
  expectUnguardedCases(
    [
      "import json\njson.loads('[' * 10000 + ']' * 10000)",
      `import json\njson.loads('{"é•\\\\\\\\":' * 10000 + '1' + '}' * 10000)`,
      'a = []\na.append(a)\nb = []\nb.append(b)\na == b',
      'a = {}\na[1] = a\nb = {}\nb[1] = b\na == b',
      ...CONTAINERS.flatMap((container) =>
        ['a == b', 'repr(a)'].map((operation) => createNestingSource(container, 20_000) + operation),
      ),
      ...['a < b', 'hash(a)', 'json.dumps(a)', 'pickle.dumps(a)'].map(
        (operation) => createNestingSource('(x,)', 20_000) + operation,
      ),
    ].map((source) => [source, raises('RecursionError')]),
  ),
);

test(
  'data nested 1,000 deep can be compared, printed, hashed and decoded',
  expectUnguardedCases([
    [`${createNestingSource('(x,)', 1000)}a == b, hash(a) == hash(b), len(repr(a))`, ok([true, true, 3001])],
    [`${createNestingSource('[x]', 1000)}json.loads(json.dumps(a)) == b`, ok(true)],
    [`import json\nlen(json.loads(json.dumps(['\\\\"' + '[' * 5000, *[[]] * 5000])))`, ok(5001)],
  ]),
);
