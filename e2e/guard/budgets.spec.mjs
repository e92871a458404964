// Budgets count exactly, although the linker specializes each check for the surrounding bytecode.
import { expect, py, test } from '../support/fixtures.mjs';
import { generateProgram } from '../corpus/generate-programs.mjs';
import { createProfileRunner, expectResults, interrupted, presets, runUnguarded } from '../support/run-cases.mjs';

const { run } = createProfileRunner({ python: presets.python });

const wrapInFunction = (body) => `def f(xs, a=0):\n${body.replace(/^/gm, '  ')}\nf(range(6))`;
const ASYNC_GENERATOR = 'async def each():\n  yield 1; yield 2; yield 3\n';

const ITERATIONS = [
  ['for x in xs: pass', 6],
  ['for x in xs: a = x', 6],
  ['for x in xs: len(xs)', 6],
  ['for x, (y, *z) in zip(xs, [xs] * 6): len(z)', 6],
  ['d = {}\nfor d[a] in xs: len(d)', 6],
  ['for x in xs:\n  while a < x: a += 1', 11],
  ['for x in xs:\n  try: unknown\n  except NameError: continue', 6],
  ['while a < 6: a += 1', 6],
  ['while True:\n  while a < 3: a += 1\n  break', 4],
  ['ys = list(xs)\nwhile ys: ys.pop()', 6],
  ['[x for x in xs]', 6],
  ['[None for x in xs if x > 9]', 6],
  ['{x: y for x in xs for y in [x]}', 12],
  ['[None for x in [1] for y in [2]]', 2],
  ['sum(1 for x in xs for y in xs if y)', 42],
  ['try: [[None for y in [x]] for x in xs]\nfinally: a = 1', 12],
];

test('each kind of loop counts each iteration once', async ({ app }) => {
  const cases = [
    ...ITERATIONS.map(([body, count]) => [wrapInFunction(body), count]),
    ...ITERATIONS.map(([body, count]) => [`xs, a = range(6), 0\n${body}`, count]),
    [`${ASYNC_GENERATOR}async for x in each(): len([x])`, 3],
    [`${ASYNC_GENERATOR}[x async for x in each()]`, 3],
  ];
  await expectResults(
    (source, maxIterations) => run(app, 'python', source, { limits: { maxIterations } }),
    cases.flatMap(([source, count]) => [
      [source, { status: 'ok' }, count],
      [source, interrupted('eval-max-iterations'), count - 1],
    ]),
  );
});

const COUNT_ITERATIONS = py`
  import ast, contextlib, io
  def count_iterations(source):
      tree, ticks = ast.parse(source), []
      for node in ast.walk(tree):
          tick = ast.parse('tick() or True').body[0]
          if isinstance(node, ast.For | ast.While): node.body.insert(0, tick)
          if isinstance(node, ast.comprehension): node.ifs.insert(0, tick.value)
      with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
          exec(compile(tree, '', 'exec'), {'tick': lambda: ticks.append(1)})
      return len(ticks)
  [count_iterations(source) for source in sources]`;

test('seeded programs count as many iterations as an instrumented run in CPython', async ({ app }) => {
  const sources = Array.from({ length: 300 }, (_, seed) => generateProgram(seed));
  const { value: counts } = await runUnguarded(app, COUNT_ITERATIONS, { names: { sources } });
  const cases = sources.map((source, i) => [source, counts[i]]).filter(([, count]) => count > 1);
  const miscounted = await app.evaluate(async (cases) => {
    const kernel = await (await getSandbox({ policy: pyfence.presets.python })).kernel();
    const exceedsLimit = async (source, maxIterations) =>
      (await kernel.run(source, { limits: { maxIterations } })).error?.rule === 'eval-max-iterations';
    const mismatches = [];
    for (const [source, count] of cases) {
      if ((await exceedsLimit(source, count)) || !(await exceedsLimit(source, count - 1))) mismatches.push(source);
    }
    kernel.close();
    return mismatches;
  }, cases);
  expect(cases.length).toBeGreaterThan(100);
  expect(miscounted).toEqual([]);
});

test('each kind of function counts towards the call depth', async ({ app }) => {
  const sources = [
    'def f(n): return n and f(n - 1)',
    'def f(n): return f(n - 1) if bool(n) else 0',
    'def f(n):\n  "doc"\n  while n: return f(n - 1)',
    'def f(n):\n  try: return n and f(n - 1)\n  finally: pass',
    'def f(n): return [n and f(n - 1) for _ in [0]], lambda: n',
    'def g(n):\n  yield n and next(g(n - 1))\nf = lambda n: next(g(n - 1))',
    'f = lambda n: n and f(n - 1)',
    'f = lambda n: bool(n) and f(n - 1)',
  ];
  await expectResults(
    (source) => run(app, 'python', source, { limits: { maxCallDepth: 9 }, value: false }),
    sources.flatMap((source) => [
      [`${source}\nf(8)`, { status: 'ok' }],
      [`${source}\nf(9)`, interrupted('eval-max-call-depth')],
    ]),
  );
});

test("a limit that is undefined does not override the sandbox's limit", async ({ app }) => {
  const result = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python, limits: { maxIterations: 5 } });
    return sandbox.run('for _ in range(6): pass', { limits: { maxIterations: undefined } });
  });
  expect(result).toMatchObject(interrupted('eval-max-iterations'));
});
