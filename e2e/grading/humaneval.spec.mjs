// OpenAI's HumanEval programs, graded here and compared with the toolchain's native CPython.
import { runCorpusScript } from '../support/corpus.mjs';
import { expect, readSharedFile, test } from '../support/fixtures.mjs';

let cases;
const getCases = () => (cases ??= runCorpusScript('humaneval.py', readSharedFile('data/humaneval.jsonl')));

test('every solution passes its whole test as a cell', async ({ grade }) => {
  expect(getCases()).toHaveLength(82);
  for (const { task_id, source, test: cell } of getCases()) {
    const report = await grade({
      kind: 'cell',
      fname: 'candidate',
      source,
      tests: [`${cell}\ncheck(candidate)`],
    });
    expect(report, task_id).toMatchObject({ passed: true });
  }
});

test("every solution passes its safe asserts in isolation, and a mutant gets CPython's verdicts", async ({
  app,
  grade,
}) => {
  const counts = { asserts: 0, mutants: 0 };
  for (const { task_id, source, tests: allTests, mutant, verdicts } of getCases()) {
    const isSafe = await app.evaluate(async (texts) => {
      const guard = await pyfenceGuard.loadGuard();
      return texts.map((text) => guard.safeTest(text, 'candidate'));
    }, allTests);
    const job = { fname: 'candidate', tests: allTests.filter((_, i) => isSafe[i]) };
    if (job.tests.length === 0) continue;
    counts.asserts += job.tests.length;
    expect(await grade({ ...job, source }), task_id).toMatchObject({ passed: true });
    if (!mutant) continue;
    counts.mutants++;
    const { checks } = await grade({ ...job, source: mutant });
    const errorTypes = checks.map(({ status, error }) => (status === 'pass' ? '' : error.split(':')[0]));
    expect(errorTypes, mutant).toEqual(verdicts.filter((_, i) => isSafe[i]));
  }
  expect(counts.asserts).toBeGreaterThan(500);
  expect(counts.mutants).toBeGreaterThan(70);
});
