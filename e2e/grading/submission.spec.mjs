import { expect, test } from '../support/fixtures.mjs';

const runSubmission = (app, source, options) =>
  app.evaluate(async ([source, options]) => (await getSandbox()).runSubmission(source, options), [source, options]);

test('a submission runs as a script, with its input and its own modules', async ({ app }) => {
  const source = 'import helper\nprint(__name__, helper.double(int(input())))';
  const files = { 'helper.py': 'def double(n): return n * 2' };
  expect(await runSubmission(app, source, { files, stdin: '21' })).toMatchObject({
    status: 'ok',
    stdout: '__main__ 42\n',
  });
});

test("a traceback has only the submission's frames", async ({ app }) => {
  const { error } = await runSubmission(app, 'def f(): 1 / 0\nf()', { filename: 'task.py' });
  expect(error.traceback.match(/File ".*?", line \d+/g)).toEqual(['File "task.py", line 2', 'File "task.py", line 1']);
});

test("a submission runs under the grader's audit hook", async ({ app }) => {
  expect((await runSubmission(app, 'import ctypes')).error).toMatchObject({
    type: 'PermissionError',
    message: expect.stringContaining('not allowed in a graded run'),
  });
});

test('the policy applies before a submission runs', async ({ app }) => {
  expect(await runSubmission(app, 'sorted([])', { policy: 'eval-call=DENY:sorted' })).toMatchObject({
    status: 'rejected',
    error: { rule: 'eval-call' },
  });
});

test('the policy applies while a submission runs', async ({ app }) => {
  const source = 'def f(): pass\ngetattr(f, "__glo" + "bals__")';
  expect((await runSubmission(app, source, { policy: 'eval-call=DENY:sorted' })).status).toBe('refused');
});

test('a syntax error is a rejection with its line', async ({ app }) => {
  expect(await runSubmission(app, 'x = 1\ndef f()')).toMatchObject({
    status: 'rejected',
    error: { type: 'SyntaxError', violations: [{ line: 2 }] },
  });
});

test("a submission has a grade's time zone, and not the sandbox's", async ({ app }) => {
  const offsets = await app.evaluate(async () => {
    const sandbox = await getSandbox({ timeZone: 'Asia/Tokyo' });
    const getOffset = async (options) =>
      (await sandbox.runSubmission('import time\nprint(time.timezone)', options)).stdout;
    return { byDefault: await getOffset(), inBerlin: await getOffset({ timeZone: 'Europe/Berlin' }) };
  });
  expect(offsets).toEqual({ byDefault: '0\n', inBerlin: '-3600\n' });
});
