// <py-exercise> as a learner uses it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findAccessibilityViolations } from '../support/accessibility.mjs';
import {
  createExerciseHtml,
  createPageHtml,
  createScriptHtml,
  expect,
  getButton,
  getSource,
  getStatus,
  performAction,
  setSource,
  test,
  waitForExercises,
} from '../support/element-fixtures.mjs';
import { MOUNTS } from '../support/fixtures.mjs';

const STUB = 'def double(x):\n    return x\n';
const DOUBLE = createExerciseHtml(
  'id="double"',
  '<p>Double it.</p>',
  STUB,
  'assert double(0) == 0\n# Doubles two\nassert double(2) == 4\n#| hidden\nassert double(21) == 42',
);

test('Check shows each test with its actual value, and dispatches py-check', async ({ showExercise, lesson }) => {
  const element = await showExercise(DOUBLE);
  await lesson.evaluate(() => document.addEventListener('py-check', ({ detail }) => (window.lastCheck = detail)));
  await getButton(element, 'Check').click();
  await expect(getStatus(element)).toHaveText('1 of 3 tests passed.');
  await expect(element.getByRole('listitem')).toHaveText([
    '✓double(0) == 0Got0',
    '✗Doubles twoTestdouble(2) == 4Expected4Got2',
    '✗Test 3 hiddenGot21',
  ]);
  const solution = 'def double(x):\n    return 2 * x\n';
  expect(await performAction(element, 'check', solution)).toBe('All 3 tests passed.');
  expect(await lesson.evaluate(() => window.lastCheck)).toMatchObject({ passed: true, source: solution });
  await expect(element).toHaveAttribute('passed');
  await setSource(element, 'def double(x):\n    y = 1\n    return x / 0\n');
  await expect(element).not.toHaveAttribute('passed');
  await performAction(element, 'check');
  await getButton(element, 'Line 3').first().click();
  await lesson.keyboard.type(' # here');
  expect(await getSource(element)).toContain('x / 0 # here');
  expect(await lesson.evaluate(() => window.cspViolations)).toEqual([]);
});

test("Run shows output and the learner's own traceback, all as text", async ({ showExercise }) => {
  const element = await showExercise(
    createExerciseHtml('', 'print("<b>hi</b>")\ndef f():\n    raise ValueError("<img src=x>")\nf()'),
  );
  await expect(getButton(element, 'Check')).toBeHidden();
  expect(await performAction(element, 'run')).toBe('Ended with ValueError.');
  const log = await element.getByRole('log').innerText();
  expect(log).toMatch(
    /^<b>hi<\/b>\nTraceback \(most recent call last\):\n {2}File "main.py", line 4, in <module>\n {4}f\(\)/,
  );
  expect(log).toContain('ValueError: <img src=x>');
  await expect(element.locator('py-output').locator('b, img')).toHaveCount(0);
  expect(await performAction(element, 'run', 'import sys\nprint(__name__)\nsys.exit()')).toBe('Finished.');
  await expect(element.getByRole('log')).toHaveText('__main__');
  expect(await performAction(element, 'run', 'x = (')).toBe('Ended with SyntaxError.');
  await expect(element.locator('.cm-lintRange-error, .cm-lintPoint-error')).toHaveCount(1);
});

test('Stop ends a flood of output, of which only the end is kept', async ({ showExercise }) => {
  const element = await showExercise(createExerciseHtml('', 'while True: print("spam")'));
  await getButton(element, 'Run').click();
  await expect(element.getByRole('log')).toContainText('Earlier output is not shown');
  await getButton(element, 'Stop').click();
  await expect(getStatus(element)).toHaveText('Stopped.');
  expect((await element.getByRole('log').textContent()).length).toBeLessThan(21_000);
  expect(await performAction(element, 'run', 'print(1)')).toBe('Finished.');
});

test('Run and Check have the same files, rules and refusals', async ({ showExercise }) => {
  const files = [
    createScriptHtml('RATE = 3', 'data-file="helper.py"'),
    createScriptHtml('4', 'data-file="data/n.txt"'),
  ];
  const element = await showExercise(createExerciseHtml('fname="f"', '', 'assert f() == 12', ...files));
  const runAndCheck = async (body) => ({
    run: await performAction(element, 'run', `${body}\nf()`),
    check: await performAction(element, 'check').then(() => element.getByRole('listitem').first().textContent()),
  });
  const silentPass = { run: 'Finished, and printed nothing.', check: '✓f() == 12Got12' };
  const createFailure = (type) => ({ run: `Ended with ${type}.`, check: expect.stringContaining(type) });
  expect(await runAndCheck('import helper, os\ndef f(): return helper.RATE * int(open("data/n.txt").read())')).toEqual(
    silentPass,
  );
  expect(await runAndCheck('def f():\n    open("big", "wb").write(bytes(12_000_000))\n    return 12')).toEqual(
    silentPass,
  );
  expect(await runAndCheck('import ctypes')).toEqual(createFailure('PermissionError'));
  expect(await runAndCheck('import asyncio\nawait asyncio.sleep(0)')).toEqual(createFailure('SyntaxError'));

  await element.evaluate((element) => (element.setAttribute('policy', 'eval-attribute=DENY:sort'), element.ready));
  expect(await runAndCheck('def f(): [].sort()')).toEqual({
    run: 'This exercise does not allow that code.',
    check: expect.stringMatching(/'sort'.*Line 1/),
  });
  await expect(element.locator('.cm-lintRange-error')).toContainText('sort');
  expect(await runAndCheck('def f(): getattr([], "so" + "rt")')).toEqual(createFailure('RuleEvalPermissionError'));
  expect(await runAndCheck('def f(): return 12\nprint(f())')).toEqual({ ...silentPass, run: 'Finished.' });
});

test('a Run that waits for input blocks no other exercise, and Check gets the same input', async ({
  showExercise,
  lesson,
}) => {
  const inputSource = 'n = int(input("n? "))\ndef f(): return n\nprint(n * 2)';
  const first = await showExercise(
    createExerciseHtml('policy="eval-call=DENY:min"', inputSource, 'assert f() == 7') + DOUBLE,
  );
  const second = lesson.locator('#double');
  expect(await performAction(first, 'check')).toBe('The tests could not run.');
  await expect(first.getByRole('listitem')).toContainText(/EOFError.*if __name__/);
  await getButton(first, 'Run').click();
  await expect(first.getByLabel('Input: n?')).toBeFocused();
  expect(await findAccessibilityViolations(lesson)).toEqual([]);
  expect(await performAction(second, 'check')).toBe('1 of 3 tests passed.');
  expect(await performAction(second, 'run', 'print(1)')).toBe('Finished.');
  await first.getByLabel('Input: n?').fill('7');
  await lesson.keyboard.press('Enter');
  await expect(getStatus(first)).toHaveText('Finished.');
  await expect(first.getByRole('log')).toHaveText('n? 7\n14');
  expect(await performAction(first, 'check')).toBe('The test passed.');

  await setSource(second, 'input()');
  for (const [name, status] of [
    ['End input', 'Ended with EOFError.'],
    ['Stop', 'Stopped.'],
  ]) {
    await getButton(second, 'Run').click();
    await expect(second.getByLabel('Input')).toBeVisible();
    await getButton(second, name).click();
    await expect(getStatus(second)).toHaveText(status);
    await expect(second.getByLabel('Input')).toBeHidden();
  }
});

test('code that displays a value works under Run and under Check', async ({ showExercise }) => {
  const source =
    'class T:\n    def _repr_html_(self): return "<table><tr><td>7"\ndef f():\n    display(T())\n    return 1\nf()';
  for (const attributes of ['', 'policy="eval-call=DENY:min"']) {
    const element = await showExercise(createExerciseHtml(attributes, source, 'assert f()'));
    expect(await performAction(element, 'run')).toBe('Finished.');
    await expect(element.getByRole('cell')).toHaveText('7');
    expect(await performAction(element, 'check')).toBe('The test passed.');
  }
});

test('a download that fails is named, and the retry shows a progress bar', async ({ page, course }) => {
  const copyAsset = (name) => course.addFile(`assets/${name}`, readFileSync(join(MOUNTS['/dist/'], name)));
  readdirSync(MOUNTS['/dist/'])
    .filter((name) => /\.(wasm|bin|zip)$/.test(name) && name !== 'snapshot.bin')
    .forEach(copyAsset);
  await page.goto(
    course.addFile('download.html', createPageHtml(createExerciseHtml('assets-url="assets"', 'print(1)'))),
  );
  await waitForExercises(page);
  const element = page.locator('py-exercise');
  expect(await performAction(element, 'run')).toContain('snapshot.bin');
  copyAsset('snapshot.bin');
  const progressValues = await element.evaluate(async (element) => {
    const bar = element.shadowRoot.querySelector('progress');
    const values = [];
    new MutationObserver(() => bar.hidden || values.push(bar.value)).observe(bar, { attributes: true });
    await element.run();
    return values;
  });
  expect(progressValues.some((value) => value > 0 && value < 1)).toBe(true);
  await expect(element.getByRole('progressbar')).toBeHidden();
  await expect(getStatus(element)).toHaveText('Finished.');
});

test('thirty exercises share one sandbox', async ({ showExercise, lesson }) => {
  const createNumberedExercise = (n) =>
    createExerciseHtml(n % 2 ? `policy="eval-call=DENY:min"` : '', `def f(): return ${n}`, `assert f() == ${n}`);
  await showExercise(Array.from({ length: 30 }, (_, n) => createNumberedExercise(n)).join(''));
  const elements = lesson.locator('py-exercise');
  const passed = await elements.evaluateAll((all) =>
    Promise.all([0, 15, 29].map(async (n) => (await all[n].check()).passed)),
  );
  expect(passed).toEqual([true, true, true]);
  await expect(lesson.locator('iframe')).toHaveCount(1);
});

test('every action works from the keyboard, and focus is never trapped', async ({ showExercise, lesson }) => {
  const element = await showExercise(`<button id="before">Before</button>${DOUBLE}`);
  const press = async (...keys) => {
    for (const key of keys) await lesson.keyboard.press(key);
  };
  await lesson.locator('#before').focus();
  await press('Tab', 'Tab');
  await expect(getButton(element, 'Run')).toBeFocused();
  await press('Shift+Tab', 'Control+a');
  await lesson.evaluate(() => document.addEventListener('keydown', ({ key }) => (window.shortcut = key)));
  await lesson.keyboard.type('def double(x):\nreturn x + x\n');
  expect(await lesson.evaluate(() => window.shortcut)).toBeUndefined();
  await press('Tab', 'Control+Shift+Enter');
  expect(await getSource(element)).toBe('def double(x):\n    return x + x\n        ');
  await expect(getStatus(element)).toHaveText('All 3 tests passed.');
  await press('Escape', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter');
  expect(await getSource(element)).toBe(STUB);
  await expect(getButton(element, 'Undo reset')).toBeFocused();
  await press('Enter');
  expect(await getSource(element)).toContain('x + x');
});

test('the element passes axe in both themes, fits a phone, and accepts custom colors', async ({
  showExercise,
  lesson,
}) => {
  const element = await showExercise(DOUBLE);
  await performAction(
    element,
    'check',
    `def double(x):  # twice\n    print("${'long'.repeat(40)}")\n    return 4 // x\n`,
  );
  const getBackground = () => element.evaluate((element) => getComputedStyle(element).backgroundColor);
  const size = lesson.viewportSize();
  await lesson.setViewportSize({ width: 340, height: 900 });
  for (const [theme, colour] of Object.entries({ light: 'rgb(255, 255, 255)', dark: 'rgb(25, 30, 28)' })) {
    await element.evaluate((element, name) => element.setAttribute('theme', name), theme);
    expect(await getBackground()).toBe(colour);
    expect(await findAccessibilityViolations(lesson)).toEqual([]);
  }
  expect(await lesson.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(340);
  await lesson.setViewportSize(size);
  await element.evaluate((element) => element.style.setProperty('--py-background', 'rgb(1, 2, 3)'));
  expect(await getBackground()).toBe('rgb(1, 2, 3)');
});

test('rich output keeps tables and images, and drops scripts, styles, links and external resources', async ({
  showExercise,
  lesson,
  course,
}) => {
  await showExercise('<py-output></py-output>');
  const output = lesson.locator('py-output');
  const html = `<table style="position:fixed"><tr><td colspan="2" onclick="window.hasExecuted=1">7</td></tr></table>
    <img src="/course/leak" srcset="/course/leak 2x" onerror="window.hasExecuted=1"><script>window.hasExecuted=1</script>
    <style>*{display:none}</style><a href="/course/leak">link</a><form action="/course/leak"><input></form>`;
  const svg = '<svg width="30" height="20" onload="window.hasExecuted=1"><image href="/course/leak"/></svg>';
  await output.evaluate(
    (element, bundles) => {
      for (const bundle of bundles) element.write('<plain>', 'display', bundle);
      element.flush();
    },
    [{ 'text/html': html }, { 'image/svg+xml': svg }, { 'text/html': '<script>1</script>' }],
  );
  expect((await output.locator('.rich').first().innerHTML()).replace(/\n */g, '')).toBe(
    '<table><tbody><tr><td colspan="2">7</td></tr></tbody></table><img alt="Image">link',
  );
  await expect(output.getByAltText('<plain>')).toHaveJSProperty('naturalWidth', 30);
  await expect(output.locator('.plain')).toHaveText('<plain>');
  expect(await lesson.evaluate(() => window.hasExecuted)).toBeUndefined();
  expect(course.requests).not.toContain('/course/leak');
});
