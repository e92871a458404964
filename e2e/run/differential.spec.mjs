// presets.python against the toolchain's native CPython: the same value, output, exception and lines.
import { readFileSync } from 'node:fs';
import { generateFormula, generateProgram } from '../corpus/generate-programs.mjs';
import { getCorpusPath, readHumanEvalPrograms, runCorpusScript } from '../support/corpus.mjs';
import { expect, test } from '../support/fixtures.mjs';

const runInCPython = (sources) => runCorpusScript('cpython_oracle.py', JSON.stringify(sources));

const runGuarded = (app, sources, inKernel = false) =>
  app.evaluate(
    async ([sources, inKernel]) => {
      const sandbox = await getSandbox({ policy: pyfence.presets.python });
      const runner = inKernel ? await sandbox.kernel() : sandbox;
      const results = await Promise.all(sources.map((source) => runner.run(source, { filename: '<eval>' })));
      if (inKernel) runner.close();
      return results.map(({ stdout, repr, error }) => {
        const lines = [
          ...(error?.traceback ?? '')
            .split(/^Traceback/m)
            .at(-1)
            .matchAll(/File "<eval>", line (\d+)/g),
        ];
        return error ? [stdout, error.type, error.message, lines.map(([, line]) => Number(line))] : [stdout, repr];
      });
    },
    [sources, inKernel],
  );

test('the programs of the corpus match CPython', async ({ app }) => {
  const sources = readFileSync(getCorpusPath('programs.py'), 'utf8')
    .split(/^(?=# %%)/m)
    .slice(1);
  const [actual, expected] = [await runGuarded(app, sources), runInCPython(sources)];
  expect(sources.length).toBeGreaterThan(10);
  for (const [i, source] of sources.entries()) expect.soft(actual[i], source.split('\n')[0]).toEqual(expected[i]);
});

test('seeded programs match CPython, including the order of evaluation', async ({ app }) => {
  const sources = Array.from({ length: 500 }, (_, seed) => generateProgram(seed));
  const [actual, expected] = [await runGuarded(app, sources, true), runInCPython(sources)];
  for (const [i, source] of sources.entries()) expect(actual[i], source).toEqual(expected[i]);
  const raisingCount = expected.filter(({ length }) => length > 2).length;
  expect(raisingCount).toBeGreaterThan(50);
  expect(raisingCount).toBeLessThan(400);
});

test('seeded formulas match CPython', async ({ app }) => {
  const sources = Array.from({ length: 2000 }, (_, seed) => generateFormula(seed));
  const [actual, expected] = [await runGuarded(app, sources), runInCPython(sources)];
  // The last digit of a power depends on the C library.
  const truncateDigits = (outcome) => outcome.map((part) => String(part).replace(/(\.\d{10})\d+/g, '$1'));
  for (const [i, source] of sources.entries())
    expect(truncateDigits(actual[i]), source).toEqual(truncateDigits(expected[i]));
});

test('every HumanEval program passes its own tests', async ({ app }) => {
  const sources = readHumanEvalPrograms().map((source) => `${source}\n'passed'`);
  expect((await runGuarded(app, sources)).map((outcome) => outcome.slice(1))).toEqual(Array(82).fill(["'passed'"]));
});
