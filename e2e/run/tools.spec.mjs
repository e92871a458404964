// The page's functions, live input, streamed output and displays.
import { abortOnOutput, expect, py, SHORT_TIMEOUT_MS, sleep, test } from '../support/fixtures.mjs';
import { openPageWithWorkerScript } from '../support/inject-worker-script.mjs';

/** Runs `body(run, argument)` in the page. */
const withRun = (page, preset, body, argument) =>
  page.evaluate(
    async ([preset, body, argument]) => {
      const sandbox = await getSandbox({ policy: pyfence.presets[preset] });
      return (0, eval)(`(${body})`)((source, options) => sandbox.run(source, options), argument);
    },
    [preset, String(body), argument],
  );

/** No call returns until all four have started. They then return in reverse order. */
async function gatherCalls(run) {
  const resolvers = [];
  const call = async (n) => {
    await new Promise((resolve) => resolvers.push(resolve) === 4 && resolvers.pop()());
    setTimeout(() => resolvers.pop()?.());
    if (n === 3) throw new Error('three');
    return n * 2;
  };
  const source = 'import asyncio\n[str(x) for x in await asyncio.gather(*map(get, range(4)), return_exceptions=True)]';
  const { value, text } = await run(source, { functions: { get: { call, async: true } } });
  return value ?? text;
}
const EXPECTED_GATHER_RESULT = ['0', '2', '4', 'three'];

/** The page responds only after the whole timeout has passed. A first run makes the browser compile the wasm. */
async function waitPastTimeout(run, source) {
  const runWithDelay = (delayMs, options) => {
    const call = () => sleep(delayMs, 'answer');
    return run(source, { functions: { plain: call, get: { call, async: true } }, stdin: call, ...options });
  };
  await runWithDelay(0);
  return (await runWithDelay(SHORT_TIMEOUT_MS + 500, { timeoutMs: SHORT_TIMEOUT_MS })).text;
}

const PENDING_TASK_SOURCE = py`
  import asyncio
  async def call_later():
      while True:
          try: open('next run').close()
          except OSError: await asyncio.sleep(0.01)
          else: return await count()
  task = asyncio.create_task(call_later()) if await asyncio.sleep(0, 1) else None
  await asyncio.sleep(0.02)`;

for (const preset of ['python', 'unguarded']) {
  test(`${preset}: arguments and results are passed as data`, async ({ app }) => {
    const { value, text } = await withRun(app, preset, (run) =>
      run(
        `def get_error(function, *args, **keywords):
    try: function(*args, **keywords)
    except Exception as error: return f'{type(error).__name__}: {error}'
dict(positional=echo(1, [None]), keywords=echo('q', limit=2), reordered=named(b=2, a=1), omitted=named(1, c=3),
     name=echo.__name__, repeated=get_error(named, 1, a=1), unknown=get_error(named, d=1), excess=get_error(named, 1, 2, 3, 4),
     thrown=get_error(throw_error), unsupported=get_error(get_symbol))`,
        {
          functions: {
            echo: async (...args) => args,
            named: { params: ['a', 'b', 'c'], call: (a, b = 'default', c) => [a, b, c] },
            throw_error() {
              throw Object.assign(new Error('tool failed'), { secret: 'token' });
            },
            get_symbol: () => Symbol(),
          },
        },
      ),
    );
    expect(value, text).toEqual({
      positional: [1, [null]],
      keywords: ['q', { limit: 2 }],
      reordered: [1, 2, null],
      omitted: [1, 'default', 3],
      name: 'echo',
      repeated: "ToolError: named(a, b, c) got multiple values for argument 'a'",
      unknown: "ToolError: named(a, b, c) got an unexpected keyword argument 'd'",
      excess: 'ToolError: named(a, b, c) got 4 positional arguments',
      thrown: 'ToolError: tool failed',
      unsupported: 'ToolError: the result cannot be used: a symbol cannot be sent to Python',
    });
  });

  test(`${preset}: async tools overlap`, async ({ app }) => {
    expect(await withRun(app, preset, gatherCalls)).toEqual(EXPECTED_GATHER_RESULT);
  });

  for (const source of ['plain()', 'await get()', 'input()']) {
    test(`${preset}: the wait for ${source} does not count against timeoutMs`, async ({ app }) => {
      expect(await withRun(app, preset, waitPastTimeout, source)).toBe("'answer'");
    });
  }

  test(`${preset}: the timeout resumes after a tool call`, async ({ app }) => {
    const result = await withRun(app, preset, (run) =>
      run('print(slow())\nwhile True: pass', {
        functions: { slow: () => sleep(150, 1) },
        timeoutMs: SHORT_TIMEOUT_MS,
        limits: { maxIterations: 1e15 },
      }),
    );
    expect(result).toMatchObject({ stdout: '1\n', error: { rule: 'eval-timeout' } });
  });

  test(`${preset}: asyncio.run and asyncio.wait_for accept an async tool`, async ({ app }) => {
    const results = await withRun(app, preset, async (run) => {
      const functions = {
        get: { call: () => sleep(20, 2), async: true },
        never: { call: () => new Promise(() => {}), async: true },
      };
      return {
        run: await run('import asyncio\nasyncio.run(get())', { functions }),
        waitFor: await run('import asyncio\nawait asyncio.wait_for(never(), 0.001)', { functions }),
      };
    });
    expect(results).toMatchObject({ run: { value: 2 }, waitFor: { error: { type: 'TimeoutError' } } });
  });

  test(`${preset}: maxCalls limits the number of calls`, async ({ app }) => {
    const outcome = await withRun(app, preset, async (run) => {
      let callCount = 0;
      const options = { functions: { count: () => ++callCount }, maxCalls: 25 };
      const { error } = await run('while True:\n  try: count()\n  except BaseException: pass', options);
      return { rule: error.rule, callCount };
    });
    expect(outcome).toEqual({ rule: 'maxCalls', callCount: 25 });
  });

  test(`${preset}: maxWaitMs limits the wait for a call`, async ({ app }) => {
    const { error } = await withRun(app, preset, (run) =>
      run('never()', { functions: { never: () => new Promise(() => {}) }, maxWaitMs: 100 }),
    );
    expect(error.rule).toBe('maxWaitMs');
  });

  test(`${preset}: a task makes no call after its run has ended`, async ({ app }) => {
    const runTwice = async (run, source) => {
      let callCount = 0;
      const functions = { count: { call: () => ++callCount, async: true } };
      const first = await run(source, { functions });
      const next = await run("import asyncio\nopen('next run', 'w').close()\nawait asyncio.sleep(0.1)", { functions });
      return { first: first.status, next: next.status, callCount };
    };
    expect(await withRun(app, preset, runTwice, PENDING_TASK_SOURCE)).toEqual({
      first: 'ok',
      next: 'ok',
      callCount: 0,
    });
  });

  test(`${preset}: input is live, and output streams in order`, async ({ app }) => {
    const { events, result } = await withRun(app, preset, async (run) => {
      const [events, lines] = [[], ['21', 'é\n']];
      const result = await run(
        `import sys
class Rich:
    def __repr__(self): return 'Rich()'
    def _repr_html_(self): return '<b>hi</b>'
    def _repr_png_(self): return b'\\x89PNG'
    def _repr_svg_(self): return None
print('a')
n = int(input('n? '))
display(n * 2)
print(input(), file=sys.stderr)
try: input()
except EOFError: print('end')
Rich()`,
        {
          stdin: (prompt) => (events.push(['prompt', prompt]), sleep(20, lines.shift())),
          onOutput(text, stream) {
            if (events.at(-1)?.[0] === stream) events.at(-1)[1] += text;
            else events.push([stream, text]);
          },
        },
      );
      return { events, result };
    });
    expect(events, result.text).toEqual([
      ...[
        ['stdout', 'a\nn? '],
        ['prompt', 'n? '],
        ['display', '42'],
        ['prompt', ''],
        ['stderr', 'é\n'],
      ],
      ...[
        ['prompt', ''],
        ['stdout', 'end\n'],
        ['display', 'Rich()'],
      ],
    ]);
    expect(result.displays).toEqual([
      { 'text/plain': '42' },
      { 'text/plain': 'Rich()', 'text/html': '<b>hi</b>', 'image/png': 'iVBORw==' },
    ]);
  });
}

const FLOODS = {
  prints: 'for _ in range(500_001): print(0)',
  'prints to both streams': 'import sys\nfor _ in range(250_001): print(0); print(1, file=sys.stderr)',
  displays: 'for _ in range(10_001): display(0)',
};

for (const [name, source] of Object.entries(FLOODS)) {
  test(`a flood of ${name} is truncated`, async ({ app }) => {
    const runFlood = async (run, source) => {
      const { status, truncated, text } = await run(source, { timeoutMs: Infinity, onOutput() {} });
      return { status, truncated, text };
    };
    const result = await withRun(app, 'python', runFlood, source);
    expect(result).toMatchObject({ status: 'ok', truncated: true });
    expect(result.text.length).toBeLessThan(9000);
  });
}

test('after the first 1,000 lines, a flood of prints arrives in one batch for each 10 ms', async ({ app }) => {
  const { batchCount, elapsedMs } = await withRun(app, 'python', async (run) => {
    let batchCount = 0;
    const startTime = performance.now();
    await run('for _ in range(200_000): print(0)', { timeoutMs: Infinity, onOutput: () => batchCount++ });
    return { batchCount, elapsedMs: performance.now() - startTime };
  });
  expect(batchCount).toBeGreaterThan(1000);
  expect(batchCount).toBeLessThan(1050 + elapsedMs / 10);
});

test('output that equals maxOutputBytes is complete, and more is dropped', async ({ app }) => {
  const results = await withRun(app, 'python', async (run) => {
    const results = [await run('print("a" * 999_999)'), await run('print("a" * 999_999)\nprint()')];
    return results.map(({ status, stdout, truncated }) => [status, stdout.length, truncated]);
  });
  expect(results).toEqual([
    ['ok', 1e6, false],
    ['ok', 1e6, true],
  ]);
});

test.describe('without JSPI', () => {
  let page;
  test.beforeAll(async ({ browser, site }) => {
    page = await openPageWithWorkerScript(browser, site.url, () => {
      delete WebAssembly.Suspending;
      delete WebAssembly.promising;
    });
  });
  test.afterAll(() => page.close());

  test('async tools overlap', async () => {
    expect(await withRun(page, 'python', gatherCalls)).toEqual(EXPECTED_GATHER_RESULT);
  });

  test('the wait for an async tool does not count against timeoutMs', async () => {
    expect(await withRun(page, 'python', waitPastTimeout, 'await get()')).toBe("'answer'");
  });

  for (const source of ['plain()', 'import asyncio; asyncio.run(get())', 'input()']) {
    test(`${source} raises an error that names JSPI`, async () => {
      const runBlocking = (run, source) =>
        run(source, { functions: { plain: () => 1, get: { call: () => 2, async: true } }, stdin: () => 'a' });
      expect((await withRun(page, 'python', runBlocking, source)).error).toMatchObject({
        type: 'RuntimeError',
        message: expect.stringMatching(/lacks WebAssembly JSPI/),
      });
    });
  }

  test('input() reads a string', async () => {
    expect(await withRun(page, 'python', (run) => run('input()', { stdin: 'a' }))).toMatchObject({ value: 'a' });
  });

  test('a kernel keeps its variables after a timeout or a Stop at an await, and rolls back a Stop in a loop', async () => {
    const results = await page.evaluate(async () => {
      const controller = new AbortController();
      const functions = {
        get: { call: () => 2, async: true },
        stop: { call: () => new Promise(() => controller.abort()), async: true },
      };
      const kernel = await (await getSandbox({ policy: pyfence.presets.python })).kernel({ functions });
      await kernel.run('x = await get()');
      return {
        timedOut: await kernel.run('await get()\nwhile True: pass', { timeoutMs: 100 }),
        stoppedAtAwait: await kernel.run('await stop()', { signal: controller.signal }),
        variable: await kernel.run('x'),
        stoppedInLoop: await kernel.run('print(1)\nwhile True: pass', abortOnOutput()),
      };
    });
    expect(results).toMatchObject({
      timedOut: { status: 'interrupted', stateLost: false },
      stoppedAtAwait: { status: 'interrupted', stateLost: false },
      variable: { value: 2 },
      stoppedInLoop: { status: 'interrupted', stateLost: false, rolledBack: true },
    });
  });

  test('assert tests are graded', async () => {
    const report = await page.evaluate(async () => {
      const job = { fname: 'f', source: 'def f(n): return n', tests: ['assert f(f(1)) == 1'], secs: 60, total: 60 };
      return (await getSandbox({ policy: pyfence.presets.python })).grade(job);
    });
    expect(report).toMatchObject({ passed: true });
  });
});

test('describe summarizes the policy for a model', async ({ app }) => {
  const description = await app.evaluate(async () =>
    (await getSandbox({ policy: pyfence.presets.agent })).policy.describe(),
  );
  expect(description).toMatch(
    /for and while loops[^]*Builtins: abs, all[^]*Imports: none[^]*10s, 500_?000 loop iterations/,
  );
  expect(description.length).toBeLessThan(1000);
});

for (const [description, source, expectedText] of [
  ['a rejection', 'import os', /import 'os' is not allowed[^]*Rewrite the code/],
  ['an endless loop', 'while True: pass', /endless loop/],
  ['a syntax error', 'x = (', /Correct the syntax/],
  ['an exception', '[][0]', /line 1[^]*IndexError/],
  ['a truncated value', '"a" * 10**6', /left out/],
]) {
  test(`a result's text explains ${description} to a model`, async ({ app }) => {
    expect((await withRun(app, 'agent', (run, source) => run(source), source)).text).toMatch(expectedText);
  });
}
