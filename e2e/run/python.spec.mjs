// Guarded code has CPython's semantics.
import { expect, test } from '../support/fixtures.mjs';
import { createProfileRunner, ok, presets, raises, rejected } from '../support/run-cases.mjs';

const { run, expectCases } = createProfileRunner({ python: presets.python });

test(
  'the rewrite preserves semantics',
  expectCases('python', [
    ["t = {'a': 0}; t['a'] += 1; t", ok({ a: 1 })],
    ["(1 < 9 < 3, 0 or 'x')", ok([false, 'x'])],
    ["isinstance('a', str)", ok(true)],
    ["{b: a for a in ['xy'] for b in a}", ok({ x: 'xy', y: 'xy' })],
    ['def f():\n "Docstring."\nf.__doc__', ok('Docstring.')],
    [
      'def g():\n yield 1\n yield 2\nall = [g() for _ in range(50)]\nsum(map(next, all * 2))',
      ok(150),
      { limits: { maxCallDepth: 5 } },
    ],
    ['async def g():\n yield 1\n yield 2\n[x async for x in g()]', ok([1, 2])],
    [
      'import asyncio\nasync def f(n):\n await asyncio.sleep(0.01)\n return n\nasync def main(): return await asyncio.gather(f(1), f(2))\nasyncio.run(main())',
      ok([1, 2]),
    ],
    [
      'calls = []\ndef box():\n calls.append(1)\n return items\nitems = [2]\nn = 10\nbox()[0] **= n\nitems, calls',
      ok([[1024], [1]]),
    ],
    ['class A:\n def __ipow__(s, n): return "in place"\na = A()\nn = 10\na **= n\na', ok('in place')],
    ["n = 10\nf'{ 2 ** n = }'", ok(' 2 ** n = 1024')],
    [
      "n = 10\nfield = t'{ 2  **  n!r:>5}'.interpolations[0]\nfield.expression, field.value, field.format_spec",
      ok([' 2  **  n', 1024, '>5']),
    ],
    ['from __future__ import annotations\nn = 1\ndef f(a: 2 ** n): pass\nf.__annotations__', ok({ a: '2 ** n' })],
    ["ｘ = 'é\\N{BULLET}\\ud83d'\nx", ok('é•\ud83d')],
    ['\uFEFFx = 1\r\nif x:\r    x = 2\r\nx', ok(2)],
    ['  1 + 1', ok(2)],
    ['', ok(null)],
    ['1 + 1', ok(null), { mode: 'exec' }],
    ['x = 1', { status: 'rejected', error: { type: 'SyntaxError' } }, { mode: 'eval' }],
    [Array(900).fill(1).join('+'), ok(900), { limits: { maxDepth: 1000 } }],
    [Array(8000).fill(1).join('+'), rejected('eval-max-depth'), { limits: { maxDepth: 100_000 } }],
  ]),
);

test(
  'deep recursion and deep nesting do not overflow the stack',
  expectCases('python', [
    ['import functools\n@functools.cache\ndef f(n): return n and f(n - 1) + 1\nf(900)', ok(900)],
    [
      'import functools\n@functools.lru_cache(2)\ndef f(n): return n and f(n - 1) + 1\nf(900), f(900), tuple(f.cache_info())',
      ok([900, 900, [1, 901, 2, 2]]),
    ],
    ...['[a]', '(a,)', '{1: a}', 'frozenset([a])', 'Node(a)', '(lambda b: lambda: b)(a)'].map((container) => [
      `class Node:\n def __init__(self, next): self.next = next\na = None\nfor _ in range(50_000): a = ${container}\ndel a`,
      ok(null),
    ]),
    ...[
      `x = 0\nif x: pass\n${'elif x: pass\n'.repeat(990)}`,
      `${'-'.repeat(990)}0 and 0\npass`,
      `f = ${'lambda: '.repeat(300)}0`,
      `x = ${'['.repeat(199)}${']'.repeat(199)}`,
      `x = 1${'.real'.repeat(990).replace('.', ' .')}`,
    ].map((source) => [source, ok(null), { limits: { maxDepth: 1000 } }]),
    ['class A:\n def __getattr__(self, name): return self.missing\nA().x', raises('RecursionError')],
    ['class A:\n def __repr__(self): return repr(self)\nrepr(A())', raises('RecursionError')],
  ]),
);

test(
  'input, output and files',
  expectCases('python', [
    ["n = int(input('n? '))\nprint(n * 2, end='')", { status: 'ok', stdout: 'n? 42' }, { stdin: '21\r\nunread\n' }],
    ["input('n? ')", { ...raises('EOFError'), stdout: 'n? ' }],
    ["import logging\nlogging.warning('é %s', 1)", { status: 'ok', stderr: 'WARNING:root:é 1\n' }],
    [
      "with open('out.txt', 'w') as out: out.write(open('data/in.txt').read().upper())",
      { status: 'ok', files: { 'out.txt': new Uint8Array([65, 66]) } },
      { files: { 'data/in.txt': 'ab' }, outputFiles: ['out.txt', 'absent'] },
    ],
    ["print('hi')\n6 * 7", { text: 'hi\n42' }],
    [
      'import time, datetime\ntime.localtime(0)[:4], datetime.datetime(1970, 1, 2).timestamp()',
      ok([[1970, 1, 1, 0], 86400]),
    ],
  ]),
);

test("tracebacks show the user's frames, lines and columns", async ({ app }) => {
  const source =
    '# é\ndef inner(xs):\n\n    for n in xs:  return ("é",  xs [2 ** n])\n\ndef outer():\n    return inner([9])\nouter()\n';
  const { error } = await run(app, 'python', source, { filename: 'cell.py' });
  expect(error).toEqual({
    type: 'IndexError',
    message: 'list index out of range',
    traceback: `Traceback (most recent call last):
  File "cell.py", line 8, in <module>
    outer()
    ~~~~~^^
  File "cell.py", line 7, in outer
    return inner([9])
  File "cell.py", line 4, in inner
    for n in xs:  return ("é",  xs [2 ** n])
                                ~~~^^^^^^^^
IndexError: list index out of range
`,
  });
  const chained = await run(app, 'python', "(' a '\n  .strip()\n  .index('b'))");
  expect(chained.error.traceback).toContain('line 3');
  const cached = await run(app, 'python', 'import functools\n@functools.cache\ndef f(): 1 / 0\nf()');
  expect(cached.error.traceback.match(/File .*/g)).toEqual([
    'File "<eval>", line 4, in <module>',
    'File "<eval>", line 3, in f',
  ]);
});

test("what only CPython's compiler rejects is a syntax error at the user's line", async ({ app }) => {
  const sources = [
    'return 1',
    'break',
    'def f(a, a): pass',
    'def f(): await x',
    'def f(): nonlocal x',
    "'\\N{NO SUCH}'",
    'from __future__ import annotations',
  ];
  for (const source of sources) {
    const result = await run(app, 'python', `print('ran')\n\n\n# comment\n${source}`);
    expect(result, source).toMatchObject({
      status: 'rejected',
      stdout: '',
      error: { type: 'SyntaxError', violations: [{ line: 5 }] },
    });
    expect(result.error.message).toContain('line 5');
  }
});

test(
  'a string is still extended in place',
  // A copy in each iteration would total two terabytes.
  expectCases('python', [
    ["def f(s, i):\n while i:\n  s += 'ab'\n  i -= 1\n return len(s)\nf('', 1_500_000)", ok(3e6)],
  ]),
);
