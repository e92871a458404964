// Kernels, guarded and unguarded: their persistent state and their interruption.
import { abortOnOutput, expect, mapValues, py, SHORT_TIMEOUT_MS, test } from '../support/fixtures.mjs';

/** Runs `body(kernel, sandbox)` in the page. */
const withKernel = (app, preset, body, options = {}) =>
  app.evaluate(
    async ([preset, body, options]) => {
      const sandbox = await getSandbox({ policy: pyfence.presets[preset] });
      const kernel = await sandbox.kernel(options);
      try {
        return await (0, eval)(body)(kernel, sandbox);
      } finally {
        kernel.close();
      }
    },
    [preset, String(body), options],
  );

// Each prints once it has changed `n`.
const ENDLESS_CELLS = {
  'a loop': 'n += 1\nprint(n)\nwhile True: n += 1',
  'a sleep': 'n += 1\nprint(n)\ntime.sleep(999)',
  'an awaiting loop': 'n += 1\nprint(n)\nwhile True: await asyncio.sleep(0.01); late = 1',
  'a loop that catches everything': 'while True:\n  n += 1\n  try: print(n)\n  except BaseException: pass',
};

for (const preset of ['python', 'unguarded']) {
  test(`${preset}: a kernel keeps variables, classes, names, functions and files`, async ({ app }) => {
    const results = await withKernel(
      app,
      preset,
      (kernel, sandbox) =>
        mapValues({
          definitions: kernel.run(
            'class A:\n  def __init__(self): self._n = base\ndef f(): return A()\nopen("a", "w").write("kept")',
          ),
          namesAndFunctions: kernel.run('a = f()\na._n += extra\na.m = twice(a._n)', {
            names: { extra: 2 },
            functions: { twice: (n) => n * 2 },
          }),
          task: kernel.run(
            'import asyncio\ntask = asyncio.ensure_future(asyncio.sleep(0.01, twice(extra)), loop=None) if await asyncio.sleep(0, 1) else 0',
          ),
          state: kernel.run('a.m, await task, open("a").read()'),
          withoutValue: kernel.run('list(range(3))', { value: false }),
          outsideKernel: sandbox.run('a'),
        }),
      { names: { base: 5 } },
    );
    expect(results).toMatchObject({
      definitions: { text: '4' },
      namesAndFunctions: { text: 'None' },
      task: { text: 'None' },
      state: { text: "(14, 4, 'kept')" },
      withoutValue: { text: '[0, 1, 2]' },
      outsideKernel: { error: { type: 'NameError' } },
    });
    expect(results.withoutValue).not.toHaveProperty('value');
  });

  test(`${preset}: a traceback names each cell`, async ({ app }) => {
    const { traceback } = await withKernel(app, preset, async (kernel) => {
      await kernel.run('\ndef f():\n  return [][0]', { filename: 'first' });
      return (await kernel.run('f()')).error;
    });
    expect(traceback).toMatch(
      /File "<cell 1>", line 1, in <module>\n {4}f\(\)[^]*File "first", line 3, in f\n {4}return \[\]/,
    );
  });

  for (const [name, source] of Object.entries(ENDLESS_CELLS)) {
    test(`${preset}: a Stop or a timeout of ${name} keeps the variables`, async ({ app }) => {
      const results = await withKernel(
        app,
        preset,
        async (kernel) => {
          const { value: source } = await kernel.run('import asyncio, time\nn = 0\nsource');
          const checkState = () => kernel.run('late = 0\nawait asyncio.sleep(0.03)\n{"ran": n > 0, "late": late}');
          const stopped = await kernel.run(source, abortOnOutput());
          const afterStop = await checkState();
          const timedOut = await kernel.run(source, { timeoutMs: 100 });
          return { stopped, afterStop, timedOut, afterTimeout: await checkState() };
        },
        { names: { source } },
      );
      expect(results).toMatchObject({
        stopped: { error: { rule: 'signal' }, stateLost: false },
        afterStop: { value: { ran: true, late: 0 } },
        timedOut: { error: { rule: 'eval-timeout' }, stateLost: false },
        afterTimeout: { value: { ran: true, late: 0 } },
      });
    });
  }

  test(`${preset}: a Stop during input() keeps the variables`, async ({ app }) => {
    const results = await withKernel(app, preset, async (kernel) => {
      const controller = new AbortController();
      const stdin = () => new Promise(() => controller.abort());
      return {
        stopped: await kernel.run('n = 1\ninput()', { signal: controller.signal, stdin }),
        next: await kernel.run('n'),
      };
    });
    expect(results).toMatchObject({ stopped: { error: { rule: 'signal' }, stateLost: false }, next: { value: 1 } });
  });

  test(`${preset}: library cleanup runs after a timeout`, async ({ app }) => {
    const stdout = await withKernel(app, preset, async (kernel) => {
      const source = `import contextlib, io
with contextlib.ExitStack() as stack:
  for _ in range(50): stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
  while True: pass`;
      await kernel.run(source, { timeoutMs: SHORT_TIMEOUT_MS });
      return (await kernel.run('print("seen")')).stdout;
    });
    expect(stdout).toBe('seen\n');
  });

  test(`${preset}: without checkpoints, a terminated worker reports its state loss, and the kernel stays usable`, async ({
    app,
  }) => {
    const results = await withKernel(
      app,
      preset,
      async (kernel) => {
        await kernel.run('x = 1');
        return {
          timedOut: await kernel.run('sum(range(10**12))', { timeoutMs: SHORT_TIMEOUT_MS }),
          variable: await kernel.run('x'),
          // One call into C prints and then loops, so the interpreter cannot poll for the Stop in between.
          stopped: await kernel.run(
            'import itertools\nsum(itertools.chain(filter(None, map(print, [1])), range(10**12)))',
            abortOnOutput(),
          ),
          suppliedName: await kernel.run('base'),
        };
      },
      { names: { base: 5 }, checkpoints: false },
    );
    expect(results).toMatchObject({
      timedOut: { status: 'interrupted', stateLost: true, text: expect.stringMatching(/are gone/) },
      variable: { error: { type: 'NameError' }, stateLost: false },
      stopped: { error: { rule: 'signal' }, stateLost: true },
      suppliedName: { value: 5 },
    });
  });
}

test('budgets apply to each cell separately', async ({ app }) => {
  const runCells = async (kernel) => {
    const runLoop = async (count, options) => (await kernel.run(`for _ in range(${count}): pass`, options)).status;
    return {
      withinLimit: [await runLoop(60), await runLoop(60), await runLoop(60)],
      overLimit: await runLoop(600),
      raisedLimit: await runLoop(600, { limits: { maxIterations: 1000 } }),
    };
  };
  expect(await withKernel(app, 'python', runCells, { limits: { maxIterations: 100 } })).toEqual({
    withinLimit: ['ok', 'ok', 'ok'],
    overLimit: 'interrupted',
    raisedLimit: 'ok',
  });
});

test('supplied data is read-only in a function from an earlier cell', async ({ app }) => {
  const results = await withKernel(app, 'python', async (kernel) => ({
    definition: await kernel.run('own = {}\ndef put(table): table["k"] = 1'),
    own: await kernel.run('put(own)'),
    supplied: await kernel.run('put(supplied)', { names: { supplied: {} } }),
  }));
  expect(results).toMatchObject({
    definition: { status: 'ok' },
    own: { status: 'ok' },
    supplied: { status: 'refused' },
  });
});

test('a later cell is rejected for a denied import or a call of an undefined name', async ({ app }) => {
  const statuses = await withKernel(app, 'python', (kernel) =>
    mapValues(
      { first: 'x = 1', import: 'import os', call: 'undefined()' },
      async (source) => (await kernel.run(source)).status,
    ),
  );
  expect(statuses).toEqual({ first: 'ok', import: 'rejected', call: 'rejected' });
});

test('restart interrupts every cell and clears the variables', async ({ app }) => {
  const results = await withKernel(app, 'python', async (kernel) => {
    await kernel.run('x = 1');
    const { promise: started, resolve: onOutput } = Promise.withResolvers();
    const [running, queued] = [kernel.run('print(1)\nwhile True: pass', { onOutput }), kernel.run('y = 2')];
    await started;
    const restarted = kernel.restart();
    const next = kernel.run('"x" in dir() or "y" in dir()');
    await restarted;
    return { running: await running, queued: await queued, next: await next };
  });
  expect(results).toMatchObject({
    running: { status: 'interrupted' },
    queued: { status: 'interrupted' },
    next: { value: false },
  });
});

test('close settles every cell', async ({ app }) => {
  const results = await withKernel(app, 'python', async (kernel) => {
    const running = kernel.run('print(1)\nwhile True: pass', { onOutput: () => kernel.close() });
    const queued = kernel.run('1').catch(String);
    return { running: (await running).status, queued: await queued, next: await kernel.run('1').catch(String) };
  });
  const closed = 'Error: the kernel is closed';
  expect(results).toEqual({ running: 'interrupted', queued: closed, next: closed });
});

test('no other Python runs during a Stop check, a plain call or input', async ({ app }) => {
  const { value } = await withKernel(app, 'python', (kernel) =>
    kernel.run(
      `import asyncio, time
n = 0
async def add():
    global n
    before, end = n, time.monotonic() + 0.06
    slow(), input()
    while time.monotonic() < end: pass
    n = before + 1
await asyncio.gather(add(), add(), add())
n`,
      {
        signal: new AbortController().signal,
        stdin: () => 'line',
        functions: { slow: () => new Promise((resolve) => setTimeout(resolve, 20)) },
      },
    ),
  );
  expect(value).toBe(3);
});

test('deep recursion does not overflow a suspendable stack', async ({ app }) => {
  const texts = await withKernel(app, 'python', async (kernel) => {
    const { signal } = new AbortController();
    const sources = [
      'import functools\n@functools.cache\ndef f(n): return n and f(n - 1) + 1\nf(900)',
      'class A:\n def __getattr__(self, name): return self.missing\nA().x',
      'class A:\n def __repr__(self): return repr(self)\nrepr(A())',
    ];
    const results = await Promise.all(sources.map((source) => kernel.run(source, { signal })));
    return results.map(({ repr, error }) => repr ?? error.type);
  });
  expect(texts).toEqual(['900', 'RecursionError', 'RecursionError']);
});

test('files that cannot be written fail their cell, and the kernel keeps its variables', async ({ app }) => {
  const texts = await app.evaluate(async () => {
    const kernel = await (await getSandbox({ policy: pyfence.presets.python })).kernel();
    const large = new Uint8Array(40e6);
    const cells = [
      ['x = 1', { a: large }],
      ['x = 2', { 'a/b': '' }],
      ['x += 1\nx', { b: large }],
      ['x += 1\nx', {}],
    ];
    const texts = [];
    for (const [source, files] of cells) texts.push((await kernel.run(source, { files })).text);
    kernel.close();
    return texts;
  });
  expect(texts).toEqual([
    'None',
    "OSError: cannot write 'a/b': the path conflicts with an existing file or directory (errno 54)",
    "OSError: cannot write 'b': the disk is full",
    '2',
  ]);
});

test('a cell that can be stopped survives a long callback from C', async ({ app }) => {
  const source = py`
    import ctypes, time
    def callback():
        end = time.monotonic() + 0.1
        while time.monotonic() < end: pass
        time.sleep(0.01)
        return 7
    ctypes.CFUNCTYPE(ctypes.c_int)(callback)(), ctypes.CDLL(None).strlen(b'abc')`;
  const text = await app.evaluate(async (source) => {
    const kernel = await (await getSandbox({ policy: pyfence.presets.unguarded })).kernel();
    const { text } = await kernel.run(source, { signal: new AbortController().signal });
    kernel.close();
    return text;
  }, source);
  expect(text).toBe('(7, 3)');
});
