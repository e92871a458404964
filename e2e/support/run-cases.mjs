// Runs sources under many policies in one sandbox, each policy as a profile of its own.
import { presets } from '../../dist/guard.js';
import { expect } from './fixtures.mjs';

export { presets };

/** Returns `run(app, profile, source, options)`, and `expectCases(profile, cases)`, which returns a test's body. */
export function createProfileRunner(policies) {
  const policy = Object.entries(policies)
    .map(([name, rules]) => rules.replace(/^(eval-[a-z-]+)=/gm, `$1:${name}=`))
    .join('\n');
  const run = (app, profile, source, options = {}) =>
    app.evaluate(
      async ([policy, source, options]) => (await getSandbox({ policy })).run(source, options),
      [policy, source, { profile, ...options }],
    );
  const expectCases =
    (profile, cases) =>
    ({ app }) =>
      expectResults((source, options) => run(app, profile, source, options), cases);
  return { run, expectCases };
}

export const runUnguarded = (app, source, options = {}) =>
  app.evaluate(
    async ([source, options]) => (await getSandbox({ policy: pyfence.presets.unguarded })).run(source, options),
    [source, options],
  );

export const ok = (value) => ({ status: 'ok', value });
export const raises = (type) => ({ status: 'error', error: { type } });
export const refused = (rule) => ({ status: 'refused', error: { type: 'RuleEvalPermissionError', rule } });
export const interrupted = (rule) => ({ status: 'interrupted', error: { type: 'EvalInterrupted', rule } });
export const rejected = (text) => ({ status: 'rejected', error: { message: expect.stringContaining(text) } });

/** Each case is `[source, expected, options]`. A failure names the source and the result's text. */
export async function expectResults(run, cases) {
  for (const [source, expected, options] of cases) {
    const result = await run(source, options);
    expect.soft(result, `${source.slice(0, 300)}\n=> ${result.text}`).toMatchObject(expected);
    if ('value' in expected) expect.soft(result.value, source).toEqual(expected.value);
  }
}
