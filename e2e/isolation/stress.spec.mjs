// Sustained load, and faults in the page. `npm run soak` runs the tests of flat memory at full size.
import { getBrowserMemory } from '../../scripts/support/process-memory.ts';
import { serve } from '../../scripts/support/static-server.ts';
import {
  abortOnOutput,
  expect,
  loadTestPage,
  SHORT_TIMEOUT_MS,
  sleep,
  STACK_OVERFLOW_SOURCE,
} from '../support/fixtures.mjs';
import { test } from '../support/package-fixtures.mjs';

const ROUND_COUNT = process.env.SOAK ? 50 : 10;
const GRADES_PER_ROUND = 20;
const RUNS_PER_ROUND = 400;

// Counts the workers that were started and not yet terminated.
function countWorkers() {
  const { postMessage } = MessagePort.prototype;
  window.workers = { live: 0, peak: 0 };
  MessagePort.prototype.postMessage = function (message, ...rest) {
    window.workers.live += { start: 1, terminate: -1 }[message?.type] ?? 0;
    window.workers.peak = Math.max(window.workers.peak, window.workers.live);
    return postMessage.call(this, message, ...rest);
  };
}

async function openPage(page, site) {
  await page.addInitScript(countWorkers);
  await loadTestPage(page, site.url);
}

/** Submits a whole round at once. Returns the calls whose results were not their own. */
async function runRound([roundIndex, gradeCount, runCount]) {
  const sandbox = await getSandbox({ policy: pyfence.presets.python });
  const calls = [];
  const expectResult = (name, promise, isExpected) =>
    calls.push(promise.then((result) => (isExpected(result) ? [] : [name, result])));
  const expectStatus = (source, options, status) =>
    expectResult(source, sandbox.run(source, options), (result) => result.status === status);
  for (let i = 0; i < runCount; i++) {
    const n = roundIndex * runCount + i;
    expectResult(
      n,
      sandbox.run(i % 2 ? 'n * 2' : `print(n)\n[${n} + n][0]`, { names: { n } }),
      ({ value }) => value === n * 2,
    );
    if (i % (runCount / gradeCount) !== 0) continue;
    const [kind, shouldPass] = [n % 3 ? 'assert' : 'cell', n % 7 > 0];
    const job = { kind, fname: 'f', source: `def f(): return ${n}`, tests: [`assert f() == ${shouldPass ? n : -1}`] };
    expectResult(
      n,
      sandbox.grade({ ...job, secs: 60, total: 60 }),
      ({ passed, checks }) => passed === shouldPass && checks[0].got === String(n),
    );
  }
  expectStatus('while True: pass', { timeoutMs: 20 }, 'interrupted');
  expectStatus(STACK_OVERFLOW_SOURCE, {}, 'crashed');
  expectStatus('for _ in range(2000): print("x" * 1000)', {}, 'ok');
  expectStatus('import time\nprint(1)\ntime.sleep(999)', abortOnOutput(), 'interrupted');
  if (roundIndex % 5 === 0) expectStatus('sum(range(10**12))', { timeoutMs: 20 }, 'interrupted');
  return (await Promise.all(calls)).flat();
}

/** `runOneRound(index)` returns the results that were wrong. */
async function expectFlatMemory(runOneRound) {
  test.setTimeout(ROUND_COUNT * 60_000);
  const memory = [];
  for (let roundIndex = 0; roundIndex < ROUND_COUNT; roundIndex++) {
    expect(await runOneRound(roundIndex)).toEqual([]);
    memory.push(Math.round(getBrowserMemory()));
  }
  if (process.env.SOAK) console.log(`MB after each round: ${memory.join(' ')}`);
  // The minimum over several rounds, as a browser frees terminated workers late. Leaking one in ten would add 500 MB.
  const getMinimumMemory = (from) => Math.min(...memory.slice(from, from + ROUND_COUNT * 0.3));
  expect(getMinimumMemory(ROUND_COUNT * 0.7) - getMinimumMemory(ROUND_COUNT * 0.1), memory.join(' ')).toBeLessThan(150);
}

test('grades and runs among timeouts, crashes, floods and Stops: own results, few workers, flat memory', async ({
  page,
  site,
}) => {
  await openPage(page, site);
  await expectFlatMemory((roundIndex) => page.evaluate(runRound, [roundIndex, GRADES_PER_ROUND, RUNS_PER_ROUND]));
  expect(await page.evaluate(() => window.workers.peak)).toBeLessThanOrEqual(5);
});

/** Returns the results that were wrong. One kernel lives through all rounds, and is replaced by its fork in each step. */
async function runSnapshotRound([roundIndex, packagesUrl]) {
  const policy = `${pyfence.presets.python}eval-import=layered, layered.*`;
  const sandbox = await getSandbox({ policy, packages: ['layered'], packagesUrl });
  const wrongResults = [];
  const expectResult = (result, isExpected) => isExpected(result) || wrongResults.push(result);
  const source = 'from layered.late import increment\n';
  if (roundIndex === 0) await (window.kernel = await sandbox.kernel()).run(`${source}count = 0`);
  for (let step = 1; step <= 2; step++) {
    const job = { fname: 'increment', source, tests: ['assert increment() == 6'], secs: 60, total: 60 };
    expectResult(await sandbox.grade(job), ({ passed }) => passed);
    expectResult(await sandbox.run(`${source}increment()`), ({ value }) => value === 6);
    const parent = window.kernel;
    await parent.run(
      "count += 1\ndata = bytes([count % 256]) * 3_000_000\nwith open('data', 'wb') as file: file.write(data)",
    );
    expectResult(await parent.run(`count = -1\n${STACK_OVERFLOW_SOURCE}`), ({ rolledBack }) => rolledBack);
    window.kernel = await parent.fork();
    parent.close();
    const state = await window.kernel.run("open('data', 'rb').read() == data and count");
    expectResult(state, ({ value }) => value === roundIndex * 2 + step);
  }
  return wrongResults;
}

test('packages, rollbacks and forks: own results, few workers, flat memory', async ({ page, site, wheelDirectory }) => {
  using server = await serve({ '/': wheelDirectory }, { headers: { 'access-control-allow-origin': '*' } });
  await openPage(page, site);
  await expectFlatMemory((roundIndex) => page.evaluate(runSnapshotRound, [roundIndex, server.url]));
  // A kernel and its fork, an idle worker, the worker of assert tests, two spares from snapshots and the plain spare, and
  // one that is starting.
  expect(await page.evaluate(() => window.workers.peak)).toBeLessThanOrEqual(8);
});

test('after a stop, an immediate run gets its own result, and only its worker and the spare remain', async ({
  page,
  site,
}) => {
  await openPage(page, site);
  const outcome = await page.evaluate(async () => {
    const [sandbox, controller] = [await getSandbox({ policy: pyfence.presets.python }), new AbortController()];
    let second;
    const onOutput = () => {
      controller.abort();
      second ??= sandbox.run('print("second")');
    };
    const first = await sandbox.run('while True: print("first")', { signal: controller.signal, onOutput });
    const { stdout } = await second;
    await sandbox.ready();
    return { status: first.status, stdout, workerCount: window.workers.live };
  });
  expect(outcome).toEqual({ status: 'interrupted', stdout: 'second\n', workerCount: 2 });
});

test('a frame that is removed or moved ends its runs with a clear result, and the next call recovers', async ({
  page,
  site,
}) => {
  await openPage(page, site);
  const outcomes = await page.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const outcomes = [];
    for (const detach of [(frame) => frame.remove(), (frame) => document.body.append(frame)]) {
      const frame = () => [...document.querySelectorAll('html > pyfence-frame')].at(-1);
      const kernels = [await sandbox.kernel(), await sandbox.kernel({ checkpoints: false })];
      for (const kernel of kernels) await kernel.run('x = 1');
      // It waits for the checkpoint.
      await kernels[0].ready();
      const run = await sandbox.run('print(1)\nwhile True: pass', {
        timeoutMs: Infinity,
        onOutput: () => detach(frame()),
      });
      const job = { fname: 'f', source: 'def f(): return 1', tests: ['assert f()', 'assert f()'] };
      const report = await sandbox.grade({ ...job, onCheck: ({ i }) => i === 0 && detach(frame()) });
      outcomes.push({
        run,
        checkCount: report.checks.length,
        nextCell: await kernels[0].run('x'),
        nextCellWithoutCheckpoints: await kernels[1].run('1'),
        nextRun: await sandbox.run('2'),
      });
    }
    return outcomes;
  });
  expect(outcomes).toMatchObject(
    Array(2).fill({
      run: { status: 'crashed', error: { message: expect.stringContaining('frame was removed') } },
      checkCount: 2,
      nextCell: { value: 1, stateLost: false, rolledBack: false },
      nextCellWithoutCheckpoints: { stateLost: true },
      nextRun: { value: 2 },
    }),
  );
});

test('close at any moment of the boot settles every call, and never with a pass', async ({ app }) => {
  const { outcomes, leakedFrameCount } = await app.evaluate(async () => {
    const initialFrameCount = document.querySelectorAll('pyfence-frame').length;
    const outcomes = new Set();
    for (const ms of [0, 10, 40, 100, 200, 300, 450]) {
      const sandbox = await pyfence.createSandbox({ policy: pyfence.presets.python });
      const endless = 'while True: pass';
      const calls = [
        sandbox
          .grade({ fname: 'f', source: `def f():\n  ${endless}`, tests: ['assert f()'] })
          .then(({ error }) => error),
        sandbox.run(endless),
        sandbox.map(endless, [{}]),
        sandbox
          .kernel()
          .then((kernel) => kernel.run(endless))
          .then(({ status }) => status),
      ].map((call) => call.catch(({ message }) => message));
      await sleep(ms);
      sandbox.close();
      for (const outcome of await Promise.all(calls)) outcomes.add(outcome);
    }
    return {
      outcomes: [...outcomes],
      leakedFrameCount: document.querySelectorAll('pyfence-frame').length - initialFrameCount,
    };
  });
  expect(leakedFrameCount).toBe(0);
  const allowed = ['the sandbox is closed', 'the grading was stopped', 'interrupted'];
  expect(outcomes.filter((outcome) => !allowed.includes(outcome))).toEqual([]);
  expect(outcomes).toContain('the sandbox is closed');
});

test('with timers throttled to one per second, as in a background tab, every result is the same', async ({
  page,
  site,
}) => {
  await page.addInitScript(() => {
    const { setTimeout: realSetTimeout } = window;
    window.setTimeout = (action, ms = 0, ...rest) => realSetTimeout(action, Math.ceil((ms + 1) / 1000) * 1000, ...rest);
  });
  await openPage(page, site);
  const outcome = await page.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const job = {
      fname: 'f',
      source: 'def f(n):\n  while n: pass',
      tests: ['assert f(0) is None', 'assert f(1)'],
      secs: SHORT_TIMEOUT_MS / 1000,
    };
    const results = [];
    for (let i = 0; i < 3; i++) results.push((await sandbox.grade(job)).checks.map(({ status }) => status).join());
    const large = await sandbox.run('list(range(300_000))');
    const killed = await sandbox.run('sum(range(10**12))', { timeoutMs: 50 });
    return { grades: results, largeLength: large.value.length, killedStatus: killed.status };
  });
  expect(outcome).toEqual({ grades: Array(3).fill('pass,timeout'), largeLength: 300_000, killedStatus: 'interrupted' });
});

test('a rejected source never waits for Python', async ({ page, site }) => {
  await page.route('**/snapshot.bin', () => {});
  await openPage(page, site);
  const statuses = await page.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.calculator });
    sandbox.run('1 + 1').catch(() => {});
    return [(await sandbox.run('len([])')).status, (await sandbox.run('1 +')).status];
  });
  expect(statuses).toEqual(['rejected', 'rejected']);
});
