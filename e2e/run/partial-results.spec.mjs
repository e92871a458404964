// Files, outputs, printed text and finished results reach the caller however the run ends.
import { abortOnOutput, expect, py, test } from '../support/fixtures.mjs';
import { interrupted, ok, presets, raises } from '../support/run-cases.mjs';

/** Returns the result with its files as text. */
const runWithPreset = (app, preset, source, options) =>
  app.evaluate(
    async ([policy, source, options]) => {
      const result = await (await getSandbox({ policy })).run(source, options);
      const files = Object.entries(result.files).map(([name, bytes]) => [name, new TextDecoder().decode(bytes)]);
      return { ...result, files: Object.fromEntries(files) };
    },
    [presets[preset], source, options],
  );

const runMap = (app, source, items, options) =>
  app.evaluate(
    async ([source, items, options]) => {
      const results = await (await getSandbox({ policy: pyfence.presets.python })).map(source, items, options);
      return results.map(({ value, error }) => error?.rule ?? error?.type ?? value);
    },
    [source, items, { limits: { maxIterations: 1e12 }, ...options }],
  );

const OUTPUT_FILE = { outputFiles: ['out'] };

for (const [description, statement] of Object.entries({
  'a second file on descriptor 1': "stream = open(1, 'w', closefd=False)",
  'a new wrapper of sys.stdout.buffer': "stream = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')",
  'a reconfigured sys.stdout': 'stream = sys.stdout; stream.reconfigure(write_through=False)',
})) {
  test(`text that is buffered in ${description} is printed at exit`, async ({ app }) => {
    const { status, stdout } = await runWithPreset(
      app,
      'unguarded',
      `import io, sys\n${statement}\nstream.write('buffered')`,
    );
    expect({ status, stdout }).toEqual({ status: 'ok', stdout: 'buffered' });
  });
}

for (const preset of ['python', 'unguarded']) {
  test(`${preset}: a file that is never closed has every row`, async ({ app }) => {
    for (const rowCount of [1, 30_000]) {
      const source = `import csv\nwriter = csv.writer(open('out', 'w'))\nfor i in range(${rowCount}): writer.writerow([i])`;
      const { files } = await runWithPreset(app, preset, source, OUTPUT_FILE);
      expect(files.out === Array.from({ length: rowCount }, (_, i) => `${i}\r\n`).join('')).toBe(true);
    }
  });

  test(`${preset}: finalizers write before the files are read`, async ({ app }) => {
    const source = py`
      TRAILER = ' end'
      class Log:
          def __init__(self): self.file = open('out', 'w'); self.file.write('start')
          def __del__(self):
              with open('out', 'a') as file: file.write(TRAILER)
      log = Log()`;
    expect(await runWithPreset(app, preset, source, OUTPUT_FILE)).toMatchObject({
      status: 'ok',
      files: { out: 'start end' },
    });
  });

  test(`${preset}: a failed run returns its files and outputs`, async ({ app }) => {
    const start = "file = open('out', 'w')\nfile.write('kept')\nx = 1\n";
    const options = { ...OUTPUT_FILE, outputs: ['x', 'undefined'], limits: { maxIterations: 1e12 } };
    const endings = [
      ['1 / 0', raises('ZeroDivisionError')],
      ['raise SystemExit(2)', raises('SystemExit')],
      ['while True: pass', interrupted('eval-timeout'), { timeoutMs: 1000 }],
      ['a = []\nfor _ in range(5000): a = [a]\na', { status: 'refused' }],
    ];
    for (const [ending, expected, extraOptions] of endings) {
      const result = await runWithPreset(app, preset, start + ending, { ...options, ...extraOptions });
      expect.soft(result, ending).toMatchObject(expected);
      expect.soft(result.files, ending).toEqual({ out: 'kept' });
      expect.soft(result.outputs, ending).toEqual({ x: 1 });
    }
  });
}

test('an output that cannot be returned does not affect the other outputs', async ({ app }) => {
  const source = 'x = y = 1\ndeep = []\nfor _ in range(5000): deep = [deep]';
  const result = await runWithPreset(app, 'python', source, { outputs: ['x', 'deep', 'y'] });
  expect(result.error.rule).toBe('maxValueBytes');
  expect(result.outputs).toEqual({ x: 1, y: 1 });
});

test('atexit handlers run, and an archive that is never closed is complete', async ({ app }) => {
  const source =
    "import atexit, zipfile\natexit.register(print, 'exit')\narchive = zipfile.ZipFile('out', 'w')\narchive.writestr('a', 'b')";
  const { stdout, files } = await runWithPreset(app, 'unguarded', source, OUTPUT_FILE);
  expect(stdout).toBe('exit\n');
  expect(files.out, 'the end of the central directory').toContain('PK\x05\x06');
});

test("a kernel's open file is flushed for outputFiles, and stays open", async ({ app }) => {
  const texts = await app.evaluate(async () => {
    const kernel = await (await getSandbox({ policy: pyfence.presets.python })).kernel();
    const texts = [];
    for (const source of ["file = open('out', 'w')\nfile.write('a')", "file.write('b')\n1 / 0"]) {
      texts.push(new TextDecoder().decode((await kernel.run(source, { outputFiles: ['out'] })).files.out));
    }
    kernel.close();
    return texts;
  });
  expect(texts).toEqual(['a', 'ab']);
});

test('output before a native call that never returns is complete, or marked as truncated', async ({ app }) => {
  const source = 'for i in range(3000): print(i)\nsum(range(10**12))';
  const { stdout, truncated } = await runWithPreset(app, 'python', source, { timeoutMs: 2000 });
  expect(stdout.endsWith('\n2999\n') || truncated).toBe(true);
});

test('a partial line before a native call that never returns is delivered', async ({ app }) => {
  for (const write of ["print('Working', end='...')", "import sys\nsys.stdout.write('Working...')"]) {
    const result = await app.evaluate(async (source) => {
      const sandbox = await getSandbox({ policy: pyfence.presets.python });
      return sandbox.run(source, abortOnOutput());
    }, `${write}\nsum(range(10**12))`);
    expect(result).toMatchObject({ ...interrupted('signal'), stdout: 'Working...', truncated: false });
  }
});

test('map items that finished before totalMs keep their results', async ({ app }) => {
  const items = [0, 0, 1, 0].map((n) => ({ n }));
  for (const source of ['while n: pass\n1', 'sum(range(n * 10**12)) + 1']) {
    expect(await runMap(app, source, items, { totalMs: 1000 }), source).toEqual([1, 1, 'totalMs', 'totalMs']);
  }
});

test('map items that finished before a Stop keep their results', async ({ app }) => {
  const outcomes = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python, limits: { maxIterations: 1e12 } });
    await sandbox.map('1', [{}]);
    const results = await sandbox.map('while n: pass\n1', [{ n: 0 }, { n: 0 }, { n: 1 }], {
      signal: AbortSignal.timeout(2000),
    });
    return results.map(({ value, error }) => error?.rule ?? value);
  });
  expect(outcomes).toEqual([1, 1, 'signal']);
});

test('a map item that Python cannot decode does not affect the results of other items', async ({ app }) => {
  const outcomes = await app.evaluate(async () => {
    const rows = Array.from({ length: 50 }, (_, a) => ({ a: a === 3 ? new Set([{}]) : a }));
    const results = await (await getSandbox({ policy: pyfence.presets.python })).map('a', rows);
    return results.map(({ value, error }) => error?.type ?? value);
  });
  expect(outcomes).toEqual(Array.from({ length: 50 }, (_, a) => (a === 3 ? 'TypeError' : a)));
});

test('recovery after a termination sends the batch a constant number of times', async ({ app }) => {
  const { outcomes, batchSendCount } = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    await sandbox.ready();
    let batchSendCount = 0;
    // Encoding a request copies the batch into it.
    const { set } = Uint8Array.prototype;
    Uint8Array.prototype.set = function (source, offset) {
      if (source.length > 40_000 && offset > 0) batchSendCount++;
      return set.call(this, source, offset);
    };
    const items = Array.from({ length: 5000 }, (_, n) => ({ n }));
    const results = await sandbox.map('sum(range(10**12)) if n == 2500 else n', items, { timeoutMs: 1000 });
    delete Uint8Array.prototype.set;
    return { outcomes: results.map(({ value, status }) => value ?? status), batchSendCount };
  });
  expect(outcomes).toEqual(Array.from({ length: 5000 }, (_, n) => (n === 2500 ? 'interrupted' : n)));
  expect(batchSendCount).toBe(3);
});

test('twenty busy kernels keep their variables through a timeout', async ({ app }) => {
  const results = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python, limits: { maxIterations: 1e12 } });
    const kernels = [];
    while (kernels.length < 20) {
      kernels.push(await sandbox.kernel());
      await kernels.at(-1).run('x = 1');
    }
    const stopped = await Promise.all(kernels.map((kernel) => kernel.run('while 1: pass', { timeoutMs: 500 })));
    const nextResults = await Promise.all(kernels.map((kernel) => kernel.run('x')));
    for (const kernel of kernels) kernel.close();
    return stopped.map(({ status, stateLost }, i) => ({ status, stateLost, value: nextResults[i].value }));
  });
  expect(results).toEqual(Array(20).fill({ status: 'interrupted', stateLost: false, value: 1 }));
});

test('an exit with status 0 is ok', async ({ app }) => {
  const sources = [
    'sys.exit(0)',
    'def main(): pass\nsys.exit(main())',
    'exit()',
    'import asyncio\nawait asyncio.sleep(0)\nsys.exit()',
  ];
  for (const preset of ['python', 'unguarded']) {
    for (const source of sources) {
      const result = await runWithPreset(app, preset, `import sys\nx = 1\n${source}\nx = 2`, { outputs: ['x'] });
      expect.soft(result, source).toMatchObject({ ...ok(null), outputs: { x: 1 } });
    }
  }
  expect(await runMap(app, 'raise SystemExit(code)', [{ code: 0 }, { code: 1 }, { code: 'failed' }])).toEqual([
    null,
    'SystemExit',
    'SystemExit',
  ]);
});
