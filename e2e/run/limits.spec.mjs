// Code that exceeds a limit is stopped, the page stays responsive, and the next run succeeds.
import {
  abortOnOutput,
  expect,
  mapValues,
  py,
  SHORT_TIMEOUT_MS,
  STACK_OVERFLOW_SOURCE,
  test,
} from '../support/fixtures.mjs';
import { interrupted, ok, presets, raises, runUnguarded } from '../support/run-cases.mjs';

const NO_ITERATION_LIMIT = { 'eval-max-iterations': 1e15 };
const TIMEOUT_MS = 400;

/** Runs on a worker that is ready, and counts the page's own timer callbacks meanwhile. */
const runWithTimer = (app, policy, source, options) =>
  app.evaluate(
    async ([policy, source, options]) => {
      const sandbox = await getSandbox({ policy });
      await sandbox.ready();
      const startTime = performance.now();
      let tickCount = 0;
      const timer = setInterval(() => tickCount++, 10);
      const result = await sandbox.run(source, options);
      const elapsedMs = performance.now() - startTime;
      clearInterval(timer);
      return { result, elapsedMs, tickCount, next: (await sandbox.run('6 * 7')).value };
    },
    [policy, source, options],
  );

const ENDLESS_SOURCES = {
  'a loop': 'while True: pass',
  'a backtracking regex': "import re\nre.match('(a+)+$', 'a' * 40 + 'b')",
  'a loop in C': 'sum(range(10**12))',
  'a sleep': 'import time\ntime.sleep(99)',
  'an awaited sleep': 'import asyncio\nwhile True: await asyncio.sleep(1)',
  'a flood of output': 'while 1: print(0)',
  'a loop that catches everything': 'while 1:\n try:\n  while 1: pass\n except BaseException: pass',
};

for (const preset of ['python', 'unguarded']) {
  for (const [name, source] of Object.entries(ENDLESS_SOURCES)) {
    test(`${preset}: ${name} is interrupted at its timeout, and the page keeps running`, async ({ app }) => {
      const options = { timeoutMs: TIMEOUT_MS, limits: NO_ITERATION_LIMIT };
      const { result, elapsedMs, tickCount, next } = await runWithTimer(app, presets[preset], source, options);
      expect(result).toMatchObject(interrupted('eval-timeout'));
      expect(result.error.message).toBe(`eval-timeout=${TIMEOUT_MS}ms`);
      expect(elapsedMs).toBeGreaterThanOrEqual(TIMEOUT_MS - 5);
      expect(tickCount).toBeGreaterThan(0);
      expect(next).toBe(42);
    });
  }
}

test('recursion, memory and a fatal error each give their own result', async ({ app }) => {
  const cases = [
    ['def f(): f()\nf()', raises('RecursionError')],
    ['blocks = []\nwhile True: blocks.append(bytes(10**7))', raises('MemoryError')],
    ["blocks = None\nwhile True: blocks = (blocks, ' ' * 3000 + str(id(blocks)))", raises('MemoryError')],
    [STACK_OVERFLOW_SOURCE, { status: 'crashed' }],
    ['import os\nos.abort()', { status: 'crashed', error: { type: 'Crashed' } }],
    ["import os\nprint('last line')\nos._exit(0)", { status: 'crashed', stdout: 'last line\n' }],
    ['raise SystemExit(1)', raises('SystemExit')],
    ['def f(:', { status: 'rejected', error: { type: 'SyntaxError', violations: [{ line: 1 }] } }],
  ];
  for (const [source, expected] of cases) {
    expect.soft(await runUnguarded(app, source), source).toMatchObject(expected);
    expect(await runUnguarded(app, '6 * 7')).toMatchObject(ok(42));
  }
});

test('memory that held small objects can hold large ones', async ({ app }) => {
  const source = py`
    import random
    for shuffle in (len, random.shuffle):
        small = [b'%200d' % n for n in range(250_000)]
        shuffle(small)
        assert sum(map(int, small)) == sum(range(250_000))
        del small
        large = sum(map(len, [bytes(10**6) for _ in range(50)]))
    large`;
  const result = await app.evaluate(
    async (source) => (await getSandbox({ policy: pyfence.presets.python, maxMemoryBytes: 100e6 })).run(source),
    source,
  );
  expect(result).toMatchObject(ok(50e6));
});

test('the allocator reuses freed blocks, and skips thousands of refilled pages without overwriting one', async ({
  app,
}) => {
  const source = py`
    blocks = [i.to_bytes(480) for i in range(700_000)]
    reused_count = 0
    for i in range(0, len(blocks), 20):
        address = id(blocks[i])
        blocks[i] = None
        blocks[i] = i.to_bytes(480)
        reused_count += id(blocks[i]) == address
    blocks += [i.to_bytes(480) for i in range(700_000, 700_100)]
    {'reused': reused_count, 'intact': sum(block == i.to_bytes(480) for i, block in enumerate(blocks))}`;
  expect(await runUnguarded(app, source, { timeoutMs: Infinity })).toMatchObject(
    ok({ reused: 35_000, intact: 700_100 }),
  );
});

test('files are capped', async ({ app }) => {
  const createFillSource = (write) =>
    `import itertools, os\ntry:\n for n in itertools.count(): ${write}\nexcept OSError: pass\nn`;
  expect(await runUnguarded(app, createFillSource("open(str(n), 'wb').write(bytes(5 * 10**6))"))).toMatchObject(ok(12));
  expect(await runUnguarded(app, createFillSource('os.mkdir(str(n))'))).toMatchObject(ok(10_000));
  const prototypeNames =
    "os.makedirs('__proto__/__proto__', exist_ok=True); open(f'__proto__/__proto__/{n}', 'wb').write(bytes(5 * 10**6))";
  expect(await runUnguarded(app, createFillSource(prototypeNames))).toMatchObject(ok(12));
  const keptOpen = "fd = os.open('a', os.O_CREAT | os.O_WRONLY); os.remove('a'); os.ftruncate(fd, 10**7)";
  expect(await runUnguarded(app, createFillSource(keptOpen))).toMatchObject(ok(6));
  const reused =
    "import os\nfor _ in range(40):\n with open('a', 'wb') as f: f.write(bytes(5 * 10**6))\n os.remove('a')";
  expect(await runUnguarded(app, reused)).toMatchObject({ status: 'ok' });
});

test('the size limits can be adjusted', async ({ app }) => {
  const results = await app.evaluate(async () => {
    const byteLimits = { maxMemoryBytes: 64e6, maxOutputBytes: 5, maxSourceBytes: 30, maxValueBytes: 100 };
    const sandbox = await getSandbox({ policy: pyfence.presets.python, ...byteLimits });
    const sources = {
      maxMemoryBytes: 'len(bytes(50 * 10**6))',
      maxOutputBytes: "print('abcdefgh')",
      maxSourceBytes: ' '.repeat(31),
      maxValueBytes: "'a' * 200",
    };
    return mapValues(sources, (source) => sandbox.run(source));
  });
  expect(results).toMatchObject({
    maxMemoryBytes: raises('MemoryError'),
    maxOutputBytes: { status: 'ok', stdout: 'abcde', truncated: true },
    maxSourceBytes: { status: 'rejected', error: { rule: 'maxSourceBytes' } },
    maxValueBytes: { status: 'refused', error: { rule: 'maxValueBytes' } },
  });
});

test('output streams, is capped and marked, and Stop works in a flood', async ({ app }) => {
  const { result, streamedLength } = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const controller = new AbortController();
    let streamedLength = 0;
    // The display arrives after the output has been truncated.
    const source = 'for _ in range(500_001): print(0)\ndisplay(0)\nwhile 1: print(0)';
    const onOutput = (text, stream) => (stream === 'display' ? controller.abort() : (streamedLength += text.length));
    return {
      result: await sandbox.run(source, { onOutput, signal: controller.signal, timeoutMs: Infinity }),
      streamedLength,
    };
  });
  expect(result).toMatchObject({ ...interrupted('signal'), truncated: true });
  expect(result.stdout === '0\n'.repeat(500_000)).toBe(true);
  expect(streamedLength).toBe(1e6);
  expect(result.text.length).toBeLessThan(5000);
});

test('queued calls get their own results after a Stop, a timeout or a crash', async ({ app }) => {
  const results = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const controller = new AbortController();
    const pending = {
      stopped: sandbox.run('print(1)\nsum(range(10**12))', abortOnOutput()),
      afterStop: sandbox.run("'after a stop'", { timeoutMs: SHORT_TIMEOUT_MS }),
      // The later calls wait in the queue for longer than their own timeouts.
      timedOut: sandbox.run('sum(range(10**12))', { timeoutMs: SHORT_TIMEOUT_MS + 100 }),
      cancelled: sandbox.run("'never'", { signal: controller.signal }),
      afterTimeout: sandbox.run("'after a timeout'", { timeoutMs: SHORT_TIMEOUT_MS }),
      crashed: sandbox.run(STACK_OVERFLOW_SOURCE),
      afterCrash: sandbox.run("'after a crash'", { timeoutMs: SHORT_TIMEOUT_MS }),
    };
    controller.abort();
    return mapValues(pending);
  });
  expect(results).toMatchObject({
    stopped: { ...interrupted('signal'), stdout: '1\n' },
    afterStop: ok('after a stop'),
    timedOut: interrupted('eval-timeout'),
    cancelled: interrupted('signal'),
    afterTimeout: ok('after a timeout'),
    crashed: { status: 'crashed' },
    afterCrash: ok('after a crash'),
  });
});

test('past eval-max-leaked-threads, a new run waits until terminated workers have exited', async ({ app }) => {
  const waitMs = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python, limits: { 'eval-max-leaked-threads': 1 } });
    const source = 'print(1)\nsum(range(10**12))';
    const options = abortOnOutput();
    let firstTerminationTime;
    options.signal.addEventListener('abort', () => (firstTerminationTime = performance.now()));
    await sandbox.run(source, options);
    await sandbox.run(source, abortOnOutput());
    await sandbox.run('1');
    return performance.now() - firstTerminationTime;
  });
  expect(waitMs).toBeGreaterThan(2400);
});

test('close settles every call and removes the frame', async ({ app }) => {
  const outcome = await app.evaluate(async () => {
    const countFrames = () => document.querySelectorAll('pyfence-frame').length;
    const initialFrameCount = countFrames();
    const sandbox = await pyfence.createSandbox({ policy: pyfence.presets.python });
    const calls = [sandbox.run('print(1)\nwhile 1: pass', { onOutput: () => sandbox.close() }), sandbox.run('1')];
    await Promise.allSettled(calls);
    const bootingSandbox = await pyfence.createSandbox({ policy: pyfence.presets.python });
    calls.push(sandbox.run('1'), bootingSandbox.run('1'));
    setTimeout(() => bootingSandbox.close());
    const settled = await Promise.allSettled(calls);
    const [running, queued, afterClose, duringBoot] = settled.map(
      ({ value, reason }) => value?.status ?? reason.message,
    );
    return { running, queued, afterClose, duringBoot, leakedFrameCount: countFrames() - initialFrameCount };
  });
  const closed = 'the sandbox is closed';
  expect(outcome).toEqual({
    running: 'interrupted',
    queued: closed,
    afterClose: closed,
    duringBoot: closed,
    leakedFrameCount: 0,
  });
});
