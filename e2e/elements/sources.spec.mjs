// <py-exercise> as a teacher writes it.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { getToolPath, root } from '../../scripts/support/toolchain.ts';
import {
  createExerciseHtml,
  createScriptHtml,
  expect,
  getSource,
  getStatus,
  performAction,
  test,
} from '../support/element-fixtures.mjs';

const addBomAndCrlf = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
const getLabels = (element) => element.locator('li > div > p');
const createCodeCell = (source, metadata = {}) => ({
  cell_type: 'code',
  source: source.split(/(?<=\n)/),
  metadata,
  outputs: [],
});

test("the manual's first example can be solved", async ({ showExercise }) => {
  const manual = readFileSync(join(root, 'docs/element.md'), 'utf8');
  const element = await showExercise(/<py-exercise[^]*?<\/py-exercise>/.exec(manual)[0]);
  expect(await performAction(element, 'check')).toBe('0 of 2 tests passed.');
  expect(await performAction(element, 'check', 'def double(x): return 2 * x')).toBe('All 2 tests passed.');
});

test('a package is available to Run and to Check', async ({ showExercise, course }) => {
  const zip = `import io, sys, zipfile
with zipfile.ZipFile(data := io.BytesIO(), "w") as wheel: wheel.writestr("tiny.py", "N = 5")
sys.stdout.buffer.write(data.getvalue())`;
  course.addFile('tiny-1.0-py3-none-any.whl', execFileSync(getToolPath('build', 'python'), ['-c', zip]));
  const source = 'import tiny\ndef f(): return tiny.N\nprint(f())';
  const element = await showExercise(
    createExerciseHtml('packages="./tiny-1.0-py3-none-any.whl"', source, 'assert f() == 5'),
  );
  expect(await performAction(element, 'run')).toBe('Finished.');
  expect(await performAction(element, 'check')).toBe('The test passed.');
});

test('inline Python is dedented, and keeps its relative indentation', async ({ showExercise, lesson }) => {
  const element = await showExercise(
    createExerciseHtml(
      '',
      '\n          # far\n      def f():\n          return """a\nb"""\n\n      x = 1 < 2 & 3\n    ',
    ) + createExerciseHtml('', '\n\t\tif True:\n\t\t\tpass\n\t'),
  );
  expect(await getSource(element)).toBe('    # far\ndef f():\n    return """a\nb"""\n\nx = 1 < 2 & 3\n');
  const tabbed = lesson.locator('py-exercise').nth(1);
  await tabbed.getByRole('textbox').press('Control+End');
  await lesson.keyboard.type('if 1:\nx');
  expect(await getSource(tabbed)).toMatch(/^if True:\n\tpass\n\t?if 1:\n\t+x$/);
});

test("a teacher's own stub, unittest file and data run unchanged", async ({ showExercise, course }) => {
  course.addFile('week1/größe.py', addBomAndCrlf('def total():\n    pass  # Ελληνικά\n'));
  course.addFile('week1/data/n.txt', '20');
  course.addFile('shared/extra.txt', '1');
  course.addFile(
    'week1/test_it.py',
    addBomAndCrlf(
      'import unittest\nfrom größe import total\nclass T(unittest.TestCase):\n    def test_sum(self):\n        self.assertEqual(total(), 22)\n',
    ),
  );
  const files = 'week1/data/n.txt shared/extra.txt, again.txt=shared/extra.txt';
  const element = await showExercise(
    createExerciseHtml(`stub="week1/größe.py" tests="week1/test_it.py" files="${files}"`),
  );
  expect(await getSource(element)).toBe('def total():\n    pass  # Ελληνικά\n');
  expect(await performAction(element, 'check')).toBe('0 of 1 test passed.');
  const solution =
    'def total():\n    return sum(int(open(n).read()) for n in ["data/n.txt", "extra.txt", "again.txt"])';
  expect(await performAction(element, 'check', solution)).toBe('The test passed.');
});

test('an exercise JSON file supplies its task, which is not parsed as HTML', async ({ showExercise, course }) => {
  const tests = [{ test: 'assert inc(1) == 2', say: '<i>One</i>' }];
  const json = { task: 'Write `inc`. <img src=x>', fname: 'inc', stub: 'def inc(x):\r\n    return x + 1', tests };
  course.addFile('inc.json', addBomAndCrlf(JSON.stringify(json, null, 2)));
  const element = await showExercise(createExerciseHtml('src="inc.json"'));
  await expect(element.locator('.task')).toHaveText('Write inc. <img src=x>');
  expect(await performAction(element, 'check')).toBe('The test passed.');
  await expect(getLabels(element)).toHaveText(['<i>One</i>']);
});

test('a notebook supplies its task, stub, setup and tests, and not its solution', async ({ showExercise, course }) => {
  const cells = [
    { cell_type: 'markdown', source: ['# Halves\n', 'Write it.'], metadata: {} },
    createCodeCell('def half(x):\n    return x / 2'),
    createCodeCell('#| solution\nSECRET = 1'),
    createCodeCell('#| setup\nn = 8'),
    createCodeCell('#| test: Even\nassert half(n) == 4'),
    createCodeCell('assert half(1) == 1', { abhyasa: { test: true, say: 'Odd' } }),
  ];
  course.addFile('half.ipynb', JSON.stringify({ nbformat: 4, cells }));
  const element = await showExercise(createExerciseHtml('src="half.ipynb"'));
  await expect(element.locator('.task p')).toHaveText(['Halves', 'Write it.']);
  expect(await getSource(element)).toBe('def half(x):\n    return x / 2\n');
  expect(await performAction(element, 'check')).toBe('1 of 2 tests passed.');
  await expect(element.getByRole('listitem').last()).toContainText(/Odd.*Got0.5/);
});

test('inline cells, io tests and asserts over several lines', async ({ showExercise }) => {
  const cells = 'n = 2\n#| test: First\nm = n\nassert f(m) == 2\n# %%\n#| hidden\n#| test: Second\nassert f(n)';
  let element = await showExercise(createExerciseHtml('', 'def f(x): return x', cells));
  expect(await performAction(element, 'check')).toBe('All 2 tests passed.');
  await expect(getLabels(element)).toHaveText(['First', 'Second hidden']);

  const io = `<script type="application/json" data-role="tests">[{"stdin": "3", "stdout": "9"}]</script>`;
  element = await showExercise(createExerciseHtml('', 'print(int(input("n? ")) * 2)', io));
  await performAction(element, 'check');
  await expect(element.locator('dd')).toHaveText(['3', '9', '6', /line 1 of the output is wrong/]);

  element = await showExercise(
    createExerciseHtml(
      '',
      'def f(): return [1]\ndef unused(): pass',
      '#| test: List\nassert f() == [\n  1,\n]\n\nassert f()',
    ),
  );
  expect(await performAction(element, 'check', 'def f(): return [1]')).toBe('All 2 tests passed.');
  await expect(getLabels(element)).toHaveText(['List', 'f()']);

  element = await showExercise(
    createExerciseHtml('', 'def f(): return 1', '#| hidden\n\nassert f() == 42\n#| hidden\n\nassert f()'),
  );
  await performAction(element, 'check');
  await expect(getLabels(element)).toHaveText(['Test 1 hidden', 'Test 2 hidden']);
});

test('fname is inferred from a stub with syntax errors, ignoring strings and comments', async ({ showExercise }) => {
  const stub = 'def first(x):\n    return (\n\ndef second():\n    """\ndef quoted(): pass\n"""\ndef mentioned(): pass';
  const element = await showExercise(createExerciseHtml('', stub, 'assert first("quoted") == second()  # mentioned'));
  await expect(element.getByRole('textbox')).toHaveAccessibleName('Python code: first, second');
});

test('an authoring error is reported with its cause', async ({ showExercise, course }) => {
  course.addFile('utf16.py', Buffer.from('\uFEFFx = 1', 'utf16le'));
  course.addFile('latin1.py', Buffer.from('x = "é"', 'latin1'));
  course.addFile('huge.py', Buffer.alloc(32_000_001, '#'));
  course.addFile('broken.json', '{\n  "task": oops}');
  course.addFile('broken.ipynb', JSON.stringify({ cells: [{ cell_type: 'code', source: 1 }] }));
  const cases = [
    [createExerciseHtml('stub="absent.py"'), 'absent.py did not load: HTTP status 404'],
    [createExerciseHtml('stub="utf16.py"'), 'utf16.py is not UTF-8 text'],
    [createExerciseHtml('stub="latin1.py"'), 'latin1.py is not UTF-8 text'],
    [createExerciseHtml('stub="huge.py"'), 'larger than 32 MB'],
    [createExerciseHtml('src="broken.json"'), /broken.json: .*not valid JSON at line 2/],
    [createExerciseHtml('src="broken.ipynb"'), /broken.ipynb: Notebook cell 1: 'source'/],
    [createExerciseHtml('kind="asert"', '', 'assert f()'), "not 'asert'"],
    [createExerciseHtml('', '', 'assert f()'), 'fname must name the function'],
    [createExerciseHtml('', 'def f(): pass', 'assert f(rows)'), /test 1: not one plain assert: 'rows'/],
    [createExerciseHtml('', 'def f(): pass', '# nothing'), 'its tests are empty'],
    [createExerciseHtml('kind="io"', '', '[{"stdin": "1"}]'), 'test 1: stdout must be a string'],
    [createExerciseHtml('', '', '[{"stdout": "1", "hiden": true}]'), /test 1: .*unknown option 'hiden'/],
    [`<p>${createExerciseHtml('', '<p>Task</p>', 'x = 1')}</p>`, 'In Markdown, put a <div> around'],
    ...['def test_f(): assert f()', '[{"stdout": "1"}]'].map((tests) => [
      createExerciseHtml('', 'def f(): pass', createScriptHtml('n = 1', 'data-role="setup"'), tests),
      'a setup block needs',
    ]),
    [createExerciseHtml('secs="fast"'), 'secs must be a positive number'],
    [createExerciseHtml('policy="eval-cal=len"'), /line 1.*eval-call/],
    [createExerciseHtml('', createScriptHtml('', 'data-role="test"')), "not 'test'"],
  ];
  for (const [html, message] of cases) await expect(getStatus(await showExercise(html))).toContainText(message);
});
