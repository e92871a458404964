// Runs in the page. How soon a run ends after its timeout or a Stop, and the longest main-thread task during a run.
import { isQuick, isRowSelected } from './settings.mjs';
import { openSide } from './sides.mjs';
import { measureMedian, sleep } from './timing.mjs';

const TIMEOUT_MS = 400;
const MAX_TIMEOUT_LATENCY_MS = 250;
const MAX_STOP_LATENCY_MS = 100;
const MAX_TASK_MS = 100;
const NO_ITERATION_LIMIT = { limits: { maxIterations: 1e15 } };

const ALTERNATING_PRINTS = 'import sys\nwhile 1: print(0); print(1, file=sys.stderr)';
const INTERRUPTIBLE_SOURCES = {
  'a loop': 'while True: pass',
  'a sleep': 'import time\ntime.sleep(99)',
  'an awaited sleep': 'import asyncio\nwhile True: await asyncio.sleep(1)',
  'a flood of prints': 'while 1: print(0)',
  'a loop that catches everything': 'while 1:\n try:\n  while 1: pass\n except BaseException: pass',
};
const ENDLESS_SOURCES = {
  ...INTERRUPTIBLE_SOURCES,
  'a backtracking regex': "import re\nre.match('(a+)+$', 'a' * 40 + 'b')",
  'a loop in C': 'sum(range(10**12))',
};
const FLOODS = {
  prints: 'while 1: print(0)',
  'prints to both streams': ALTERNATING_PRINTS,
  displays: 'while 1: display(0)',
};
const LARGE_VALUES = {
  '30,000 colliding ints': '{i << 64 for i in range(30000)}',
  '2,000 colliding strings': "{'a' * 17000 + str(i): 1 for i in range(2000)}",
  '60 million characters': "'é' * 60_000_000",
};

const createDisplaySource = (method, expression, count = 1) =>
  `class Rich:\n  def ${method}(self): return ${expression}\nfor _ in range(${count}): display(Rich())`;
const LARGE_OUTPUTS = {
  'one line of 1 MB': "print('é' * 499_000)",
  'a display of 60 MB': "display('a' * 60_000_000)",
  '20 tables of 10,000 cells': createDisplaySource(
    '_repr_html_',
    "'<table>' + ('<tr>' + '<td>1.25</td>' * 10) * 1000",
    20,
  ),
  'HTML of 300,000 characters': createDisplaySource('_repr_html_', "'word ' * 60_000"),
  ...Object.fromEntries(
    [4900, 100_000].map((count) => [
      `an SVG of ${count.toLocaleString('en')} circles`,
      createDisplaySource(
        '_repr_svg_',
        `'<svg width="500" height="300">' + ''.join(f'<circle cx="{i % 499}" cy="{i % 293}" r="3"/>' for i in range(${count})) + '</svg>'`,
      ),
    ]),
  ),
  ...Object.fromEntries(
    [1.9, 30].map((megabytes) => [
      `a PNG of ${megabytes} MB`,
      createDisplaySource('_repr_png_', `bytes(${megabytes * 1e6})`),
    ]),
  ),
};

function expectStatus(result, ...statuses) {
  if (!statuses.includes(result.status)) throw new Error(`expected the status ${statuses}, but got: ${result.text}`);
}

async function measureTimeoutLatency(sandbox, source) {
  const startTime = performance.now();
  expectStatus(await sandbox.run(source, { timeoutMs: TIMEOUT_MS, ...NO_ITERATION_LIMIT }), 'interrupted');
  return performance.now() - startTime - TIMEOUT_MS;
}

/** Counts from when the Stop is due, so that a blocked main thread shows. */
async function measureStopLatency(sandbox, source, onOutput) {
  const kernel = await sandbox.kernel();
  await kernel.run('1');
  await sandbox.ready();
  const dueTime = performance.now() + TIMEOUT_MS;
  const result = await kernel.run(source, { signal: AbortSignal.timeout(TIMEOUT_MS), onOutput, ...NO_ITERATION_LIMIT });
  const latencyMs = performance.now() - dueTime;
  kernel.close();
  expectStatus(result, 'interrupted');
  return latencyMs;
}

/** The longest gap between the callbacks of a 4 ms timer, which includes layout and painting. */
async function measureLongestTask(action) {
  let [lastTime, longestMs] = [performance.now(), 0];
  const timer = setInterval(() => {
    const now = performance.now();
    [lastTime, longestMs] = [now, Math.max(longestMs, now - lastTime)];
  }, 4);
  await action();
  // Drawing continues after the result.
  await sleep(400);
  clearInterval(timer);
  return longestMs;
}

function createCases(sandbox, output) {
  const createGroup = (label, sources, maxMs, measure) =>
    Object.entries(sources).map(([name, source]) => ({
      name: `${label}: ${name}`,
      maxMs,
      measure: () => measure(source),
    }));
  const measureFlood = (onOutput) => (source) =>
    measureLongestTask(async () =>
      expectStatus(await sandbox.run(source, { timeoutMs: 1000, onOutput }), 'interrupted'),
    );
  const measureRun =
    (onOutput, ...statuses) =>
    (source) =>
      measureLongestTask(async () => expectStatus(await sandbox.run(source, { onOutput }), ...statuses));
  const measureMap = ([source, count]) => {
    const items = Array.from({ length: count }, (_, n) => ({ n }));
    return measureLongestTask(async () => expectStatus((await sandbox.map(source, items)).at(-1), 'ok'));
  };
  const maps = {
    '200,000 numbers': ['n', 200_000],
    '100 lists of 20,000': ['list(range(20_000))', 100],
    '50 strings of 1 MB': ["'é' * 1_000_000", 50],
  };
  return [
    ...createGroup('timeout latency', ENDLESS_SOURCES, MAX_TIMEOUT_LATENCY_MS, (source) =>
      measureTimeoutLatency(sandbox, source),
    ),
    ...createGroup('Stop latency', INTERRUPTIBLE_SOURCES, MAX_STOP_LATENCY_MS, (source) =>
      measureStopLatency(sandbox, source),
    ),
    ...createGroup(
      'Stop latency, py-output',
      { 'prints to both streams': ALTERNATING_PRINTS },
      MAX_STOP_LATENCY_MS,
      (source) => measureStopLatency(sandbox, source, output.write),
    ),
    ...createGroup(
      'longest task, flood',
      FLOODS,
      MAX_TASK_MS / 2,
      measureFlood(() => {}),
    ),
    // The page refuses a value that it cannot build in steps.
    ...createGroup('longest task, value', LARGE_VALUES, MAX_TASK_MS, measureRun(undefined, 'ok', 'refused')),
    ...createGroup('longest task, map', maps, MAX_TASK_MS, measureMap),
    ...createGroup('longest task, py-output', FLOODS, MAX_TASK_MS, measureFlood(output.write)),
    ...createGroup('longest task, py-output', LARGE_OUTPUTS, MAX_TASK_MS, measureRun(output.write, 'ok')),
  ];
}

/** One build for each page, because a page can define <py-output> only once. */
export async function measureResponsiveness(build) {
  await import(`/${build}/element.js`);
  const output = document.body.appendChild(document.createElement('py-output'));
  const { sandbox, run, close } = await openSide(build, {});
  const rows = [];
  for (const { name, maxMs, measure } of createCases(sandbox, output).filter(({ name }) => isRowSelected(name))) {
    const figure = await measureMedian(isQuick ? 1 : 3, async () => {
      output.clear();
      await run('1');
      await sandbox.ready();
      return measure();
    });
    rows.push({ name, maxMs, [build]: figure });
  }
  close();
  return rows;
}
