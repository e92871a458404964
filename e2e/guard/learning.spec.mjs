// Learning mode: the rules that it writes are sufficient and minimal.
import { readHumanEvalPrograms } from '../support/corpus.mjs';
import { expect, test } from '../support/fixtures.mjs';

/** Runs each `[source, options]` while learning. Returns the statuses, and the rule text without its date. */
const runWithLearning = (app, policy, runs, sandboxOptions = {}) =>
  app.evaluate(
    async ([policy, runs, sandboxOptions]) => {
      const sandbox = await pyfence.createSandbox({ policy, learn: true, ...sandboxOptions });
      const results = await Promise.all(runs.map((run) => sandbox.run(...[run].flat())));
      const text = sandbox.learned().replace(/\(\d{4}\/\d\d\/\d\d at \d\d:\d\d\)/g, '(DATE)');
      sandbox.close();
      return { statuses: results.map(({ status }) => status).join(' '), text };
    },
    [policy, runs, sandboxOptions],
  );
const formatLearnedBlock = (...lines) =>
  ['# <learning_guard_eval>', '# Add rules (DATE)', ...lines, '# </learning_guard_eval>', ''].join('\n');
const OBSERVED_COMMENT = '  # ⚠ runtime-observed';

test('violations are recorded and the code runs; a group needs all of its nodes', async ({ app }) => {
  expect(await runWithLearning(app, '', ['-1 + len("a b".split())', '1 < 2', '(lambda x: x)(1).__class__'])).toEqual({
    statuses: 'ok ok ok',
    text: formatLearnedBlock(
      'eval-syntax=arith, Lambda, Compare',
      'eval-call=len',
      `eval-attribute=split${OBSERVED_COMMENT}`,
      'eval-magic=__class__',
    ),
  });
  expect((await runWithLearning(app, '', ['[1]'])).text).toBe(formatLearnedBlock('eval-syntax='));
});

test('rules that only a run reveals are learned, and implied rules are omitted', async ({ app }) => {
  const sources = [
    'ValueError',
    'try: getattr(len, "__na" "me__")\nexcept KeyError: pass',
    'eval("abs(1)")',
    'class A:\n  def __init__(self): self.items = []\nA().items.append(1)',
  ];
  expect((await runWithLearning(app, '', sources)).text).toBe(
    formatLearnedBlock(
      'eval-syntax=FunctionDef, class, Assign, Try',
      'eval-call=abs, eval, getattr, len',
      `eval-attribute=append${OBSERVED_COMMENT}`,
      `eval-magic=__name__${OBSERVED_COMMENT}`,
      'eval-objects=own',
    ),
  );
});

test('a learned `format` rule has a comment that recommends f-strings', async ({ app }) => {
  const { text } = await runWithLearning(app, '', ['"{0.real}".format(1)']);
  expect(text).toMatch(/# Prefer an f-string.*\n#.*\neval-attribute=format, real /);
});

test('budgets and denials still apply, and no pattern or group is ever learned from a name', async ({ app }) => {
  const sources = [
    'sorted([])',
    '(x for x in []).gi_frame',
    'while True: pass',
    'getattr(1, "re*")',
    'getattr(1, "public")',
  ];
  const { statuses, text } = await runWithLearning(app, 'eval-call=DENY:sorted\n', sources);
  expect(statuses).toBe('rejected rejected interrupted refused refused');
  expect(text).toBe(`eval-call=DENY:sorted\n${formatLearnedBlock('eval-syntax=While', 'eval-call=getattr')}`);
});

test('each profile learns separately, into the existing block', async ({ app }) => {
  const before = `eval-timeout:llm=2s\r\n${formatLearnedBlock('eval-call=len').replaceAll('\n', '\r\n')}# The end`;
  const { text } = await runWithLearning(app, before, ['len([abs(1)])', ['len([])', { profile: 'llm' }]]);
  const added = '# Add rules (DATE)\r\neval-call=abs\r\neval-call:llm=len\r\n';
  expect(text).toBe(before.replace('# </', `${added}# </`));
  expect((await runWithLearning(app, text, ['abs(1)'])).text).toBe(text);
});

test("a call site's own namespace gets a comment instead of eval-call", async ({ app }) => {
  const { text } = await runWithLearning(app, '', [], { setup: '\nassert eval("len(f(1) * [0])", {"f": abs}) == 1' });
  expect(text).toBe(
    formatLearnedBlock(
      'eval-syntax=BinOp',
      '# eval-call not emitted: the namespace came from the call site',
      '#   (<setup>:2). Set eval-namespace=closed to declare it here.',
    ),
  );
});

test('for each HumanEval program, the learned rules are sufficient and each is necessary', async ({ app }) => {
  const programs = readHumanEvalPrograms();
  const { failures, ruleCount } = await app.evaluate(async (programs) => {
    const limits = { timeout: 30, maxIterations: 1e8, maxCallDepth: 1000, maxDepth: 100, maxNodes: 1e5 };
    const names = programs.map((_, i) => `p${i}`);
    const learningSandbox = await pyfence.createSandbox({
      policy: names.map((name) => `eval-syntax:${name}=`).join('\n'),
      learn: true,
      limits,
    });
    const failures = [];
    for (const [i, source] of programs.entries()) {
      const { status, text } = await learningSandbox.run(source, { profile: names[i] });
      if (status !== 'ok') failures.push(`${i} while learning: ${text}`);
    }
    const rules = [...learningSandbox.learned().matchAll(/^([a-z-]+):p(\d+)=([^#\n]+)/gm)].flatMap(
      ([, key, i, values]) => values.split(',').map((value) => ({ key, i: Number(i), value: value.trim() })),
    );
    learningSandbox.close();
    for (let batchStart = 0; batchStart < programs.length; batchStart += 41) {
      const trials = programs.slice(batchStart, batchStart + 41).flatMap((source, offset) => {
        const programRules = rules.filter(({ i }) => i === batchStart + offset);
        return [undefined, ...programRules].map((dropped) => ({
          source,
          dropped,
          kept: programRules.filter((rule) => rule !== dropped),
        }));
      });
      const lines = trials.flatMap(({ kept }, n) => [
        `eval-call:t${n}=`,
        ...kept.map(({ key, value }) => `${key}:t${n}=${value}`),
      ]);
      const sandbox = await pyfence.createSandbox({ policy: lines.join('\n'), limits });
      for (const [n, { source, dropped }] of trials.entries()) {
        const { status, text } = await sandbox.run(source, { profile: `t${n}` });
        if (dropped ? !['rejected', 'refused'].includes(status) : status !== 'ok')
          failures.push(`${JSON.stringify(dropped)}: ${text}`);
      }
      sandbox.close();
    }
    return { failures, ruleCount: rules.length };
  }, programs);
  expect(failures).toEqual([]);
  expect(programs).toHaveLength(82);
  expect(ruleCount).toBeGreaterThan(700);
});
