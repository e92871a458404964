import { expect, py, SHORT_TIMEOUT_SECS, test } from '../support/worker-grading.mjs';

const CALC = 'def add(a, b): return a + b\ndef div(a, b): return a / b\n';
const createJob = (tests, source = CALC, rest = {}) => ({ kind: 'unittest', fname: ['calc'], source, tests, ...rest });
const getStatusesByLabel = ({ labels, checks }) =>
  Object.fromEntries(labels.map((label, i) => [label, checks[i].status]));

test('a unittest file runs unchanged', async ({ gradeInWorker }) => {
  const result = await gradeInWorker(
    createJob(py`
      import unittest
      from unittest import mock
      import calc
      from calc import add, div

      class Calc(unittest.TestCase):
          def test_add(self):
              """Adds two numbers."""
              self.assertEqual(add(1, 2), 3)
          def test_error(self): div(1, 0)
          def test_fail(self): self.assertEqual(add(1, 2), 4)
          @mock.patch('builtins.input', return_value='7')
          def test_mock(self, fake):
              with mock.patch('calc.add', return_value=0): self.assertEqual(calc.add(1, 2), 0)
          def test_raises(self):
              with self.assertRaisesRegex(ZeroDivisionError, 'zero'): div(1, 0)
          @unittest.skip('later')
          def test_skip(self): self.fail()
          def test_skip_inside(self): self.skipTest('later')
          def test_subtests(self):
              for n in range(3):
                  with self.subTest(n=n): self.assertLess(add(n, n), 4)
          @unittest.expectedFailure
          def test_xfail(self):
              with self.subTest(): self.fail()
          @unittest.expectedFailure
          def test_xpass(self): pass

      @unittest.skipIf(True, 'later')
      class Later(unittest.TestCase):
          @classmethod
          def setUpClass(cls): 1 / 0
          def test_it(self): pass

      class Forbids(unittest.TestCase):
          @classmethod
          def setUpClass(cls): cls.enterClassContext(mock.patch('builtins.sum', side_effect=AssertionError))
          def test_it(self):
              with self.assertNoLogs(): self.assertEqual(add(1, 1), sum([1, 1]))

      class Waits(unittest.IsolatedAsyncioTestCase):
          async def test_it(self): self.assertEqual(add(1, 1), 3)

      if __name__ == '__main__': raise SystemExit
      unittest.main()`),
  );
  expect(getStatusesByLabel(result)).toEqual({
    'Adds two numbers.': 'pass',
    'Calc.test_error': 'error',
    'Calc.test_fail': 'fail',
    'Calc.test_mock': 'pass',
    'Calc.test_raises': 'pass',
    'Calc.test_skip': 'skip',
    'Calc.test_skip_inside': 'skip',
    'Calc.test_subtests': 'fail',
    'Calc.test_xfail': 'pass',
    'Calc.test_xpass': 'fail',
    'Later.test_it': 'skip',
    'Forbids.test_it': 'pass',
    'Waits.test_it': 'fail',
  });
  expect(result.checks[1]).toMatchObject({ line: 2, error: 'ZeroDivisionError: division by zero' });
  expect(result.checks[7].error).toBe('AssertionError: 4 not less than 4 (n=2)');
});

test('module and class fixtures run once, also when a run starts in the middle', async ({ gradeInWorker }) => {
  const tests = py`
    import unittest
    def setUpModule(): print('M', end=' ')
    def tearDownModule(): print('/M', end=' ')
    class A(unittest.TestCase):
        @classmethod
        def setUpClass(cls): print('A', end=' '); cls.addClassCleanup(print, 'clean', end=' ')
        @classmethod
        def tearDownClass(cls): print('/A', end=' ')
        def test_1(self): print(1, end=' ')
        def test_2(self): print(2, end=' ')
    class B(unittest.TestCase):
        @classmethod
        def setUpClass(cls): print('B', end=' '); raise KeyError
        def test_3(self): pass
        def test_4(self): pass`;
  expect(await gradeInWorker(createJob(tests))).toMatchObject({
    statuses: 'pass pass error error',
    stdout: 'M A 1 2 /A clean B /M ',
  });
  expect((await gradeInWorker(createJob(tests, CALC, { only: [1] }))).stdout).toBe('M A 2 /A clean ');
});

test('tests can use other files, reload the module, run it as a script and add doctests', async ({ gradeInWorker }) => {
  const tests = py`
    import doctest, importlib, runpy, unittest
    import calc, helper
    class T(unittest.TestCase):
        def test_files(self): self.assertEqual(open('data/n.txt').read(), helper.TEXT)
        def test_reload(self): importlib.reload(calc)
        def test_script(self): runpy.run_module('calc', run_name='__main__'); runpy.run_path(calc.__file__)
    def load_tests(loader, tests, pattern):
        tests.addTests(doctest.DocTestSuite(calc))
        return tests`;
  const source = 'print(__name__)\ndef f():\n  """\n  >>> f()\n  1\n  """';
  const files = { 'helper.py': 'TEXT = "7"', 'data/n.txt': '7' };
  expect(await gradeInWorker(createJob(tests, source, { files }))).toMatchObject({
    statuses: 'pass pass pass fail',
    stdout: 'calc\ncalc\n__main__\n<run_path>\n',
  });
});

test('a test file that cannot run reports the cause', async ({ gradeInWorker }) => {
  for (const [tests, error] of [
    ['from calc import mul', /^ImportError: cannot import name 'mul'/],
    ['\ndef test(:', /^SyntaxError: .*line 2 of the test/],
    ['import calc', /no tests/],
    ['from calc import *', /no tests/],
  ]) {
    const result = await gradeInWorker(createJob(tests, `${CALC}def test_mine(): pass`));
    expect(result).toMatchObject({ found: false, error: expect.stringMatching(error) });
  }
});

test('a test that times out has its patches undone before the next', async ({ gradeInWorker }) => {
  const tests = py`
    from unittest import mock
    import calc
    @mock.patch('calc.add')
    def test_slow(fake):
        while True: pass
    def test_next(): assert calc.add(1, 2) == 3`;
  expect((await gradeInWorker(createJob(tests, CALC, { seconds: SHORT_TIMEOUT_SECS }))).statuses).toBe('timeout pass');
});

test('guarded code sees the mocks of input, print and open', async ({ gradeInWorker }) => {
  const tests = py`
    from unittest import mock
    from calc import echo
    @mock.patch('builtins.open', mock.mock_open(read_data='b'))
    @mock.patch('builtins.input', lambda: 'a')
    @mock.patch('builtins.print')
    def test_echo(printed):
        echo()
        printed.assert_called_once_with('a', 'b')`;
  const source = 'def echo(): print(input(), open("notes.txt").read())';
  const { checks } = await gradeInWorker(createJob(tests, source, { policy: 'eval-call=DENY:sorted' }));
  expect(checks).toMatchObject([{ status: 'pass', error: '' }]);
});

test('guarded code sees the mock of input in a cell test', async ({ gradeInWorker }) => {
  const tests = ["from unittest.mock import patch\nwith patch('builtins.input', lambda: 'a'): assert ask() == 'a'"];
  const job = { fname: ['ask'], source: 'def ask(): return input()', tests, policy: 'eval-call=DENY:sorted' };
  expect((await gradeInWorker(job)).statuses).toBe('pass');
});

test('a test that is a generator never passes', async ({ gradeInWorker }) => {
  const tests = 'def test_a():\n  assert False\n  yield\nasync def test_b():\n  assert False\n  yield';
  expect((await gradeInWorker(createJob(tests))).statuses).toBe('error error');
});

test('a fixture can extend the one that it overrides', async ({ gradeInWorker }) => {
  const tests = py`
    import pytest
    @pytest.fixture
    def base(base): return base + 1
    def test_module(base, step): assert base == 11 * step + 1
    class TestClass:
        @pytest.fixture
        def base(self, base): return -base
        def test_class(self, base): assert base in (-12, -23)`;
  const conftest = py`
    import pytest
    @pytest.fixture(params=[1, 2])
    def step(request): return request.param
    @pytest.fixture
    def base(step): return 11 * step`;
  expect((await gradeInWorker(createJob(tests, CALC, { files: { 'conftest.py': conftest } }))).statuses).toBe(
    'pass pass pass pass',
  );
});

test('pytest functions, classes and marks', async ({ gradeInWorker }) => {
  const tests = py`
    import sys, warnings
    import pytest
    from calc import *

    @pytest.mark.parametrize('a, total', [(1, 2), pytest.param(2, 5, marks=pytest.mark.xfail), pytest.param(3, 7, id='odd')])
    def test_rows(a, total): assert add(a, a) == total
    @pytest.mark.parametrize('a', [1])
    @pytest.mark.parametrize(('b',), [(2,), (3,)], ids=['two', 'three'])
    def test_grid(a, b): assert add(a, b) == 3
    @pytest.mark.task(taskno=1)
    def test_approx():
        assert [add(0.1, 0.2), {'k': 1.0}] == pytest.approx([0.3, {'k': 1}])
        assert div(1, 3) == pytest.approx(0.33, abs=0.01) != 0.35
    def test_raises():
        with pytest.raises(ArithmeticError, match='by zero') as info: div(1, 0)
        assert info.type is ZeroDivisionError and pytest.raises(TypeError, add, 1, 'x').value
        with pytest.warns(UserWarning, match='old'): warnings.warn('old')
    def test_no_raise():
        with pytest.raises(Exception): div(1, 1)
    def test_no_swallow():
        try: pytest.fail()
        except Exception: pass
    def test_no_match():
        with pytest.raises(Exception, match='other'): div(1, 0)
    @pytest.mark.skipif(sys.version_info > (3,), reason='old')
    def test_skipif(): assert False
    @pytest.mark.skipif('sys.version_info < (3,)')
    def test_runs(): pytest.fail('ran')
    def test_skip(): pytest.skip('later')
    @pytest.mark.xfail(strict=True)
    def test_strict(): pass
    async def test_async(): assert False
    def test_generator(): yield
    def test_unknown(nothing): pass
    class TestGroup:
        def setup_method(self): self.n = 1
        def test_method(self): assert add(self.n, 1) == 2
        @staticmethod
        def test_static(): pass
    @pytest.mark.skip
    class TestLater:
        def test_it(self): assert False`;
  const result = await gradeInWorker(createJob(tests));
  expect(getStatusesByLabel(result)).toEqual({
    'test_rows[0]': 'pass',
    'test_rows[1]': 'pass',
    'test_rows[odd]': 'fail',
    'test_grid[two-0]': 'pass',
    'test_grid[three-0]': 'fail',
    test_approx: 'pass',
    test_raises: 'pass',
    test_no_raise: 'fail',
    test_no_swallow: 'fail',
    test_no_match: 'fail',
    test_skipif: 'skip',
    test_runs: 'fail',
    test_skip: 'skip',
    test_strict: 'fail',
    test_async: 'fail',
    test_generator: 'error',
    test_unknown: 'error',
    'TestGroup.test_method': 'pass',
    'TestGroup.test_static': 'pass',
    'TestLater.test_it': 'skip',
  });
  expect(result.checks[2]).toMatchObject({ got: '6', expected: null });
  expect((await gradeInWorker(createJob(tests, CALC, { showExpected: true, only: [] }))).labels[0]).toBe(
    'test_rows[1-2]',
  );
});

test('pytest fixtures', async ({ gradeInWorker }) => {
  const tests = py`
    import logging, os
    import pytest
    import calc

    @pytest.fixture(scope='module')
    def log():
        entries = []
        yield entries
        print(entries)
    @pytest.fixture(params=[1, 2])
    def n(request, log):
        yield request.param
        log.append(request.param)
    class TestAuto:
        @pytest.fixture(autouse=True)
        def prepare(self, base): self.base = base
        def test_it(self, n): assert calc.add(self.base, n) == 10 + n
    def test_built_in(capsys, monkeypatch, tmp_path, caplog):
        monkeypatch.setattr('builtins.input', lambda: 'typed')
        monkeypatch.setattr(calc, 'add', None)
        monkeypatch.setenv('LEVEL', 3)
        monkeypatch.chdir(tmp_path)
        print(input(), os.environ['LEVEL'], os.listdir())
        assert capsys.readouterr() == ('typed 3 []\n', '') and capsys.readouterr().out == ''
        with caplog.at_level('INFO'): logging.getLogger('x').info('%d', 1)
        assert caplog.messages == ['1']
    def test_undone(): assert calc.add and 'LEVEL' not in os.environ and os.path.exists('calc.py')`;
  const files = { 'conftest.py': 'import pytest\n@pytest.fixture\ndef base(): return 10' };
  const { checks, stdout } = await gradeInWorker(createJob(tests, CALC, { files }));
  expect(checks).toMatchObject(Array(4).fill({ status: 'pass', error: '' }));
  expect(stdout).toBe('[1, 2]\n');
});

test("the learner's code cannot skip, exit or disable a test", async ({ gradeInWorker }) => {
  const tests = py`
    import unittest, pytest
    from calc import *
    class T(unittest.TestCase):
        def test_a(self): self.assertEqual(double(2), 4)
        def test_b(self):
            with self.subTest(): self.assertAlmostEqual(double(2), 4)
    def test_c(): assert double(2) == pytest.approx(4)`;
  const loadTimeStatements = [
    'unittest.TestCase.assertEqual = unittest.TestCase.assertAlmostEqual = nothing',
    'unittest.TestCase.run = lambda self, result: result.addSuccess(self)',
    'unittest.TestCase.assertEqual.__code__ = nothing.__code__',
    'unittest.TestCase = type("TestCase", (unittest.TestCase,), {"assertEqual": nothing})',
    'sys.modules["unittest"] = unittest = mock.MagicMock()',
    'builtins.round = unittest.case.round = lambda *a: 0',
    'pytest.approx = lambda x: mock.ANY',
    'pytest.approx.__eq__ = lambda *a: True',
  ];
  const callTimeStatements = [
    ...loadTimeStatements.filter((line) => !line.includes('MagicMock')),
    'raise unittest.SkipTest',
    'pytest.skip()',
    'raise unittest.case._ShouldStop',
    'sys.exit(0)',
    'raise KeyboardInterrupt',
    'unittest.TestCase._baseAssertEqual = nothing',
    'sys.modules["test_calc"].T.assertAlmostEqual = nothing',
  ];
  const prelude = 'import builtins, sys, unittest, pytest\nfrom unittest import mock\ndef nothing(*a, **k): pass\n';
  for (const source of [
    ...loadTimeStatements.map((line) => `def double(n): return n\ntry: ${line}\nexcept PermissionError: pass`),
    ...callTimeStatements.map((line) => `def double(n):\n  ${line}\n  return n`),
    'double = unittest.skip("")(nothing)',
    'double = pytest.skip',
    'def double(n): return n\npytestmark = pytest.mark.xfail',
  ]) {
    expect((await gradeInWorker(createJob(tests, prelude + source))).statuses, source).toMatch(/^((fail|error) ?){3}$/);
  }
  expect((await gradeInWorker(createJob(tests, `${prelude}def double(n): return n * 2`))).statuses).toBe(
    'pass pass pass',
  );
});
