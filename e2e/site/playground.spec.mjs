import { expect, expectResponsiveAndAccessible, replaceEditorText, test } from '../support/demo-fixtures.mjs';

let page;
const locate = (selector) => page.locator(selector);

test.beforeEach(async ({ visitPage }) => {
  page = await visitPage('');
  await expect(locate('#run')).toBeEnabled();
});

async function runAndExpect(status) {
  await locate('#code .cm-content').press('Control+Enter');
  await page.waitForFunction(() => document.querySelector('#status').textContent !== 'running…');
  await expect(locate('#status')).toHaveText(status);
}

test("every preset's example runs", async () => {
  const names = await locate('#preset option').allTextContents();
  expect(names).toHaveLength(9);
  for (const name of names) {
    await locate('#preset').selectOption(name);
    await runAndExpect('ok');
    await expect(locate('#value'), name).not.toBeEmpty();
  }
});

test('a violation shows while typing, and one click allows it', async () => {
  await locate('#preset').selectOption('rules');
  await replaceEditorText(locate('#code'), 'len("abc")');
  await expect(locate('#code .cm-lintRange-error')).toHaveText('len');
  await runAndExpect('rejected');
  await expect(locate('#error')).toContainText('add: eval-call=len');
  await page.getByRole('button', { name: 'Add eval-call=len' }).click();
  await runAndExpect('ok');
  await expect(locate('#value')).toHaveText('3');

  await replaceEditorText(locate('#code'), `[${'1,'.repeat(600)}]`);
  await page.getByRole('button', { name: 'Set eval-max-nodes=602' }).click();
  await expect(locate('#verdict')).toContainText('allows');

  // Neither the visitor's code nor the edited rules are lost by selecting another preset.
  await locate('#preset').selectOption('filter');
  await locate('#preset').selectOption('custom');
  await expect(locate('#policy .cm-content')).toHaveText(/eval-call=leneval-max-nodes=602$/);
  await expect(locate('#code .cm-content')).toHaveText(/^\[1,1,/);
});

test('Learn writes the rules that the code needs', async () => {
  await locate('#preset').selectOption('calculator');
  await replaceEditorText(locate('#code'), '[len(word) for word in "a bc".split()]');
  await runAndExpect('rejected');
  await locate('#learn').click();
  await expect(locate('#policy')).toContainText(/<learning_guard_eval>.*eval-call=len/);
  await expect(locate('#verdict')).toContainText('allows');
  await runAndExpect('ok');
  await expect(locate('#value')).toHaveText('[1, 2]');
});

test('errors in the policy and the data are named, and profiles can be chosen', async () => {
  await replaceEditorText(locate('#code'), '1 + 1');
  await replaceEditorText(locate('#policy'), 'eval-timeout=1s\neval-syntax=lop');
  await expect(locate('#policy-problems')).toContainText(/line 2.*closest known token is 'loop'/);
  await runAndExpect('not run');
  await replaceEditorText(locate('#policy'), 'eval-syntax:llm=arith');
  await locate('#profile').selectOption('llm');
  await runAndExpect('ok');
  await locate('#data').fill('[1]');
  await expect(locate('#verdict')).toContainText('not a JSON object');
});

test('output streams, input is live, Stop ends a run, markup is escaped, and the page fits a phone', async () => {
  const markup = '<img src=x><b>bold</b>';
  await locate('#preset').selectOption('python');
  await replaceEditorText(locate('#code'), `import time\nprint(input('Say? '))\ntime.sleep(25)`);
  await locate('#run').click();
  await page.getByLabel('Input: Say?').fill(markup);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('log')).toHaveText(`Say? ${markup}\n${markup}`);
  await locate('#stop').click();
  await expect(locate('#status')).toHaveText('interrupted');
  await replaceEditorText(locate('#code'), `raise ValueError('${markup}')`);
  await runAndExpect('error');
  await expect(locate('#error')).toContainText(`ValueError: ${markup}`);
  await expect(locate('main img, main b')).toHaveCount(0);

  await replaceEditorText(locate('#code'), `x._${'a'.repeat(200)}`);
  await runAndExpect('rejected');
  await expectResponsiveAndAccessible(page);
});
