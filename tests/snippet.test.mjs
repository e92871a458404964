// `snippet` in an external kernel: the toolchain's native Python.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { parseResult, snippet } from '../dist/guard.js';
import { getToolPath } from '../scripts/support/toolchain.ts';

const KERNEL = `
import ast, builtins, json, signal, sys, threading
source, code, thread_name = json.load(sys.stdin)
ast.parse(ast.parse(code).body[0].value.args[0].value, feature_version=(3, 9))
names = {'__builtins__': vars(builtins)}
exec(source, names)
before = dict(names)
if thread_name == 'worker':
    thread = threading.Thread(target=exec, args=(code, names))
    thread.start()
    thread.join()
else:
    exec(code, names)
assert names == before and sys.gettrace() is None
assert signal.getsignal(signal.SIGALRM) == signal.SIG_DFL and signal.getitimer(signal.ITIMER_REAL) == (0, 0)
`;
const DOUBLE = 'def double(n): return n * 2';
const NO_RESULT = { error: 'no check result' };

function runInKernel(source, code, threadName = 'main') {
  const input = JSON.stringify([source, code, threadName]);
  return execFileSync(getToolPath('build', 'python'), ['-I', '-c', KERNEL], {
    input,
    encoding: 'utf8',
    timeout: 120_000,
  });
}

const getStatuses = (output) => parseResult(output).checks.map(({ status }) => status);

test('cells print one line, leave the kernel unchanged, and keep hidden checks private', () => {
  const tests = [
    { source: 'assert double(number) == 6', say: 'Double “three” 🐍\\' },
    { source: 'print(918273)\nassert double(number) == 918273, 918273', say: 'Private', hidden: true },
    { source: 'assert double(number) == 6', hidden: true },
  ];
  const output = runInKernel(DOUBLE, snippet('cell', 'double', tests, { setup: ['number = 3'], nonce: 'n1' }));
  assert.equal(output.trimEnd().split('\n').length, 1);
  assert.doesNotMatch(output, /918273/);
  const { passed, checks } = parseResult(output, 'n1');
  assert.equal(passed, false);
  assert.deepEqual(
    checks.map(({ label, status, got, error }) => [label, status, got, error]),
    [
      ['Double “three” 🐍\\', 'pass', '6', ''],
      ['Private', 'fail', '6', 'AssertionError'],
      ['Test 3', 'pass', null, ''],
    ],
  );
});

test('asserts see only the function and the safe builtins', () => {
  const tests = [
    'assert double(0.15) == approx(0.1 + 0.2) and [double(1)] != approx([2.1])',
    { test: 'assert raises(TypeError, double, None) and not raises(TypeError, double, 1)' },
    'assert open',
    'assert other',
    'assert len(double([1])) == 2',
  ];
  const output = runInKernel(`${DOUBLE}\nother = len = exec = globals = print = 1`, snippet('assert', 'double', tests));
  assert.deepEqual(getStatuses(output), ['pass', 'pass', 'error', 'error', 'pass']);
});

test('a missing function is not found, and output with no trailing newline does not hide the report', () => {
  const code = snippet('assert', ['double'], ['assert double(2) == 4']);
  assert.deepEqual(parseResult(runInKernel('', code)), {
    v: 1,
    passed: false,
    found: false,
    timeout: false,
    checks: [],
  });
  assert.equal(parseResult(runInKernel('def double(n): print(n, end=""); return 4', code)).passed, true);
});

for (const threadName of ['main', 'worker']) {
  test(`a slow test is stopped on the ${threadName} thread, and the next runs while time remains`, () => {
    const source = 'def spin():\n  while True:\n    try:\n      while True: pass\n    except Exception: pass';
    const tests = ['spin()', 'pass', 'while True: pass', 'pass'];
    const output = runInKernel(source, snippet('cell', 'spin', tests, { secs: 1.5, total: 3 }), threadName);
    assert.deepEqual(getStatuses(output), ['timeout', 'pass', 'timeout', 'timeout']);
    assert.equal(parseResult(output).timeout, true);
  });
}

test('a failing setup marks every check, and an interrupt stops the run', () => {
  const report = parseResult(runInKernel(DOUBLE, snippet('cell', 'double', ['pass'], { setup: ['1 / 0'] })));
  assert.match(report.checks[0].error, /^SetupError: ZeroDivisionError/);
  const output = runInKernel(DOUBLE, snippet('cell', 'double', ['pass', 'raise KeyboardInterrupt', 'print("ran")']));
  assert.deepEqual(getStatuses(output), ['pass', 'error', 'error']);
  assert.doesNotMatch(output, /ran/);
});

test('parseResult takes the last report, and only one with the nonce', () => {
  const formatReport = (fields) => JSON.stringify({ v: 1, found: true, timeout: false, checks: [], ...fields });
  assert.deepEqual(parseResult('not JSON'), NO_RESULT);
  assert.deepEqual(parseResult(formatReport({}), 'n1'), NO_RESULT);
  assert.deepEqual(parseResult(formatReport({ checks: [{ status: 'great' }] })), NO_RESULT);
  assert.equal(parseResult(`${formatReport({ nonce: 'n1' })}\r\n${formatReport({ found: false })}`, 'n1').found, true);
  assert.equal(parseResult(`${formatReport({})}\n${formatReport({ found: false })}\nbye`).found, false);
  assert.equal(parseResult(formatReport({ passed: true })).passed, false);
});

test('snippet names the invalid argument', () => {
  assert.throws(() => snippet('io', 'f', []), /kind/);
  assert.throws(() => snippet('cell', 'f', 'pass'), /tests must be an array/);
  assert.throws(() => snippet('cell', 'f', [{}]), /tests\[0\]/);
  assert.throws(() => snippet('cell', 'f', [], { secs: 0 }), /secs/);
  assert.throws(() => snippet('cell', 'f', [], { seconds: 1 }), /unknown option 'seconds'/);
});
