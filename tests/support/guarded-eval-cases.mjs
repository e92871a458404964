// The cases of guarded_eval_cases.py, each with its policy and the source that runs it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const text = readFileSync(new URL('guarded_eval_cases.py', import.meta.url), 'utf8');

export const cases = [...text.matchAll(/^def case_(\w+)\(\):\n {4}(?:"""([^]*?)"""|"(.*)")/gm)].map(
  ([, name, multilinePolicy, singleLinePolicy]) => ({
    name,
    policy: multilinePolicy ?? singleLinePolicy.replaceAll('\\n', '\n'),
    source: `CASE = '${name}'; ${text}`,
  }),
);
assert.equal(cases.length, text.match(/^def case_/gm).length, 'each case must start with its policy');
