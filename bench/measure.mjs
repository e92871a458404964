// Runs in the page. Times entry points on each side, and returns rows.
import { measureOverhead } from './overhead.mjs';
import { createExercise, HELD_OUT, PROGRAMS } from './programs.mjs';
import { callSeries, getRows, SERIES } from './series.mjs';
import { BUILDS, isRowSelected } from './settings.mjs';
import { openSide, startStockWorker } from './sides.mjs';
import { measureSnapshots } from './snapshots.mjs';
import { compareSides, measureAlternately, measureMedian, sleep, timeCalls } from './timing.mjs';

const ALL_SIDES = [...BUILDS, 'stock'];

async function flatMapSequentially(items, measure) {
  const results = [];
  for (const item of items) results.push(await measure(item));
  return results.flat();
}

/** Opens `sides` with `options`, and calls `measure(row, clients)` for each selected row. `clients` is keyed by side. */
async function measureRows(sides, options, rows, measure) {
  const selectedRows = rows.filter(({ name }) => isRowSelected(name));
  if (selectedRows.length === 0) return [];
  const clients = Object.fromEntries(
    await Promise.all(sides.map(async (side) => [side, await openSide(side, options)])),
  );
  await sleep(500);
  const results = await flatMapSequentially(selectedRows, (row) => measure(row, clients));
  for (const client of Object.values(clients)) client.close();
  return results;
}

/** `measure({ series, input, name, size }, clients)` returns the figures of one row. */
const measureSeries = (sides, allSeries, measure) =>
  flatMapSequentially(allSeries, (series) =>
    measureRows(sides, series, getRows(series), async (row, clients) => ({
      ...row,
      ...(await measure({ ...row, series, input: series.createInput(row.size) }, clients)),
    })),
  );

const compareAtSize = ({ series, input, name, size }, clients) =>
  compareSides(
    name,
    ALL_SIDES,
    (side, callIndex) => callSeries(series, side, clients[side], input, callIndex),
    series.getTiming?.(size),
  );

/** Each row's `run(client, callIndex)` is the same on every side. */
const compareRuns = (options, rows) =>
  measureRows(ALL_SIDES, options, rows, ({ name, run, ...timing }, clients) =>
    compareSides(name, ALL_SIDES, (side, callIndex) => run(clients[side], callIndex), timing),
  );

// With `names`, stock Pyodide too runs the source in new globals.
const createSourceRow = (name, source, timing) => ({ name, run: ({ run }) => run(source, { names: {} }), ...timing });

const measurePrograms = (sources) =>
  compareRuns(
    {},
    Object.entries(sources).map(([name, source]) => createSourceRow(name, source)),
  );

function measureCalculator() {
  const timing = { repeatCount: 500, roundCount: 11, minSpeedup: 0.8 };
  return compareRuns({ preset: 'calculator' }, [
    { name: 'a new expression each time', run: ({ run }, i) => run(`(3 + ${i}) * 2`), ...timing },
    { name: 'one formula, new values', run: ({ run }, n) => run('(3 + n) * 2', { names: { n } }), ...timing },
  ]);
}

const measureWarmRuns = () =>
  compareRuns({}, [
    createSourceRow('no import', 'sum(x * x for x in range(10))', { repeatCount: 300, roundCount: 11, maxExtraMs: 0 }),
    createSourceRow('import json', 'import json\njson.dumps([1, 2])', { repeatCount: 30, maxExtraMs: 5 }),
    createSourceRow('a class', 'class A:\n    def f(self): return 1\nA().f()', { repeatCount: 30 }),
  ]);

/** Python times `ast.parse` itself, so that stock Pyodide pays for no message. */
const measureChecking = () =>
  measureSeries(ALL_SIDES, SERIES.checking, async ({ series, input: source, size }, clients) => {
    const repeatCount = Math.min(600, Math.ceil(500_000 / size));
    const timeParse = `import ast, time\nstart = time.perf_counter()\nfor _ in range(${repeatCount}): ast.parse(source)\n(time.perf_counter() - start) * 1000`;
    return {
      stock: (await measureMedian(5, () => clients.stock.run(timeParse, { names: { source } }))) / repeatCount,
      ...(await measureAlternately(BUILDS, 9, (build) =>
        timeCalls(() => series.callPyfence(clients[build], source), repeatCount),
      )),
      minSpeedup: series.label.endsWith('rewrite') && size > 100 ? 5 : undefined,
    };
  });

const measureStockBoot = () =>
  measureMedian(3, async () => {
    const worker = startStockWorker();
    const elapsedMs = await timeCalls(() => worker.run('1'));
    worker.close();
    return elapsedMs;
  });

const measureGradeWithSpare = async ({ series, input, size: testCount }, clients) => ({
  minSpeedup: testCount === 5 ? 100 : undefined,
  ...(await measureAlternately(BUILDS, testCount > 50 ? 5 : 11, async (build) => {
    await Promise.all(Object.values(clients).map(({ sandbox }) => sandbox.ready()));
    // Submissions are not back to back in practice, and the browser is still freeing the terminated worker.
    await sleep(200);
    return timeCalls(() => series.callPyfence(clients[build], input));
  })),
});

const measureConsecutiveGrades = () =>
  measureRows(BUILDS, {}, [{ name: 'assert tests, back to back: 5' }], ({ name }, clients) =>
    compareSides(name, BUILDS, (build) => SERIES.grading[0].callPyfence(clients[build], createExercise('assert', 5)), {
      roundCount: 1,
      repeatCount: 40,
      minSpeedup: 15,
    }),
  );

/** The boot is timed again for each kind, as the machine's speed drifts. */
const measureGrading = () =>
  flatMapSequentially(
    [
      ...SERIES.grading.map((series) => () => measureSeries(BUILDS, [series], measureGradeWithSpare)),
      measureConsecutiveGrades,
    ],
    async (measure) => {
      const rows = await measure();
      const stock = rows.length > 0 ? await measureStockBoot() : undefined;
      return rows.map((row) => ({ ...row, stock }));
    },
  );

const CUSTOM_MEASURES = {
  programs: () => measurePrograms(PROGRAMS),
  heldOut: () => measurePrograms(HELD_OUT),
  calculator: measureCalculator,
  warm: measureWarmRuns,
  checking: measureChecking,
  grading: measureGrading,
  snapshots: measureSnapshots,
  overhead: measureOverhead,
};

export const runMeasure = (name) => CUSTOM_MEASURES[name]?.() ?? measureSeries(ALL_SIDES, SERIES[name], compareAtSize);
