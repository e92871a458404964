// Trusted Python given as `setup`, and the live objects that it passes to runs.
import { cases } from '../../tests/support/guarded-eval-cases.mjs';
import { abortOnOutput, expect, py, SHORT_TIMEOUT_MS, test } from '../support/fixtures.mjs';

test('guarded_eval and the patched eval work in setup', async ({ app }) => {
  expect(cases.length).toBeGreaterThan(10);
  for (const { name, policy, source } of cases) {
    const openAndClose = (options) => pyfence.createSandbox(options).then((sandbox) => sandbox.close(), String);
    expect.soft(await app.evaluate(openAndClose, { policy, setup: source }), name).toBeUndefined();
  }
});

const TABLE_SETUP = py`
  class Table:
      def __init__(self): self.rows, self._key = [], 'secret'
      def add(self, row): self.rows.append(row); return len(self.rows)
      def drop(self): self.rows.clear()
      def by_name(self, name): return getattr(self, name)()
  table, hidden = Table(), 1`;

/** Runs `body(run)` in the page, in a new sandbox. `run` passes the object `table` by default. */
const withTable = (app, body) =>
  app.evaluate(
    async ([setup, body]) => {
      const policy = `${pyfence.presets.python}eval-attribute=DENY:drop`;
      const sandbox = await pyfence.createSandbox({ policy, setup });
      try {
        return await (0, eval)(body)((source, options) => sandbox.run(source, { objects: ['table'], ...options }));
      } finally {
        sandbox.close();
      }
    },
    [TABLE_SETUP, String(body)],
  );

test('a live object keeps its state between runs, and variables do not', async ({ app }) => {
  const result = await withTable(app, async (run) => {
    await run('import random\nleft = 1\ntable.add(row)', { names: { row: 'a' } });
    return run('{"row_count": table.add(2), "left": "left" in dir()}');
  });
  expect(result.value).toEqual({ row_count: 2, left: false });
});

test('a run gets only the objects that it names', async ({ app }) => {
  const results = await withTable(app, async (run) => ({
    other: await run('"hidden" in dir()'),
    unnamed: await run('table', { objects: undefined }),
    misspelt: await run('1', { objects: ['tabel'] }).catch(String),
  }));
  expect(results).toMatchObject({
    other: { value: false },
    unnamed: { error: { type: 'NameError' } },
    misspelt: "TypeError: objects: setup defines no 'tabel'",
  });
});

test('a live object refuses writes, private attributes and denied methods', async ({ app }) => {
  const results = await withTable(app, async (run) => ({
    write: (await run('class A: pass\ntable.rows = []')).status,
    privateAttribute: (await run('class A: pass\ntable._key')).status,
    deniedMethod: (await run('table.by_name("drop")')).status,
  }));
  expect(results).toEqual({ write: 'refused', privateAttribute: 'refused', deniedMethod: 'refused' });
});

test('a live object keeps its state after a Stop', async ({ app }) => {
  const results = await withTable(app, async (run) => ({
    stopped: await run('print(table.add(1))\nwhile True: pass', abortOnOutput()),
    next: await run('table.rows'),
  }));
  expect(results).toMatchObject({ stopped: { status: 'interrupted', stateLost: false }, next: { value: [1] } });
});

test('the live objects are as setup left them after their worker is terminated', async ({ app }) => {
  const results = await withTable(app, async (run) => ({
    first: await run('table.add(1)'),
    killed: await run('sum(range(10**12))', { timeoutMs: SHORT_TIMEOUT_MS }),
    next: await run('table.rows'),
  }));
  expect(results).toMatchObject({
    first: { value: 1 },
    killed: { status: 'interrupted', stateLost: true },
    next: { value: [] },
  });
});

test('a failing setup rejects with its traceback', async ({ app }) => {
  const failure = await app.evaluate(() => pyfence.createSandbox({ setup: 'x = 1\nx / 0' }).catch(String));
  expect(failure).toMatch(/setup failed[^]*"<setup>", line 2[^]*ZeroDivisionError/);
});
