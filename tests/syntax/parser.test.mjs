// The parser and the printer, as built for shipping, against the `ast` module of the Pyodide that runs their output.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { loadPyodide } from 'pyodide';
import { buildPreset } from '../../scripts/support/toolchain.ts';
import { loadProbe } from './probe.mjs';

const TEST_SUITE = '/usr/lib/python3.11/test';
const MUTATION_COUNT = Number(process.env.PYFENCE_MUTATIONS ?? 30_000);

buildPreset('wasm', ['syntax_probe']);
const probe = await loadProbe();
const pyodide = await loadPyodide();
const mount = (directory, mountPoint) => pyodide.mountNodeFS(mountPoint, directory);
mount(fileURLToPath(new URL('.', import.meta.url)), '/oracle');
pyodide.FS.writeFile(
  '/stdlib.zip',
  readFileSync(new URL('../../node_modules/pyodide/python_stdlib.zip', import.meta.url)),
);
pyodide.globals.set('inspect', probe.inspect);
pyodide.runPython(`
import json, pathlib, sys, zipfile
sys.dont_write_bytecode = True
sys.path.append('/oracle')
from cases import CASES
from ast_oracle import AstOracle, decode, extract_short_statements
archive = zipfile.ZipFile('/stdlib.zip')
STDLIB = [decode(archive.read(name)) for name in archive.namelist() if name.endswith('.py')]
`);

/** Runs Python that gives sources to `oracle`, and fails on any disagreement other than an error's line. */
function compareWithAst(context, code) {
  const report = JSON.parse(pyodide.runPython(`oracle = AstOracle(inspect)\n${code}\njson.dumps(oracle.report())`));
  context.diagnostic(`${JSON.stringify(report.counts)}, ${report.lineMismatches.length} errors on another line`);
  assert.deepEqual(report.mismatches.slice(0, 20), []);
  return report;
}

test('agrees with ast on corner cases, as statements and as expressions', (context) => {
  const { counts, lineMismatches } = compareWithAst(
    context,
    `for case in CASES: oracle.check(case); oracle.check(case, 'eval')`,
  );
  assert.ok(counts.valid > 500 && counts.invalid > 250);
  assert.deepEqual(lineMismatches, []);
});

test('agrees with ast on every character that a name can hold, and on its neighbours', (context) => {
  const { counts } = compareWithAst(context, 'oracle.check_names()');
  assert.ok(counts.valid > 100 && counts.invalid > 1000);
  assert.equal(counts['deliberately rejected'], undefined);
});

test("agrees with ast on Pyodide's standard library", (context) => {
  const { counts } = compareWithAst(context, 'for source in STDLIB: oracle.check(source)');
  assert.ok(counts.valid > 500);
});

const skip = !existsSync(`${TEST_SUITE}/test_grammar.py`) && "Debian's libpython3.11-testsuite is not installed";
test("agrees with ast on CPython's test suite", { skip }, (context) => {
  mount(TEST_SUITE, '/suite');
  const { counts, lineMismatches } = compareWithAst(
    context,
    `for path in sorted(pathlib.Path('/suite').rglob('*.py')): oracle.check(decode(path.read_bytes()) or '')`,
  );
  assert.ok(counts.valid > 700);
  assert.deepEqual(lineMismatches, []);
});

for (const [name, samples] of [
  ['library code', '[each for source in STDLIB[::12] for each in extract_short_statements(source)]'],
  ['the corner cases', '[case for case in CASES if 0 < len(case) < 500]'],
]) {
  test(`agrees with ast on mutations of ${name}`, (context) => {
    const { counts, lineMismatches } = compareWithAst(
      context,
      `oracle.check_mutations(${samples}, 314, ${MUTATION_COUNT})`,
    );
    assert.ok(counts.valid > MUTATION_COUNT / 10 && counts.invalid > MUTATION_COUNT / 2);
    assert.ok(lineMismatches.length < counts.invalid * 0.005, lineMismatches.slice(0, 20).join('\n'));
  });
}

// A browser's worker has about 500 KB of stack. Node keeps 192 KB of this figure for itself.
const STACK_MB = 0.5;

// What to repeat before and after a name, and how often that is still within the limits.
const CHAINS = [
  ['-', '', 997],
  ['not ', '', 997],
  ['a**', '', 997],
  ['a+', '', 997],
  ['', '.a', 997],
  ['', '()', 997],
  ['', '[a]', 997],
  ['a if a else ', '', 997],
  ['lambda:', '', 997],
  ['lambda a=', ':a', 498],
  ['(', ')', 200],
  ['a(a=----', ')', 166],
  ['[a for a in ---', ']', 199],
  ['{a:(a or a and a<', ')}', 100],
  ["f'{----", "}'", 149],
  ['(yield a,lambda a=', ':a)', 200],
];

test('the deepest sources fit a small stack, and deeper ones are rejected', async () => {
  const createChain = (before, after, count) => `${before.repeat(count)}a${after.repeat(count)}`;
  const createElifChain = (count) => `if a:a\n${'elif a:a\n'.repeat(count)}`;
  const deepest = [...CHAINS.map((parts) => createChain(...parts)), createElifChain(996)];
  const tooDeep = [
    ...CHAINS.map(([before, after]) => createChain(before, after, Math.floor(2 ** 20 / (before + after).length))),
    createElifChain(100_000),
  ];
  const worker = new Worker(new URL('accepts-worker.mjs', import.meta.url), {
    workerData: [deepest, tooDeep],
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  const [verdicts] = await once(worker, 'message');
  assert.deepEqual(verdicts, [deepest.map(() => true), tooDeep.map(() => false)]);
});
