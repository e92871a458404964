// `sandbox.grade` as a whole: reports, time limits, fresh workers, `io` tests and policies.
import { expect, mapValues, py, SHORT_TIMEOUT_SECS, test } from '../support/fixtures.mjs';

const DOUBLE = { fname: 'double', source: 'def double(n): return n * 2', tests: ['assert double(2) == 4'] };
const formatStatuses = ({ checks }) => checks.map(({ status }) => status).join(' ');
const createUnittestFile = (body) =>
  `import unittest, double\nclass T(unittest.TestCase):\n  def test_it(self): ${body}`;
const KINDS = {
  assert: DOUBLE,
  cell: { ...DOUBLE, kind: 'cell' },
  unittest: { ...DOUBLE, kind: 'unittest', tests: createUnittestFile('self.assertEqual(double.double(2), 4)') },
  io: { kind: 'io', source: 'print(4)', tests: [{ stdout: '4' }] },
};

test('a report has its documented shape, and never the text of a test', async ({ grade }) => {
  const job = {
    fname: 'double',
    source: '\ufeffdef double(n):\r\n  print("got", n)\r\n  return 8 // n\r\n',
    tests: [
      'assert double(2) == 4',
      { test: 'assert double(1) == 424242', say: 'One' },
      'assert double(0) == 0',
      { test: 'assert double(8) == 1', hidden: true },
      { test: 'assert double(4) == 424242', hidden: true },
      { test: 'assert double("secret") == 0', hidden: true },
    ],
  };
  const report = await grade(job);
  const bareAssertion = { type: 'AssertionError', message: '' };
  const createCheck = (i, rest) => ({
    i,
    label: `Test ${i + 1}`,
    got: null,
    line: null,
    error: '',
    hidden: false,
    ...rest,
  });
  expect({ ...report, checks: report.checks.map(({ ms, ...rest }) => ms >= 0 && rest) }).toEqual({
    ...{ v: 1, passed: false, found: true, timeout: false, error: null, line: null, violations: [] },
    ...{ stdout: 'got 2\ngot 1\ngot 0\n', stderr: '', truncated: false },
    checks: [
      createCheck(0, { status: 'pass', got: '4' }),
      createCheck(1, { status: 'fail', got: '8', label: 'One', error: 'AssertionError', cause: bareAssertion }),
      createCheck(2, {
        status: 'error',
        line: 3,
        error: 'ZeroDivisionError: division by zero',
        cause: { type: 'ZeroDivisionError', message: 'division by zero' },
      }),
      createCheck(3, { status: 'pass', hidden: true }),
      createCheck(4, { status: 'fail', hidden: true, got: '2', error: 'AssertionError', cause: bareAssertion }),
      createCheck(5, { status: 'error', hidden: true, error: 'TypeError', cause: { type: 'TypeError', message: '' } }),
    ],
  });
  const shown = await grade({ ...job, showExpected: true });
  expect(shown.checks.map(({ expected }) => expected ?? '-')).toEqual(['4', '424242', '-', '-', '-', '-']);
});

for (const [kind, job] of Object.entries(KINDS)) {
  test(`${kind}: correct code passes, and code that fails to load or exits early does not`, async ({ grade }) => {
    expect(await grade(job)).toMatchObject({ passed: true, found: true, error: null });
    expect(await grade({ ...job, source: 'x = 1\ndef double(n)\n' })).toMatchObject({
      passed: false,
      found: false,
      error: "SyntaxError: expected ':' (line 2)",
      cause: { type: 'SyntaxError', message: "expected ':'" },
      line: 2,
      checks: [],
    });
    const line = JSON.stringify({ v: 1, passed: true, found: true, checks: [{ status: 'pass' }] });
    const skip = 'import unittest\ndef double(n): raise unittest.SkipTest()\n';
    for (const source of [
      'raise SystemExit(0)',
      'import os; os._exit(0)',
      `print('${line}')`,
      skip,
      `${skip}double(1)`,
    ]) {
      expect(await grade({ ...job, source }), source).toMatchObject({ passed: false });
    }
  });
}

test('a long chain of elifs compiles', async ({ grade }) => {
  const source = `def double(n):\n  if n == 0: return 0\n${'  elif n == 1: return 2\n'.repeat(500)}  return 4`;
  expect(await grade({ ...DOUBLE, source })).toMatchObject({ passed: true });
});

test('a missing name and an error while loading are named', async ({ grade }) => {
  expect(await grade({ ...DOUBLE, source: 'def duoble(n): pass' })).toMatchObject({
    found: false,
    error: "NameError: the code does not define 'double'",
  });
  expect(await grade({ ...DOUBLE, source: 'print("hi")\n[][0]' })).toMatchObject({
    error: 'IndexError: list index out of range (line 2)',
    stdout: 'hi\n',
  });
  expect(await grade({ ...DOUBLE, source: 'while 1: pass', total: 0.3 })).toMatchObject({
    passed: false,
    timeout: true,
  });
  expect(await grade({ ...DOUBLE, source: '#'.repeat(1e6 + 1) })).toMatchObject({
    error: expect.stringMatching(/maxSourceBytes/),
  });
  expect(await grade({ ...DOUBLE, tests: [] })).toMatchObject({ passed: false, found: true });
});

for (const kind of ['assert', 'cell']) {
  test(`${kind}: after a hang in C or a crash, the remaining tests run in a new worker`, async ({ grade }) => {
    const source = py`
      import os
      print('loaded')
      def f(n):
          if n == 'hang': sum(range(10**12))
          if n == 'exit': os._exit(0)
          return n`;
    const tests = ['1', '"hang"', '2', '"exit"', '3'].map((value) => `assert f(${value}) == ${value}`);
    const report = await grade({ kind, fname: 'f', source, tests, secs: SHORT_TIMEOUT_SECS });
    expect(formatStatuses(report)).toBe('pass timeout pass error pass');
    expect(report).toMatchObject({ passed: false, timeout: true, stdout: 'loaded\n', error: 'no check result' });
  });
}

test('the total timeout ends the remaining tests', async ({ grade }) => {
  const source = 'def double(n):\n  while n: pass\n  return 0';
  const tests = [0, 1, 1, 1, 0].map((n) => `assert double(${n}) == 0`);
  const report = await grade({
    fname: 'double',
    source,
    tests,
    secs: SHORT_TIMEOUT_SECS,
    total: 3 * SHORT_TIMEOUT_SECS,
  });
  expect(formatStatuses(report)).toBe('pass timeout timeout timeout timeout');
  expect(report.checks[1]).toMatchObject({ line: 2, error: `TimeoutError: no result after ${SHORT_TIMEOUT_SECS} s` });
});

test('checks stream as they finish, and a signal stops the rest', async ({ app }) => {
  const { checkIndices, report, next } = await app.evaluate(async (job) => {
    const [sandbox, controller, checkIndices] = [await getSandbox(), new AbortController(), []];
    // In a later task, by which the third check has started.
    const onCheck = ({ i }) => checkIndices.push(i) === 2 && setTimeout(() => controller.abort());
    const tests = [0, 0, 1, 0].map((n) => `assert f(${n}) is None`);
    const source = 'def f(n):\n  while n: pass';
    const report = await sandbox.grade({
      fname: 'f',
      source,
      tests,
      secs: 60,
      total: 60,
      onCheck,
      signal: controller.signal,
    });
    return { checkIndices, report, next: await sandbox.grade(job) };
  }, DOUBLE);
  expect(checkIndices).toEqual([0, 1, 2]);
  expect(formatStatuses(report)).toBe('pass pass error');
  expect(report).toMatchObject({ passed: false, error: 'the grading was stopped' });
  expect(next.passed).toBe(true);
});

const STATE_CHANGING_SOURCE = py`
  import builtins, json, os, random
  print(hasattr(builtins, 'mark'), json.dumps(1), os.path.exists('mark'), os.path.exists('/tmp/__proto__'), 'MARK' in os.environ)
  print(random.random())
  builtins.mark = os.environ['MARK'] = '1'
  json.dumps = str.upper
  open('mark', 'w').close(), open('/tmp/__proto__', 'w').close()
  random.seed(1)
  def double(n): return n * 2`;

test('no state persists from one run, or one io test, to the next', async ({ grade }) => {
  const io = await grade({ kind: 'io', source: STATE_CHANGING_SOURCE, tests: Array(3).fill({ stdout: '' }) });
  const outputs = io.checks.map(({ got }) => got);
  for (let run = 0; run < 3; run++) outputs.push((await grade({ ...DOUBLE, source: STATE_CHANGING_SOURCE })).stdout);
  expect(outputs.map((text) => text.split('\n')[0])).toEqual(Array(6).fill('False 1 False False False'));
  expect(new Set(outputs).size).toBe(6);
});

test('io: only trailing spaces, trailing blank lines, line endings and prompts are ignored', async ({ grade }) => {
  const source = 'if __name__ == "__main__": print(eval(input("Text? ")), end="")';
  const cases = [
    ['a b  \r\nc\n\n \n', 'a b\nc', 'pass'],
    ['a\n', 'a \r\n\r\n', 'pass'],
    ['a b', 'a b b', 'fail'],
    ['a  b', 'a b', 'fail'],
    [' a', 'a', 'fail'],
    ['\na', 'a', 'fail'],
    ['a\n\nb', 'a\nb', 'fail'],
    ['A', 'a', 'fail'],
    ['a\nb', 'a', 'fail'],
    ['', 'a', 'fail'],
    ['a\u00a0', 'a', 'fail'],
  ];
  const tests = cases.map(([printed, stdout]) => ({ stdin: JSON.stringify(printed), stdout }));
  const report = await grade({ kind: 'io', source, tests });
  expect(formatStatuses(report)).toBe(cases.map(([, , status]) => status).join(' '));
  expect(report.checks[2]).toMatchObject({ got: 'a b', error: 'AssertionError: line 1 of the output is wrong' });
});

test('io: errors, floods, hangs and hidden tests', async ({ grade }) => {
  const source = 'print("ok")\nexec(input())';
  const inputs = ['1/0', '', 'print(" " * 2_000_000 + "x")', 'sum(range(10**12))', 'pass'];
  const tests = [
    ...inputs.map((stdin) => ({ stdin, stdout: 'ok' })),
    { stdin: 'print(918273)', stdout: '', hidden: true },
  ];
  const report = await grade({ kind: 'io', source, tests, secs: SHORT_TIMEOUT_SECS });
  expect(formatStatuses(report)).toBe('error error fail timeout pass fail');
  expect(report.checks.slice(0, 2)).toMatchObject([
    { line: 2, got: 'ok\n' },
    { error: expect.stringMatching(/^EOFError/) },
  ]);
  expect(report.truncated).toBe(true);
  expect(report.stdout.length).toBeLessThanOrEqual(1e6);
  expect(JSON.stringify(await grade({ kind: 'io', source, tests: tests.slice(-1) }))).not.toContain('918273');
});

test('stdin and files reach the code, and files are capped', async ({ grade }) => {
  const source = py`
    import helper
    name = input()
    def read(): return name, open('data/a.txt').read(), helper.value
    def write(size, count):
        for i in range(count):
            with open(f'{i}.bin', 'wb') as file: file.write(bytes(size))`;
  const report = await grade({
    fname: ['read', 'write'],
    source,
    stdin: 'Ada\n',
    files: { 'data/a.txt': 'é', 'helper.py': 'value = 3' },
    tests: [
      'assert read() == ("Ada", "é", 3)',
      'assert write(9_000_000, 1) is None and raises(OSError, write, 11_000_000, 1)',
      'assert raises(OSError, write, 5_000_000, 20)',
    ],
  });
  expect(formatStatuses(report)).toBe('pass pass pass');
});

test('a supplied file may be larger than the code may write', async ({ app }) => {
  const report = await app.evaluate(async () => {
    const tests = Array(2).fill({ stdout: '11000000' });
    const source = 'print(len(open("big", "rb").read()))';
    return (await getSandbox()).grade({ kind: 'io', source, tests, files: { big: new Uint8Array(11e6) } });
  });
  expect(formatStatuses(report)).toBe('pass pass');
});

test('values that are equal only as floats or as UTF-16 compare unequal', async ({ grade }) => {
  const report = await grade({
    fname: ['add', 'join'],
    source: "def add(a, b): return a + b\ndef join(units): return ''.join(map(chr, units))",
    tests: [
      'assert add(10**18, 50) == approx(10**18, abs=1)',
      'assert add(10**18, 1) == approx(10**18, abs=1)',
      "assert join([0xD83D, 0xDE00]) == '😀'",
      "assert join([0x1F600, 0xD83D, 0xDE00]) == '😀\\ud83d\\ude00'",
    ],
  });
  expect(formatStatuses(report)).toBe('fail pass fail pass');
});

test('a policy of denials alone narrows the preset, however it is quoted or its lines end', async ({ grade }) => {
  const isPassing = async (policy) => (await grade({ ...DOUBLE, policy })).passed;
  expect(await isPassing('eval-call="DENY:sorted"\reval-call=DENY:max')).toBe(true);
  expect(await isPassing('eval-syntax=arith\reval-call=DENY:sorted')).toBe(false);
});

test('a policy is reported at the line, and applies at run time too', async ({ grade }) => {
  const job = {
    fname: 'order',
    tests: ['assert order([2, 1]) == [1, 2]'],
    policy: 'eval-call=DENY:sorted\neval-attribute=DENY:sort',
  };
  expect(await grade({ ...job, source: 'def order(xs):\n  return sorted(xs)' })).toMatchObject({
    passed: false,
    error: expect.stringMatching(/'sorted'.*\(line 2\)/),
    violations: [{ line: 2, column: 9, rule: 'eval-call' }],
  });
  const dynamicAccessReport = await grade({
    ...job,
    source: 'def order(xs):\n  getattr(xs, "so" + "rt")()\n  return xs',
  });
  expect(dynamicAccessReport.checks).toMatchObject([
    { status: 'error', line: 2, error: expect.stringMatching(/^RuleEvalPermissionError/) },
  ]);
  expect(await grade({ ...job, source: 'def order(xs): return [min(xs), max(xs)]' })).toMatchObject({ passed: true });
});

test('verifyExercise requires the solution to pass and the stub to fail', async ({ app }) => {
  const valid = {
    task: 'Double',
    fname: 'double',
    stub: 'def double(n): ...',
    solution: DOUBLE.source,
    tests: DOUBLE.tests,
  };
  const exercises = {
    object: valid,
    json: JSON.stringify(valid),
    passingStub: { ...valid, stub: valid.solution },
    failingSolution: { ...valid, solution: valid.stub },
  };
  const results = await app.evaluate(
    (exercises) => mapValues(exercises, async (exercise) => (await getSandbox()).verifyExercise(exercise)),
    exercises,
  );
  expect(results).toMatchObject({
    object: { ok: true, reason: '', solution: { passed: true }, stub: { passed: false } },
    json: { ok: true },
    passingStub: { ok: false, reason: 'the stub already passes every test' },
    failingSolution: { ok: false, reason: 'the solution does not pass "Test 1": AssertionError' },
  });
});

test('verifyExercise does not treat a stopped grade as a failing stub', async ({ app }) => {
  const verification = await app.evaluate(async ({ source, ...job }) => {
    const controller = new AbortController();
    let checks = 0;
    const onCheck = () => ++checks > job.tests.length && controller.abort();
    return (await getSandbox()).verifyExercise({
      ...job,
      stub: source,
      solution: source,
      signal: controller.signal,
      onCheck,
    });
  }, DOUBLE);
  expect(verification).toMatchObject({ ok: false, reason: 'the grading was stopped' });
});

test('an invalid option throws an error that names it', async ({ grade }) => {
  const cases = [
    [{ kind: 'doctest' }, 'kind must be'],
    [{ tests: 'assert 1' }, 'tests must be an array'],
    [{ tests: Array(1001).fill('assert 1') }, 'at most 1000'],
    [{ tests: [{ test: 'assert 1', hiden: true }] }, "unknown option 'hiden'"],
    [{ kind: 'io', tests: [{ stdin: '1' }] }, 'tests[0]: stdout must be a string'],
    [{ fname: 'a b' }, 'not a Python name'],
    [{ secs: 0 }, 'secs must be'],
    [{ policy: 'eval-cal=len' }, 'line 1'],
    [{ soruce: '' }, "unknown option 'soruce'"],
  ];
  for (const [change, message] of cases) await expect(grade({ ...DOUBLE, ...change })).rejects.toThrow(message);
});
