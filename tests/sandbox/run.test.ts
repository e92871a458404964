import assert from 'node:assert/strict';
import { test } from 'node:test';
import { waitUntil } from './support/clock.ts';
import type { RequestHandler } from './support/fake-host.ts';
import { openSandbox, presets } from './support/open-sandbox.ts';

const replyAsClean: RequestHandler = (_received, worker) => worker.replyWithValue(1, { isClean: true });

test('a rejected source reaches no worker', async (context) => {
  const { sandbox, host } = openSandbox(context, replyAsClean, { policy: presets.calculator });
  assert.equal((await sandbox.run('import os')).status, 'rejected');
  assert.deepEqual(host.usedWorkers, []);
});

test('a worker that reports itself clean is reused after guarded code', async (context) => {
  const { sandbox, host } = openSandbox(context, replyAsClean);
  await Promise.all([sandbox.run('1'), sandbox.run('1')]);
  assert.deepEqual(
    host.usedWorkers.map(({ history }) => history),
    [['run', 'run']],
  );
});

test('that report is not trusted after unguarded code', async (context) => {
  const { sandbox, host } = openSandbox(context, replyAsClean, { policy: presets.unguarded });
  await Promise.all([sandbox.run('1'), sandbox.run('1')]);
  assert.deepEqual(
    host.usedWorkers.map(({ isTerminated }) => isTerminated),
    [true, true],
  );
});

test('a worker that was given files is restored', async (context) => {
  const { sandbox, host } = openSandbox(context, replyAsClean);
  await sandbox.run('1', { files: { 'data.txt': 'text' } });
  assert.deepEqual(host.usedWorkers[0]?.history, ['run', 'restore']);
});

test('an empty policy runs nothing, unless it is learning', async (context) => {
  await context.test('without learning', async (context) => {
    assert.equal((await openSandbox(context, replyAsClean, { policy: '' }).sandbox.run('1 + 1')).status, 'rejected');
  });
  await context.test('with learning', async (context) => {
    const { sandbox } = openSandbox(context, replyAsClean, { policy: '', learn: true });
    assert.equal((await sandbox.run('1 + 1')).status, 'ok');
    assert.match(sandbox.learned(), /^eval-syntax=BinOp$/m);
  });
});

test('a submission that has not ended delays no other call', async (context) => {
  const { sandbox, host } = openSandbox(context, (received, worker) => {
    if (received.name === 'run' && received.request.scope !== 'submission') replyAsClean(received, worker);
  });
  const submission = sandbox.runSubmission('input()');
  const worker = await waitUntil(() => host.usedWorkers.find(({ requests }) => requests.length > 0));
  assert.equal((await sandbox.run('1')).status, 'ok');
  worker.replyWithValue(null);
  assert.equal((await submission).status, 'ok');
  assert.equal(worker.isTerminated, true);
});

test("a submission is checked against its own policy, not the sandbox's", async (context) => {
  const { sandbox } = openSandbox(context, replyAsClean, { policy: presets.calculator });
  assert.equal((await sandbox.runSubmission('import os')).status, 'ok');
  assert.equal((await sandbox.runSubmission('sorted([])', { policy: 'eval-call=DENY:sorted' })).status, 'rejected');
});

test('a source that was accepted is checked again when its names or limits differ', async (context) => {
  const { sandbox } = openSandbox(context, replyAsClean, { policy: presets.calculator });
  const [source, functions] = ['f(1 + 2)', { f: () => 1 }];
  for (const options of [{}, { functions, limits: { maxNodes: 1 } }]) {
    assert.equal((await sandbox.run(source, { functions })).status, 'ok');
    assert.equal((await sandbox.run(source, options)).status, 'rejected');
  }
});
