// The examples of the eval-* specification that `run` can express.
import { expect, test } from '../support/fixtures.mjs';
import { createProfileRunner, interrupted, ok, presets, raises, refused, rejected } from '../support/run-cases.mjs';

const rows = [
  { region: 'EU', amount: 120 },
  { region: 'US', amount: 80.5 },
];
const ROWS_OPTIONS = { names: { rows } };
const ROW_OPTIONS = { names: { row: { age: 20, country: 'FR', status: 'open', tags: [], name: 'A', a: 1, b: 2 } } };
const ORDER_OPTIONS = { names: { amount: 250, tier: 'gold', years: 4 } };
const REPORT_OPTIONS = { names: { name: 'ada lovelace', total: 3.14159, items: [1, 2], obj: 1 } };
const FRAME_OPTIONS = { names: { df: {} } };

// Each is [rules, cases].
const EXAMPLES = {
  core: [
    'eval-timeout=2s',
    [
      ['[1, 2, 3]', ok([1, 2, 3])],
      ['1 + 1', rejected("'BinOp' is not allowed")],
      ['SECRET', raises('NameError')],
    ],
  ],
  syntax: [
    'eval-syntax=arith, compare, Lambda',
    [
      ['(1 + 2) < 4', ok(true)],
      ['(lambda n: n + 1)(1)', ok(2)],
      ['[x for x in (1, 2)]', rejected("'ListComp' is not allowed")],
    ],
  ],
  calls: [
    'eval-syntax=arith, comprehension\neval-call=len, range, sum',
    [
      ['sum([i for i in range(3)])', ok(3)],
      ["open('/etc/passwd')", rejected("call to 'open' is not allowed")],
    ],
  ],
  attributes: [
    'eval-syntax=arith\neval-attribute=str-methods\neval-attribute=DENY:encode',
    [
      ["'a b'.split()", ok(['a', 'b'])],
      ["'ab'.encode()", rejected('encode')],
      ['x.__class__', rejected('eval-magic:attributes=__class__'), { names: { x: 1 } }],
      ["'{0}'.format(1)", rejected('format')],
    ],
  ],
  imports: [
    'eval-syntax=arith, import\neval-import=json, math',
    [
      ["__import__('math')", rejected('__import__')],
      ['import math', ok(null)],
      ['import os', rejected('os exposes the process environment')],
    ],
  ],
  magic: [
    'eval-magic=__name__, __doc__\neval-call=len\neval-attribute=*\neval-syntax=comprehension, assign, func',
    [
      ['len.__name__', ok('len')],
      ['len.__class__', rejected('opens the whole type hierarchy')],
      ['(x for x in []).gi_frame', rejected('gi_frame')],
      ['__sb_tick__ = lambda: None', rejected('__sb_')],
      ["'{0}'.format(1)", rejected('format')],
    ],
  ],
  writes: [
    'eval-syntax=arith, assign, subscript, Delete\neval-attribute=public',
    [
      ['data.x = 1', rejected('writing attribute'), { names: { data: {} } }],
      ['del data.x', rejected('attribute'), { names: { data: {} } }],
      ["data['a'] = 2", refused('names'), { names: { data: { a: 1 } } }],
      ["data['a'] += 2", refused('names'), { names: { data: { a: 1 } } }],
      ['alias = data\ndel alias[0]', refused('names'), { names: { data: [1] } }],
      ['a, data[:1] = 1, []', refused('names'), { names: { data: [1] } }],
      ['mine = [1]\nmine[0] = data[0]\nmine', ok([7]), { names: { data: [7] } }],
      ["data['rows'][0] = 5\ndata", ok({ rows: [5] }), { names: { data: { rows: [1] } } }],
    ],
  ],
  timeout: [
    'eval-syntax=loop\neval-timeout=250ms\neval-max-iterations=100_000_000_000',
    [['while True: pass', interrupted('eval-timeout')]],
  ],
  iterations: [
    'eval-syntax=loop, comprehension\neval-call=range\neval-max-iterations=100_000',
    [
      ['while True:\n    pass', { status: 'interrupted', error: { message: 'eval-max-iterations=100000' } }],
      ['for i in range(100_000): pass', ok(null)],
      ['for i in range(100_001): pass', interrupted('eval-max-iterations')],
      ['{0 for i in range(100_001) if 0}', interrupted('eval-max-iterations')],
    ],
  ],
  recursion: [
    'eval-syntax=func, arith, conditional, comprehension\neval-call=sum\neval-max-call-depth=10',
    [
      ['def f(n):\n    return f(n + 1)\nf(0)', { status: 'interrupted', error: { message: 'eval-max-call-depth=10' } }],
      ['def f(n): return f(n - 1) if n else 0\nf(9)', ok(0)],
      ['def f(n): return f(n - 1) if n else 0\nf(10)', interrupted('eval-max-call-depth')],
      ['def f(n): return sum(f(n - 1) for _ in [0]) if n else 0\nf(9)', ok(0)],
      ['(lambda f: f(f))(lambda f: f(f))', interrupted('eval-max-call-depth')],
    ],
  ],
  size: [
    'eval-syntax=arith\neval-max-depth=20\neval-max-nodes=500',
    [
      ['-'.repeat(3000) + '1', rejected('eval-max-depth')],
      [`[${Array(10_000).fill(1).join(', ')}]`, rejected('10002 nodes')],
    ],
  ],
  allocation: [
    'eval-syntax=arith, assign, fstring, exception, subscript\neval-call=pow, format, bytes, list, range\n' +
      'eval-attribute=ljust, format\neval-max-alloc=1MB',
    [
      ['2 ** 8', ok(256)],
      ['(-1) ** 10**30, 1 ** 10**30, 0 ** 10**30, pow(7, 10**30, 13), 2 ** -1', ok([1, 1, 0, 9, 0.5])],
      ...[
        '10 ** 10**9',
        'pow(10, 10**9)',
        'pow(exp=10**9, base=10)',
        'x = 10\nx **= 10**9',
        'x = [10]\nx[0] **= 10**9',
        '[0] * 10**6',
        '[0] * 10**9',
        '[0] * 10**10',
        "'ab' * 2**30",
        "s = 'a' * 600_000\ns + s",
        '1 << 10**8',
        '1 << 10**10',
        '1 << 10**30',
        "'%2000000d' % 1",
        "'%10000000000d' % 1",
        "'%.10000000000f' % 1",
        "f'{1:2000000}'",
        "f'{1:10000000000}'",
        "f'{1.5:.2000000f}'",
        "format(1, '2000000')",
        "'{:2000000}'.format(1)",
        "'a'.ljust(10**7)",
        "'a'.ljust(10**10)",
        'bytes(10**7)',
        'list(range(10**7))',
        'list(range(10**10))',
        'try: [0] * 10**6\nexcept Exception: pass',
        'try: [0] * 10**10\nexcept Exception: pass',
      ].map((source) => [source, refused('eval-max-alloc')]),
      ['raise MemoryError', raises('MemoryError')],
      ['2.0 ** 10**9', raises('OverflowError')],
    ],
  ],
  calculator: [
    presets.calculator,
    [
      ['(3 + 4) * 2', ok(14)],
      ['2 ** 10', ok(1024)],
      ['len([1, 2])', rejected('eval-call:calculator=len')],
      ['().__class__.__base__', rejected('=__class__')],
      [
        "[c for c in ().__class__.__base__.__subclasses__() if c.__name__=='Popen'][0](['/bin/sh'])",
        rejected('__subclasses__'),
      ],
      ['10 ** 10**9', refused('eval-max-alloc')],
    ],
  ],
  analysis: [
    presets.analysis,
    [
      ["sum(r['amount'] for r in rows if r['region'] == 'EU')", ok(120), ROWS_OPTIONS],
      ["round(sum(r['amount'] for r in rows) / len(rows), 2)", ok(100.25), ROWS_OPTIONS],
      ["sorted({r['region'] for r in rows})", ok(['EU', 'US']), ROWS_OPTIONS],
      ["max(r['amount'] for r in rows) if rows else 0", ok(120), ROWS_OPTIONS],
      ["[r for r in rows if r.get('region') == 'EU']", rejected('=get'), ROWS_OPTIONS],
      ["__import__('os').listdir('.')", rejected('__import__')],
      ["open('/etc/passwd').read()", rejected("'open'")],
      ['[0] * 10**10', refused('eval-max-alloc')],
    ],
  ],
  frame: [
    presets.frame,
    [
      // Accepted, and then run on a dict, which is not a DataFrame.
      ["df[df['region'] == 'EU']['amount'].sum()", raises('KeyError'), FRAME_OPTIONS],
      ["df.groupby('region')['amount'].mean()", raises('AttributeError'), FRAME_OPTIONS],
      ["round(df['amount'].std(), 2)", raises('KeyError'), FRAME_OPTIONS],
      ["df.to_csv('/tmp/leak.csv')", rejected('to_csv'), FRAME_OPTIONS],
      ['df.apply(lambda r: __import__)', rejected('apply'), FRAME_OPTIONS],
      ["df.query('amount > 0')", rejected('query'), FRAME_OPTIONS],
    ],
  ],
  filter: [
    presets.filter,
    [
      ["row['age'] >= 18 and row['country'] in ('FR', 'BE')", ok(true), ROW_OPTIONS],
      ["row['status'] != 'closed'", ok(true), ROW_OPTIONS],
      ["len(row['tags']) > 0", rejected('=len'), ROW_OPTIONS],
      ["row['name'].startswith('A')", rejected('=startswith'), ROW_OPTIONS],
      ["row['a'] + row['b'] > 10", rejected('=arith'), ROW_OPTIONS],
    ],
  ],
  rules: [
    presets.rules,
    [
      ["round(amount * (0.15 if tier == 'gold' else 0.05), 2)", ok(37.5), ORDER_OPTIONS],
      ['min(amount * 0.2, 100.0)', ok(50), ORDER_OPTIONS],
      ['0 if years < 1 else min(years * 5, 25)', ok(20), ORDER_OPTIONS],
      ['[amount for _ in range(10**9)]', rejected('=comprehension'), ORDER_OPTIONS],
      ['amount if amount else exit()', rejected("'exit'"), ORDER_OPTIONS],
    ],
  ],
  template: [
    presets.template,
    [
      ['f"{name.title()}: {total:.2f} EUR"', ok('Ada Lovelace: 3.14 EUR'), REPORT_OPTIONS],
      ['f"{len(items)} item" + ("s" if len(items) > 1 else "")', ok('2 items'), REPORT_OPTIONS],
      ['"{0.__class__}".format(obj)', rejected("'format'"), REPORT_OPTIONS],
      ['f"{obj.__class__}"', rejected('__class__'), REPORT_OPTIONS],
    ],
  ],
  formatting: [
    `${presets.template}eval-attribute=format, format_map, real`,
    [
      ['"{0.real:.1f} {1[a.b]}".format(obj, {"a.b": 2})', ok('1.0 2'), REPORT_OPTIONS],
      ['"{0.__class__}".format(obj)', refused('eval-magic'), REPORT_OPTIONS],
      ['"{0:{0.imag}}".format(obj)', refused('eval-attribute'), REPORT_OPTIONS],
      ['str.format_map("{x.__class__}", {"x": 1})', refused('eval-magic')],
    ],
  ],
  agent: [
    presets.agent,
    [
      [
        "totals = {}\nfor r in rows:\n    totals[r['region']] = totals.get(r['region'], 0) + r['amount']\n" +
          'result = sorted(totals.items())',
        {
          status: 'ok',
          outputs: {
            result: [
              ['EU', 120],
              ['US', 80.5],
            ],
          },
        },
        { ...ROWS_OPTIONS, outputs: ['result'] },
      ],
      ['import os', rejected('eval-import:agent=os')],
      ['class C: pass', rejected('=class')],
      ['def f(n): return f(n+1)\nf(0)', interrupted('eval-max-call-depth')],
      ['while True: pass', interrupted('eval-max-iterations')],
    ],
  ],
};

const { run, expectCases } = createProfileRunner(
  Object.fromEntries(Object.entries(EXAMPLES).map(([name, [rules]]) => [name, rules])),
);

for (const [profile, [, cases]] of Object.entries(EXAMPLES)) {
  test(`rules: ${profile}`, expectCases(profile, cases));
}

test('profiles are independent, and an unknown one throws', async ({ app }) => {
  expect(await run(app, undefined, '1')).toMatchObject({
    status: 'rejected',
    error: { type: 'RuleApiPermissionError' },
  });
  await expect(run(app, 'calculater', '1')).rejects.toThrow(/calculater/);
});

test('limits and timeoutMs adjust a preset', async ({ app }) => {
  const loop = 'for i in range(600_000): pass';
  expect(await run(app, 'agent', loop)).toMatchObject(interrupted('eval-max-iterations'));
  expect(await run(app, 'agent', loop, { limits: { 'eval-max-iterations': 600_000 } })).toMatchObject(ok(null));
  const timeoutOptions = { limits: { 'eval-max-iterations': 1e12 }, timeoutMs: 100 };
  expect((await run(app, 'agent', 'while 1: pass', timeoutOptions)).error.message).toBe('eval-timeout=100ms');
  expect(await run(app, 'agent', '1', { timeoutMs: Infinity })).toMatchObject(ok(1));
});

test('a policy refuses all code, guards it, or runs it unguarded', async ({ app }) => {
  const outcomes = await app.evaluate(async () => {
    const outcomes = [];
    for (const policy of ['', 'eval-syntax=arith', 'python-api=ALLOW:dynamic-code']) {
      const { value, error } = await (await getSandbox({ policy })).run('().__class__.__name__');
      outcomes.push(value ?? error.type);
    }
    return outcomes;
  });
  expect(outcomes).toEqual(['RuleApiPermissionError', 'EvalSyntaxRejected', 'tuple']);
});
