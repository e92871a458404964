// Prints rows, and checks their targets. A missed target makes the command fail.
//
// A row has a `name`, a `unit` (default 'ms') and a figure for each side: `current`, `stock` and `baseline`. Its targets
// are `minSpeedup` over stock Pyodide, `maxExtraMs` over the baseline build, `maxMs` and `maxMb`.
const MAX_MEAN_SLOWDOWN = 1.15;
const MAX_SLOWDOWN = 1.5;
// For ten times the input. The excess is for noise and the processor's caches; a quadratic step would give 100.
const MAX_GROWTH = 15;
// The variation that the browser's compiler and garbage collector cause. A smaller figure is rounded up to this.
const NOISE_FLOOR = { ms: 0, MB: 5 };
// Two copies of one build differ by about this factor.
const BASELINE_TOLERANCE = 1.1;

function checkTarget(isMet, target) {
  if (!isMet) process.exitCode = 1;
  return `  (${target}: ${isMet ? 'met' : 'MISSED'})`;
}

const formatFigure = (value, unit = 'ms') =>
  `${value.toFixed(value < 1 ? 3 : value < 10 ? 2 : value < 100 ? 1 : 0).padStart(8)} ${unit}`;

function formatStock({ current, stock, minSpeedup, unit = 'ms' }, showsSlowdown) {
  if (stock === undefined) return '';
  const figure = ` | stock${formatFigure(stock, unit)}`;
  if (stock < NOISE_FLOOR[unit]) return figure;
  const speedup = stock / current;
  const ratio = showsSlowdown || unit !== 'ms' ? `${(1 / speedup).toFixed(2)}x` : `${speedup.toFixed(1)}x as fast`;
  return `${figure}  ${ratio}${minSpeedup ? checkTarget(speedup >= minSpeedup, `at least ${minSpeedup}x`) : ''}`;
}

function formatBaseline({ current, baseline, maxExtraMs, unit }) {
  if (baseline === undefined) return '';
  const figure = ` | baseline${formatFigure(baseline, unit)}  now ${(current / baseline).toFixed(2)}x`;
  if (maxExtraMs === undefined) return figure;
  const isMet = current <= Math.max(baseline * BASELINE_TOLERANCE, baseline + maxExtraMs);
  return figure + checkTarget(isMet, maxExtraMs > 0 ? `at most ${maxExtraMs} ms more` : 'no slower');
}

function printGrowth(smaller, larger) {
  const { label, size, unit = 'ms' } = larger;
  if (size !== smaller.size * 10) throw new Error(`the last two sizes of '${label}' must differ by a factor of ten`);
  // Not the median: for seconds at a time, a virtual machine can take several times as long to allocate memory.
  const getFigure = ({ current, fastest = current }) => Math.max(fastest, NOISE_FLOOR[unit]);
  const growth = getFigure(larger) / getFigure(smaller);
  const target = checkTarget(growth <= MAX_GROWTH, `at most ${MAX_GROWTH}x`);
  console.log(`    10x the input: ${growth.toFixed(1)}x the ${unit === 'ms' ? 'time' : 'memory'}${target}`);
}

function printSlowdowns(rows) {
  const getSlowdowns = (side) => rows.map((row) => row.current / row[side]);
  const getGeometricMean = (values) =>
    Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
  for (const [name, slowdown, maxSlowdown] of [
    ['geometric mean', getGeometricMean(getSlowdowns('stock')), MAX_MEAN_SLOWDOWN],
    ['worst', Math.max(...getSlowdowns('stock')), MAX_SLOWDOWN],
  ]) {
    const target = checkTarget(slowdown <= maxSlowdown, `at most ${maxSlowdown}x`);
    console.log(`  ${name}: ${slowdown.toFixed(2)}x the time${target}`);
  }
  if (rows[0].baseline === undefined) return;
  console.log(`  geometric mean: ${getGeometricMean(getSlowdowns('baseline')).toFixed(2)}x the baseline's time`);
}

/** With `showsSlowdown`, the rows are programs and the ratio to stock Pyodide is the guard's cost. */
export function printReport(rows, showsSlowdown) {
  const nameWidth = Math.max(...rows.map(({ name }) => name.length));
  for (const [index, row] of rows.entries()) {
    const { name, current, unit = 'ms', maxMs, maxMb } = row;
    const maximum = maxMs ?? maxMb;
    const target = maximum ? checkTarget(current <= maximum, `at most ${maximum} ${unit}`) : '';
    const comparisons = formatStock(row, showsSlowdown) + formatBaseline(row);
    console.log(`  ${name.padEnd(nameWidth)}${formatFigure(current, unit)}${target}${comparisons}`);
    const previous = rows[index - 1];
    if (row.previousSize && previous?.label === row.label && previous.size === row.previousSize)
      printGrowth(previous, row);
  }
  if (showsSlowdown && rows.length > 0) printSlowdowns(rows);
}
