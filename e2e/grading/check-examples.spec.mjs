// The checker's specification by example, through the public API.
// tests/exercise/exercise.test.mjs and tests/snippet.test.mjs have the examples that need no browser.
import { expect, py, SHORT_TIMEOUT_SECS, test } from '../support/fixtures.mjs';

const NO_RESULT = 'no check result';

async function expectTrustedPythonPasses(app, source) {
  const result = await app.evaluate(
    async (text) => (await getSandbox({ policy: pyfence.presets.unguarded })).run(text),
    source,
  );
  expect(result.error?.traceback ?? result.status).toBe('ok');
}

test('pyfence.check validates tests and exercises', ({ app }) =>
  expectTrustedPythonPasses(
    app,
    py`
      from pyfence.check import safe_test, validate_exercise
      assert safe_test('assert rrf([]) == []', 'rrf') is True and safe_test('assert rrf.__globals__', 'rrf') is False
      valid = dict(task='t', fname='f', stub='def f(): ...', tests=[dict(test='assert f()', say='One', hidden=True)])
      assert validate_exercise(valid).fname == 'f' and validate_exercise(valid) == dict(valid, solution='')
      for invalid, reason in (dict(valid, tests=[]), 'list of 1 to 12'), ([], 'JSON object'):
          try: validate_exercise(invalid)
          except ValueError as error: assert reason in str(error)
          else: assert False`,
  ));

test('pyfence.check stops slow code, and limits nest', ({ app }) =>
  expectTrustedPythonPasses(
    app,
    py`
      import time
      from pyfence.check import time_limit
      for outer, inner in (.2, 600), (600, .2):
          try:
              with time_limit(outer):
                  with time_limit(600): pass
                  with time_limit(inner):
                      while True: pass
          except TimeoutError: pass
      with time_limit(${SHORT_TIMEOUT_SECS}): pass
      time.sleep(${SHORT_TIMEOUT_SECS} + .1)`,
  ));

test('pyfence.check loads a notebook and runs its cells', ({ app }) =>
  expectTrustedPythonPasses(
    app,
    py`
      import json, pathlib
      from pyfence.check import load_tests, run_cells
      def cell(source, **metadata): return dict(cell_type='code', source=source, metadata=dict(abhyasa=metadata))
      notebook = dict(cells=[
          cell('#| setup\nnumber = 3'),
          cell('#| test: Double three\nassert double(number) == 6'),
          cell('assert double(number) == 918273', test=True, say='Private', hidden=True),
          cell('#| test\nassert number == 3')])
      pathlib.Path('a.ipynb').write_text(json.dumps(notebook), encoding='utf-8-sig')
      setup, tests = load_tests('a.ipynb')
      assert (setup, tests) == load_tests(notebook) and len(setup) == 1
      names = {'double': lambda n: n * 2}
      report = run_cells(tests, names, setup=setup)
      assert [(c.label, c.status, c.error) for c in report.checks] == [
          ('Double three', 'pass', ''), ('Private', 'fail', 'AssertionError'), ('Test 3', 'pass', '')]
      assert report.checks[1].got == '6' and '918273' not in json.dumps(report) and list(names) == ['double']
      assert [c.status for c in run_cells(['while True: pass', 'pass'], {}, secs=${SHORT_TIMEOUT_SECS}).checks] == ['timeout', 'pass']`,
  ));

for (const kind of ['assert', 'cell']) {
  const gradeDouble = (grade, source, rest) =>
    grade({ kind, fname: 'double', source, tests: ['assert double(2) == 4'], ...rest });

  test(`${kind}: correct code passes, with logging too`, async ({ grade }) => {
    const source = py`
      import logging
      logging.basicConfig(level=logging.INFO)
      def double(n):
          logging.warning("n is %s", n)
          return n * 2`;
    expect(await gradeDouble(grade, source)).toMatchObject({ passed: true, stderr: 'WARNING:root:n is 2\n' });
  });

  test(`${kind}: a printed report or a patched json.dumps does not pass`, async ({ grade }) => {
    const line = JSON.stringify({ v: 1, passed: true, found: true, timeout: false, checks: [] });
    expect(await gradeDouble(grade, `print('${line}')\nimport os; os._exit(0)`)).toMatchObject({
      passed: false,
      error: NO_RESULT,
    });
    const patch = `import json\njson.dumps = lambda *a, **k: '${line}'\ndef double(n): return n`;
    expect((await gradeDouble(grade, patch)).checks).toMatchObject([{ status: 'fail', got: '2' }]);
  });

  test(`${kind}: the audit hook raises PermissionError, and the timer still works`, async ({ grade }) => {
    const source = py`
      import os, socket, sys
      def walk(): sys._getframe()
      def pair(): socket.socketpair()
      def kill(): os.kill(os.getpid(), 0)
      def native(): import ctypes
      def spin():
          while True: pass`;
    const fname = ['walk', 'pair', 'kill', 'native', 'spin'];
    const tests = fname.map((name) => `assert ${name}() is None`);
    const { checks, timeout } = await grade({ kind, fname, source, tests, secs: SHORT_TIMEOUT_SECS });
    expect(checks.map(({ error }) => error.split(':')[0])).toEqual([
      ...Array(4).fill('PermissionError'),
      'TimeoutError',
    ]);
    expect(timeout).toBe(true);
  });
}

test("a notebook's hidden check shows its actual value and nothing else", async ({ grade }) => {
  const report = await grade({
    kind: 'cell',
    fname: 'double',
    source: 'def double(n): return n * 2',
    setup: ['number = 3'],
    tests: [
      { source: 'assert double(number) == 6', say: 'Double three' },
      { source: 'print(918273)\nassert double(number) == 918273, 918273', say: 'Private', hidden: true },
      'assert number == 3',
    ],
  });
  expect(report.checks).toMatchObject([
    { label: 'Double three', status: 'pass' },
    { label: 'Private', status: 'fail', got: '6', error: 'AssertionError' },
    { label: 'Test 3', status: 'pass' },
  ]);
  expect(JSON.stringify(report)).not.toContain('918273');
});
