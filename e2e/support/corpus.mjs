// Access to e2e/corpus and to the HumanEval data set.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { getToolPath, root } from '../../scripts/support/toolchain.ts';
import { readSharedFile } from './fixtures.mjs';

export const getCorpusPath = (name) => join(root, 'e2e/corpus', name);

/** Runs a script of the corpus in the toolchain's native CPython, and parses its stdout as JSON. */
export const runCorpusScript = (name, input) =>
  JSON.parse(
    execFileSync(getToolPath('build', 'python'), ['-W', 'ignore', getCorpusPath(name)], { input, maxBuffer: 1e8 }),
  );

/** Each program is a canonical solution, followed by its tests and the call that runs them. */
export const readHumanEvalPrograms = () =>
  readSharedFile('data/humaneval.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map(
      ({ prompt, canonical_solution, test, entry_point }) =>
        `${prompt}${canonical_solution}\n${test}\ncheck(${entry_point})`,
    );
