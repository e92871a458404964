// `sandbox.map`: each item has its own names, budgets and result.
import { expect, SHORT_TIMEOUT_MS, test } from '../support/fixtures.mjs';

const runMap = (app, preset, source, items, options = {}) =>
  app.evaluate(
    async ([preset, source, items, options]) =>
      (await getSandbox({ policy: pyfence.presets[preset] })).map(source, items, options),
    [preset, source, items, options],
  );

for (const preset of ['python', 'unguarded']) {
  test(`${preset}: each item gets the result that run would give it`, async ({ app }) => {
    const source = 'if message: print(message)\nout = [v]\nv if message != "seen" else seen if v else (seen := 1)';
    const values = [1, 2 ** 40, 0.5, null, true, 'é', 'x'.repeat(2000), [1, { a: 2 }]];
    const items = [
      ...values.map((v) => ({ v, message: '' })),
      { v: 1, message: 'hi' },
      { message: '' },
      { v: 0, message: 'seen' },
      { v: 1, message: 'seen' },
    ];
    for (const options of [{}, { outputs: ['out'] }]) {
      const runResults = await app.evaluate(
        async ([preset, source, items, options]) => {
          const sandbox = await getSandbox({ policy: pyfence.presets[preset] });
          return Promise.all(items.map((names) => sandbox.run(source, { names, ...options })));
        },
        [preset, source, items, options],
      );
      expect(await runMap(app, preset, source, items, options)).toEqual(runResults);
    }
  });

  test(`${preset}: an item that hangs or crashes does not affect the results of other items`, async ({ app }) => {
    const source =
      'items = iter([0])\nfor _ in range(100_000 * (n == 3)): items = filter(None, items)\nwhile n == 1: pass\nsum(range(10**12)) if n == 2 else next(items) if n == 3 else n';
    const items = [0, 1, 4, 2, 5, 3, 6].map((n) => ({ n }));
    const results = await runMap(app, preset, source, items, { timeoutMs: SHORT_TIMEOUT_MS });
    expect(results.map(({ value, status }) => value ?? status)).toEqual([
      0,
      'interrupted',
      4,
      'interrupted',
      5,
      'crashed',
      6,
    ]);
  });
}

test('budgets apply to each item separately', async ({ app }) => {
  const loops = [60, 60, 600, 60].map((n) => ({ n }));
  const results = await runMap(app, 'python', 'for _ in range(n): pass', loops, { limits: { maxIterations: 100 } });
  expect(results.map(({ error }) => error?.rule)).toEqual([undefined, undefined, 'eval-max-iterations', undefined]);
});

for (const itemMs of [1, 100]) {
  test(`totalMs is one deadline for all items of ${itemMs} ms`, async ({ app }) => {
    const items = Array((4 * SHORT_TIMEOUT_MS) / itemMs).fill({ seconds: itemMs / 1000 });
    await runMap(app, 'python', 'import time\ntime.sleep(seconds)', items.slice(0, 1));
    const results = await runMap(app, 'python', 'import time\ntime.sleep(seconds)', items, {
      totalMs: SHORT_TIMEOUT_MS,
    });
    const rules = results.map(({ error }) => error?.rule ?? 'ok');
    expect(rules).toHaveLength(items.length);
    expect(rules.join(' ')).toMatch(/^ok( ok)*( totalMs)+$/);
    expect(rules.indexOf('totalMs')).toBeLessThanOrEqual(SHORT_TIMEOUT_MS / itemMs + 1);
  });
}

test('items share no object', async ({ app }) => {
  const stack = [1, 2, 3];
  expect(await runMap(app, 'python', 'stack.pop()', [{ stack }, { stack }])).toMatchObject([
    { value: 3 },
    { value: 3 },
  ]);
});

test('supplied data stays read-only', async ({ app }) => {
  const results = await runMap(app, 'python', 'if row: row["a"] = 1', [{ row: 0 }, { row: { a: 0 } }]);
  expect(results.map(({ status }) => status)).toEqual(['ok', 'refused']);
});

test("no item sees another's variables", async ({ app }) => {
  const items = [{ a: 1 }, { b: 2 }, { a: 3, b: 4 }, { a: 0 }, { a: 0 }, {}];
  const results = await runMap(app, 'python', 'if globals().get("a") == 3: made = 1\nsorted(globals())[1:]', items);
  expect(results.map(({ value }) => value.join())).toEqual(['a', 'b', 'a,b,made', 'a', 'a', '']);
});

test('a rejected source rejects every item', async ({ app }) => {
  expect(await runMap(app, 'filter', 'len(row)', [{ row: 1 }, { row: 2 }])).toMatchObject(
    Array(2).fill({ status: 'rejected' }),
  );
});

test('no items give no results', async ({ app }) => {
  expect(await runMap(app, 'filter', 'row', [])).toEqual([]);
});

test('100,000 items get their results in order', async ({ app }) => {
  const outcome = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.filter });
    const items = Array.from({ length: 100_000 }, (_, i) => ({ row: { age: i % 97 } }));
    const results = await sandbox.map('row["age"] >= 18', items, { timeoutMs: 60_000 });
    return { count: results.length, firstWrongIndex: results.findIndex(({ value }, i) => value !== i % 97 >= 18) };
  });
  expect(outcome).toEqual({ count: 100_000, firstWrongIndex: -1 });
});

test('a signal interrupts the items that have not finished', async ({ app }) => {
  const outcome = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.unguarded });
    // The last item never finishes, so the result does not depend on when the signal aborts.
    const items = Array.from({ length: 100_000 }, (_, i) => ({ endless: i === 99_999 }));
    const results = await sandbox.map('while endless: pass', items, { signal: AbortSignal.timeout(20) });
    return { count: results.length, lastRule: results.at(-1).error.rule };
  });
  expect(outcome).toEqual({ count: 100_000, lastRule: 'signal' });
});
