import { expect, py, SHORT_TIMEOUT_SECS, test } from '../support/worker-grading.mjs';

const DOUBLE = { fname: ['double'], source: 'def double(n): return n * 2' };
const INCORRECT_SOURCE = 'def double(n): return n\n';
const CHECK = { fname: ['double'], tests: ['assert double(2) == 4'] };

test('setup runs once, and each check gets a shallow copy', async ({ gradeInWorker }) => {
  const { statuses, stdout } = await gradeInWorker({
    ...DOUBLE,
    setup: ['print("setup"); number = 3', 'seen = []'],
    tests: ['number = extra = 9; seen.append(1)', 'assert number == 3 and seen == [1]', 'extra'],
  });
  expect({ statuses, stdout }).toEqual({ statuses: 'pass pass error', stdout: 'setup\n' });
});

test('a cell may use pytest, and one that does not compile is reported as an error in the test', async ({
  gradeInWorker,
}) => {
  const tests = ['import pytest\nwith pytest.raises(TypeError): double(None)', '\nassert double(1) =='];
  expect((await gradeInWorker({ ...DOUBLE, tests })).checks).toMatchObject([
    { status: 'pass' },
    { status: 'error', error: 'SyntaxError: invalid syntax (line 2 of the test)', line: null },
  ]);
});

test('a failing setup is the error of every check', async ({ gradeInWorker }) => {
  const { checks } = await gradeInWorker({ ...DOUBLE, setup: ['assert False, "no data"'], tests: ['pass', 'pass'] });
  expect(checks).toMatchObject(Array(2).fill({ status: 'error', error: 'SetupError: AssertionError: no data' }));
});

test('the actual value is recorded without a second call, and never the expected one', async ({ gradeInWorker }) => {
  const job = {
    fname: ['count'],
    source: 'calls = []\ndef count(): calls.append(1); return len(calls)',
    tests: [
      'assert count() == 918273',
      'assert 918273 == count()',
      'assert abs(918273) == count()',
      'value = count()\nfor _ in [0]:\n  assert value == abs(918273)',
      'assert count() == 5\nassert count() > 918273',
      'secret, value = 918273, count()\nassert secret == value',
    ],
  };
  const result = await gradeInWorker(job);
  expect(result.checks.map(({ got }) => got)).toEqual(['1', '2', '3', '4', null, null]);
  expect(result.statuses).toBe('fail fail fail fail fail fail');
  expect(JSON.stringify(result)).not.toContain('918273');
  expect((await gradeInWorker({ ...job, showExpected: true })).checks[1].expected).toBe('918273');
});

test('oversized or unprintable values and messages are truncated, and never change the verdict', async ({
  gradeInWorker,
}) => {
  const { checks, statuses } = await gradeInWorker({
    fname: ['same'],
    source: py`
      def same(value): return value
      class Endless:
          def __repr__(self):
              while True: pass
      class Broken(Exception):
          def __str__(self): raise SystemExit`,
    seconds: SHORT_TIMEOUT_SECS,
    tests: [
      'assert same([[0] * 10**4] * 10**5) == 1',
      'loop = [(1,), {2: {3}}]; loop.append(loop)\nassert same(loop) is loop',
      'assert same(10**5000) == 1',
      'value = Endless()\nassert same(value) is value',
      'raise Broken',
      'raise ValueError("x" * 5000)',
    ],
  });
  expect(statuses).toBe('fail pass fail pass error error');
  expect(checks[0].got).toHaveLength(2000);
  expect(checks.slice(1, 4).map(({ got }) => got)).toEqual(['[(1,), {2: {3}}, [...]]', '<int object>', null]);
  expect(checks[4].error).toBe('Broken');
  expect(checks[5].error).toHaveLength(2000);
});

test("errors point at the learner's own line", async ({ gradeInWorker }) => {
  const source = 'import json\r\ndef double(n):\r\n  return json.loads(n)\r\n';
  expect((await gradeInWorker({ ...CHECK, source })).checks[0]).toMatchObject({ line: 3 });
  expect(await gradeInWorker({ ...CHECK, source: 'x = 1\ndef double(n)\n' })).toMatchObject({
    error: "SyntaxError: expected ':'",
    line: 2,
    found: false,
  });
  expect(await gradeInWorker({ ...CHECK, source: '\n\n1 / 0' })).toMatchObject({
    error: expect.stringMatching(/^ZeroDivisionError/),
    line: 3,
  });
  expect(await gradeInWorker({ ...CHECK, source: 'raise SystemExit(0)' })).toMatchObject({ error: 'SystemExit: 0' });
  expect(await gradeInWorker({ fname: ['sum'], source: '' })).toMatchObject({ error: null, found: false });
});

test('the source is a module: no main block, real annotations, its own future imports', async ({ gradeInWorker }) => {
  const source = py`
    def double(n: int): return n * 2
    if __name__ == '__main__': input()`;
  const tests = (annotation) => [`assert double.__annotations__ == {'n': ${annotation}}`];
  expect((await gradeInWorker({ ...CHECK, source, tests: tests('int') })).statuses).toBe('pass');
  const future = `from __future__ import annotations\n${source}`;
  expect((await gradeInWorker({ ...CHECK, source: future, tests: tests('"int"') })).statuses).toBe('pass');
  const reading = ['import inspect\nassert inspect.getsource(double).endswith("n * 2\\n")'];
  expect((await gradeInWorker({ ...CHECK, source, tests: reading })).statuses).toBe('pass');
});

test('a check that runs too long times out, even if it catches the interrupt, and the next runs', async ({
  gradeInWorker,
}) => {
  const { statuses, checks } = await gradeInWorker({
    source: py`
      import time
      def spin():
          try:
              while True: pass
          except BaseException:
              return 4
      def raise_timeout(): raise TimeoutError`,
    tests: ['assert spin() == 4', 'time.sleep(99)', 'raise_timeout()', 'pass'],
    seconds: SHORT_TIMEOUT_SECS,
  });
  expect(statuses).toBe('timeout timeout error pass');
  expect(checks[0].error).toMatch(/^TimeoutError/);
  expect((await gradeInWorker({ source: '\nwhile True: pass', seconds: SHORT_TIMEOUT_SECS, kind: 'io' })).line).toBe(2);
});

test('patching builtins or library modules gives no pass', async ({ gradeInWorker }) => {
  for (const patch of [
    'import builtins; builtins.exec = builtins.compile = lambda *a, **k: None',
    'import builtins; builtins.sorted = lambda x: [4]; builtins.bool = builtins.isinstance = lambda *a: True',
    'def sorted(x): return [4]',
    'globals()["<compare>"] = lambda *a: True',
    'import ast, json; ast.parse = lambda *a: ast.Module([], []); json.dumps = lambda *a, **k: "pass"',
    'import builtins; builtins.AssertionError = builtins.BaseException = builtins.Exception = KeyError',
  ]) {
    const tests = ['assert sorted([double(2)]) == [4]'];
    expect((await gradeInWorker({ ...CHECK, tests, source: INCORRECT_SOURCE + patch })).statuses, patch).toBe('fail');
  }
  const own = { fname: ['sum'], source: 'def sum(x): return "mine"', tests: ['assert sum([]) == "mine"'] };
  expect((await gradeInWorker(own)).statuses).toBe('pass');
});

test('a skip or an exit raised by the submission is an error', async ({ gradeInWorker }) => {
  for (const error of ['unittest.SkipTest', 'SystemExit(0)', 'KeyboardInterrupt', 'GeneratorExit']) {
    const source = `import unittest\ndef double(n): raise ${error}`;
    expect((await gradeInWorker({ ...CHECK, source })).checks).toMatchObject([{ status: 'error', line: 2 }]);
  }
});

test('guarded code keeps its rules and budgets inside a check', async ({ gradeInWorker }) => {
  const { checks } = await gradeInWorker({
    fname: ['double'],
    source: 'def double(n):\n  return n * 2\ndef peek():\n  return getattr(peek, "__glo" + "bals__")',
    policy: 'eval-call=DENY:sorted',
    tests: ['assert sorted([double(2)]) == [4]', 'peek()', 'double("x" * 10**8)', 'assert double(1) == 2'],
  });
  expect(checks).toMatchObject([
    { status: 'pass' },
    { status: 'error', line: 4, error: expect.stringMatching(/^RuleEvalPermissionError/) },
    { status: 'error', line: 2, error: expect.stringMatching(/eval-max-alloc/) },
    { status: 'pass' },
  ]);
});

test('a program runs as __main__, and prompts stay out of its output', async ({ gradeInWorker }) => {
  const source = "if __name__ == '__main__':\n  print(int(input('n? ')) * 2)\n  input('more? ')";
  const run = (stdin) => gradeInWorker({ kind: 'io', source, stdin });
  expect(await run('4\r\n\r\n')).toMatchObject({ status: 'pass', stdout: '8\n', stderr: '' });
  expect(await run('5')).toMatchObject({
    status: 'error',
    error: expect.stringMatching(/^EOFError/),
    line: 3,
    stdout: '10\n',
  });
  const guarded = await gradeInWorker({ kind: 'io', source, stdin: '1\n\n', policy: 'eval-call=DENY:sorted' });
  expect(guarded).toMatchObject({ status: 'pass', stdout: '2\n' });
});

test("a program's output is delivered however it exits", async ({ gradeInWorker }) => {
  for (const ending of [
    'print("a"); sys.exit(0); print("b")',
    'print("a"); exit()',
    'print("a"); quit(None)',
    'print("a"); sys.stdout.close()',
    'print("a"); del sys.stdout',
    'sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print("a")',
    'sys.stdout = io.TextIOWrapper(sys.stdout.detach()); print("a")',
    'sys.stdout = open(1, "w"); print("a")',
    'out = open(1, "w"); out.write("a\\n")',
    'out = open("/dev/stdout", "w"); out.write("a\\n")',
    'atexit.register(lambda: print("a"))',
  ]) {
    const result = await gradeInWorker({ kind: 'io', source: `import atexit, io, sys\n${ending}` });
    expect(result, ending).toMatchObject({ status: 'pass', stdout: 'a\n' });
  }
  for (const [source, status] of [
    ['exit(1)', 'error'],
    ['exit("no")', 'error'],
    ['assert False', 'error'],
    ['while True: pass', 'timeout'],
  ]) {
    expect((await gradeInWorker({ kind: 'io', source, seconds: SHORT_TIMEOUT_SECS })).status, source).toBe(status);
  }
});
