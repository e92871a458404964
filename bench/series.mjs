// Runs in the page. Each series is one entry point and its stock equivalent, at sizes that end with a step of ten times.
//
// `callPyfence` and `callStock` get a client from `openSide`, `createInput(size)` and the index of the call.
// `getTiming(size)` returns options for `compareSides`.
import { createExercise, HELD_OUT } from './programs.mjs';
import { isQuick } from './settings.mjs';
import { getValue } from './sides.mjs';

const createTable = (length) => Array.from({ length }, (_, id) => ({ id, region: `r${id % 12}`, amount: id / 8 }));
const createFunctions = (length) =>
  `${Array.from({ length }, (_, i) => `def f${i}(a, b):\n    return [x * a for x in b if x > ${i}]\n`).join('')}1`;
const scaleTiming = (largestSize) => (size) => ({
  repeatCount: size < largestSize / 100 ? 50 : 1,
  roundCount: size < largestSize ? 7 : 5,
});

const createGuardSeries = (call) => ({
  label: `bytes to policy.${call}`,
  sizes: [26, 3100, 31_000, 310_000],
  createInput(bytes) {
    const programs = Object.values(HELD_OUT).join('\n');
    return `${programs}\n`.repeat(Math.round(bytes / programs.length)) || 'total = price * (1 + rate)';
  },
  callPyfence: ({ sandbox }, source) =>
    sandbox.policy[call](source, { limits: source.length > 1e5 ? { maxNodes: 1e6 } : {} }),
  callStock: ({ run }, source) => run('import ast\nlen(ast.parse(source).body)', { names: { source } }),
});

const createEchoSeries = (label, sizes, createInput, getTiming = scaleTiming(sizes.at(-1))) => ({
  label,
  sizes,
  createInput,
  callPyfence: ({ run }, data) => run('data', { names: { data } }),
  callStock: ({ run }, data) => run('data', { names: { data } }),
  getTiming,
});

const createCellSeries = (label, sizes, createInput, getTiming, adaptForStock = (source) => source) => ({
  label,
  sizes,
  createInput,
  prelude: 'from pyodide.ffi import run_sync',
  callPyfence: ({ runCell }, source) => runCell(source),
  callStock: ({ run }, source) => run(adaptForStock(source), { isAsync: true }),
  getTiming,
});

const createToolSeries = (label, call) =>
  createCellSeries(
    label,
    [10, 100, 1000, 10_000],
    (count) => `total = 0\nfor i in range(${count}): total += ${call}\ntotal`,
    (count) => ({ roundCount: count > 1000 ? 3 : 7 }),
    (source) => source.replace(/\btool\(i\)/, 'run_sync(async_tool(i))'),
  );

const FILTER = "row['amount'] >= 18 and row['region'] in ('r1', 'r2')";

/** Each item runs `imports`, then evaluates `expression`. */
function createMapSeries(label, preset, imports, expression, sizes) {
  const evaluate = `${imports && 'exec(first, item) or '}eval(last, item)`;
  const stockSource = `first, last = compile(imports, 'f', 'exec'), compile(expression, 'f', 'eval')\n[${evaluate} for item in items]`;
  return {
    label,
    preset,
    sizes,
    createInput: (length) => createTable(length).map((row) => ({ row })),
    callPyfence: async ({ sandbox }, items) => (await sandbox.map(imports + expression, items)).map(getValue),
    callStock: ({ run }, items) => run(stockSource, { names: { imports, expression, items } }),
    getTiming: (rowCount) => ({
      repeatCount: rowCount > 100 ? 1 : 50,
      roundCount: rowCount < 1e6 ? 7 : 3,
      minSpeedup: rowCount === 100_000 && !imports ? 2 : undefined,
      maxExtraMs: rowCount === 100_000 ? 0 : undefined,
    }),
  };
}

const EVALUATION_COUNT = 20;

/** `suffix` is Python for the text after the source in each of the evaluations. */
const createEvalSeries = (label, suffix) => {
  const repeat = (call) =>
    `def repeat(source, round):\n    return [${call.replace('source', `source + ${suffix}`)} for x in range(${EVALUATION_COUNT})][-1]`;
  return {
    label,
    sizes: [1, 20, 200, 2000],
    createInput: (terms) => JSON.stringify(`[${Array(terms).fill('(x + 3) * 2 if x > 5 else abs(-x)')}][0]`),
    setup: `from pyfence import guarded_eval\n${repeat("guarded_eval(source, names={'x': x})")}`,
    prelude: repeat("eval(source, {'x': x})"),
    callPyfence: ({ run }, source, round) => run(`repeat(${source}, ${round})`, { objects: ['repeat'] }),
    callStock: ({ run }, source, round) => run(`repeat(${source}, ${round})`),
    getTiming: scaleTiming(2000),
  };
};

const createGradeSeries = (kind) => ({
  label: `${kind} tests`,
  sizes: [1, 5, 50, 500],
  createInput: (tests) => ({ ...createExercise(kind, tests), total: 60 }),
  async callPyfence({ sandbox }, options) {
    const report = await sandbox.grade(options);
    if (!report.passed) throw new Error(JSON.stringify(report));
  },
});

/** By measure. */
export const SERIES = {
  checking: [createGuardSeries('check'), createGuardSeries('rewrite')],
  sources: [
    {
      label: 'functions in a run',
      sizes: [2, 20, 200, 2000],
      createInput: createFunctions,
      // A comment that differs each time, or the run would reuse its cached code.
      callPyfence: ({ run }, source, round) => run(`${source} # ${round}`),
      callStock: ({ run }, source, round) => run(`${source} # ${round}`, { names: {} }),
      getTiming: scaleTiming(2000),
    },
  ],
  values: [
    createEchoSeries('rows', [100, 22_000, 220_000], createTable, (rows) => ({
      ...scaleTiming(220_000)(rows),
      minSpeedup: rows === 220_000 ? 2 : undefined,
    })),
    createEchoSeries('characters in a string', [1000, 1e6, 1e7], (length) => 'abcdefghi '.repeat(length / 10)),
    createEchoSeries('numbers', [100, 1e5, 1e6], (length) => Array.from({ length }, (_, i) => i / 4)),
  ],
  map: [
    createMapSeries('rows through map', 'filter', '', FILTER, [100, 10_000, 100_000, 1e6]),
    createMapSeries(
      'rows through map, import math',
      'python',
      'import math\n',
      "math.sqrt(row['amount']) > 4",
      [100, 10_000, 100_000],
    ),
  ],
  kernel: [
    createCellSeries(
      'functions in a cell',
      [0, 20, 200, 2000],
      (count) => (count ? createFunctions(count) : 'x = 1\nx + 1'),
      (count) => ({
        repeatCount: count ? Math.min(5, 2000 / count) : 200,
      }),
    ),
    createToolSeries('plain tool calls', 'tool(i)'),
    createToolSeries('awaited tool calls', 'await async_tool(i)'),
    createCellSeries('streamed lines', [100, 5000, 50_000], (count) => `for i in range(${count}): print(i)\n1`),
  ],
  guardedEval: [
    createEvalSeries('terms, a new source each time', "f' # {round} {x}'"),
    createEvalSeries('terms, one source for all', "f' # {round}'"),
  ],
  grading: ['assert', 'cell', 'unittest', 'io'].map(createGradeSeries),
};

export const callSeries = (series, side, ...args) => series[side === 'stock' ? 'callStock' : 'callPyfence'](...args);

/** The last row has `previousSize`, against which its growth is reported. A quick run omits the fourth size. */
export const getRows = ({ label, sizes }) =>
  sizes.slice(0, isQuick ? 3 : undefined).map((size) => ({
    name: `${label}: ${size.toLocaleString('en')}`,
    label,
    size,
    previousSize: size === sizes.at(-1) ? sizes.at(-2) : undefined,
  }));
