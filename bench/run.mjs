// Times pyfence against stock Pyodide, and optionally against another build, side by side.
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { buildWheels } from '../e2e/support/wheels.mjs';
import { getBrowserOptions } from '../scripts/support/browsers.ts';
import { serve } from '../scripts/support/static-server.ts';
import { fail, root, runCommand } from '../scripts/support/toolchain.ts';
import { measureMemory } from './memory.mjs';
import { printReport } from './report.mjs';
import { measureVisits } from './visits.mjs';

const BROWSERS = ['chromium', 'firefox'];
const MEASURES = {
  programs: 'Guarded programs, against the same unguarded',
  heldOut: 'Guarded programs that nothing was tuned on',
  calculator: 'A warm run, against a bare runPython round trip',
  warm: 'Warm runs back to back, against runPython in new globals',
  sources: 'A run by the size of its source, against runPython',
  values: 'Values in and out, against toPy and toJs',
  map: 'map, against eval in a loop with toPy and toJs',
  kernel: 'kernel.run, tools and output, against runPythonAsync',
  guardedEval: '20 calls of guarded_eval, against plain eval',
  checking: 'The guard alone, against ast.parse alone',
  grading: 'grade with the spare ready, against booting stock Pyodide in a new worker',
  memory: 'The most that the browser gains during each call above',
  snapshots: 'Grades with sympy, against stock Pyodide loading it in a new worker; checkpoints',
  responsiveness: 'The latency of a timeout or a Stop, and the longest main-thread task',
  visits: 'From opening a page to the first result',
  overhead: "What the browser itself takes, with none of pyfence's code",
};
const USAGE = `Usage: [PYFENCE_BASELINE=other/dist] npm run bench -- [--skip-build] [--quick] [--rows=REGEX] [browser...] [measure...]
Browsers: ${BROWSERS.join(' ')}
Measures: ${Object.keys(MEASURES).join(' ')}`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { 'skip-build': { type: 'boolean' }, quick: { type: 'boolean' }, rows: { type: 'string' } },
});
const unknownName = positionals.find((name) => !BROWSERS.includes(name) && !Object.hasOwn(MEASURES, name));
if (unknownName) fail(`'${unknownName}' is neither a browser nor a measure.\n${USAGE}`);

const buildDirectories = { current: join(root, 'dist') };
const { PYFENCE_BASELINE: baseline, INIT_CWD: workingDirectory = '.' } = process.env;
if (baseline) {
  buildDirectories.baseline = resolve(workingDirectory, baseline);
  if (!existsSync(join(buildDirectories.baseline, 'index.js'))) fail(`PYFENCE_BASELINE=${baseline} has no index.js.`);
}
const builds = Object.keys(buildDirectories);
// settings.mjs reads these in the page.
const query = new URLSearchParams({ ...options, ...(baseline && { baseline: '' }) });

/** All of `names`, unless the command line has some of them. */
function selectNames(names) {
  const selected = names.filter((name) => positionals.includes(name));
  return selected.length > 0 ? selected : names;
}

async function collectRows(browser, measure) {
  /** Returns the result of `use(page)`, in a new browser profile. */
  async function withPage(use) {
    await using page = await browser.newPage();
    await page.goto(`${site.url}/bench/blank.html?${query}`);
    return await use(page);
  }
  const callInPage = (module, name, argument) =>
    withPage((page) =>
      page.evaluate(
        async ([url, name, argument]) => (await import(url))[name](argument),
        [`/bench/${module}`, name, argument],
      ),
    );
  if (measure === 'visits') return measureVisits(browser, site.url, builds, options);
  if (measure === 'memory') return measureMemory(withPage, builds);
  if (measure !== 'responsiveness') return callInPage('measure.mjs', 'runMeasure', measure);
  let rows = [];
  for (const build of builds) {
    const buildRows = await callInPage('responsiveness.mjs', 'measureResponsiveness', build);
    rows = buildRows.map((row, index) => ({ ...rows[index], ...row }));
  }
  return rows;
}

if (!options['skip-build']) runCommand(process.execPath, ['scripts/build.mjs']);
const playwright = await import('@playwright/test');
using site = await serve({
  ...Object.fromEntries(builds.map((build) => [`/${build}/`, buildDirectories[build]])),
  '/pyodide/': join(root, 'node_modules/pyodide'),
  '/wheels/': buildWheels(),
  '/bench/': join(root, 'bench'),
});
for (const name of selectNames(BROWSERS)) {
  await using browser = await playwright[name].launch(getBrowserOptions()[name]);
  console.log(`\n== ${name} ${browser.version()} on ${cpus().length} cores of ${cpus()[0].model}`);
  for (const measure of selectNames(Object.keys(MEASURES))) {
    console.log(`\n${MEASURES[measure]}`);
    printReport(await collectRows(browser, measure), measure === 'programs' || measure === 'heldOut');
  }
}
