import assert from 'node:assert/strict';
import { test } from 'node:test';
import { waitUntil } from './support/clock.ts';
import type { FakeHost, RequestHandler } from './support/fake-host.ts';
import { openSandbox } from './support/open-sandbox.ts';

const [CRASH, HANG] = ['"crash"', '"hang"'];

const handleCell: RequestHandler = ({ name, request }, worker) => {
  assert.equal(name, 'run');
  if (request.source === CRASH) worker.crash();
  else if (request.source !== HANG) worker.replyWithValue(1, { globalNames: [] });
};

/** For each worker, the sources that it has received. */
const listSources = ({ usedWorkers }: FakeHost): string[][] =>
  usedWorkers.map(({ requests }) => requests.flatMap(({ name, request }) => (name === 'run' ? [request.source] : [])));

test('cells share one worker', async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel();
  const results = await Promise.all([kernel.run('1'), kernel.run('2')]);
  assert.deepEqual(
    results.map(({ stateLost }) => stateLost),
    [false, false],
  );
  assert.deepEqual(listSources(host), [['1', '2']]);
});

test('without checkpoints, a crash reports the state loss in that cell only', async (context) => {
  const kernel = await openSandbox(context, handleCell).sandbox.kernel({ checkpoints: false });
  assert.partialDeepStrictEqual(await kernel.run(CRASH), { status: 'crashed', stateLost: true });
  assert.partialDeepStrictEqual(await kernel.run('1'), { status: 'ok', stateLost: false });
});

test('without checkpoints, a worker lost between cells is reported by the next cell that runs', async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel({ checkpoints: false });
  await kernel.run('1');
  host.usedWorkers[0]?.onFailure?.('its frame was removed');
  await kernel.ready();
  assert.partialDeepStrictEqual(await kernel.run('1 +'), { status: 'rejected', stateLost: false });
  assert.partialDeepStrictEqual(await kernel.run('2'), { status: 'ok', stateLost: true });
  assert.partialDeepStrictEqual(await kernel.run('3'), { status: 'ok', stateLost: false });
});

test("each new worker gets the kernel's names before its first cell", async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel({ names: { size: 3 } });
  await kernel.run(CRASH);
  await kernel.run('size');
  assert.deepEqual(listSources(host), [
    ['', CRASH],
    ['', 'size'],
  ]);
});

test('a cell that hangs is rolled back one second after its timeout', async (context) => {
  const { sandbox, host, clock } = openSandbox(context, handleCell);
  const result = (await sandbox.kernel()).run(HANG, { timeoutMs: 500 });
  await waitUntil(() => listSources(host)[0]?.includes(HANG));
  clock.advance(1500);
  assert.partialDeepStrictEqual(await result, {
    status: 'interrupted',
    stateLost: false,
    rolledBack: true,
    error: { message: 'eval-timeout=500ms' },
  });
});

test('`restart` interrupts the running and the queued cells, and later cells report no loss', async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel();
  const results = Promise.all([kernel.run(HANG), kernel.run('1')]);
  await waitUntil(() => listSources(host)[0]?.includes(HANG));
  await kernel.restart();
  assert.deepEqual(
    (await results).map(({ status }) => status),
    ['interrupted', 'interrupted'],
  );
  assert.partialDeepStrictEqual(await kernel.run('2'), { status: 'ok', stateLost: false });
  assert.deepEqual(listSources(host), [[HANG], ['2']]);
});

test('`close` interrupts the running cell and rejects the queued ones', async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel();
  const [runningCell, queuedCell] = [kernel.run(HANG), kernel.run('1')];
  await waitUntil(() => listSources(host)[0]?.includes(HANG));
  kernel.close();
  await assert.rejects(queuedCell, /the kernel is closed/);
  assert.equal((await runningCell).status, 'interrupted');
  assert.equal(host.usedWorkers[0]?.isTerminated, true);
});

const ROLLED_BACK = { stateLost: false, rolledBack: true };
const LOST = { stateLost: true, rolledBack: false };
const UNCHANGED = { status: 'ok', stateLost: false, rolledBack: false };

test("after a crash, a new worker continues from the last cell's checkpoint", async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel({ names: { size: 3 } });
  const results = await Promise.all(['1', '2', CRASH, '3'].map((source) => kernel.run(source)));
  assert.partialDeepStrictEqual(results, [UNCHANGED, UNCHANGED, ROLLED_BACK, UNCHANGED]);
  assert.deepEqual(listSources(host), [['', '1', '2', CRASH], ['3']]);
  assert.deepEqual(host.usedWorkers[1]?.receivedRecords, [',1', ',1,2']);
});

test('a worker lost between cells loses nothing', async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel();
  await kernel.run('1');
  await kernel.ready();
  host.usedWorkers[0]?.onFailure?.('its frame was removed');
  assert.partialDeepStrictEqual(await kernel.run('2'), UNCHANGED);
  assert.deepEqual(host.usedWorkers[1]?.receivedRecords, ['1']);
});

for (const [name, behavior] of Object.entries({
  fails: { canCapture: false },
  'is malformed': { isMalformed: true },
})) {
  test(`if the last checkpoint ${name}, a crash loses the state and no older one is loaded`, async (context) => {
    const { sandbox, host } = openSandbox(context, handleCell);
    const kernel = await sandbox.kernel();
    await kernel.run('1');
    await kernel.ready();
    Object.assign(host.commandBehavior, behavior);
    await kernel.run('2');
    await assert.rejects(kernel.fork(), /cannot be forked/);
    assert.partialDeepStrictEqual(await kernel.run(CRASH), LOST);
    await kernel.ready();
    assert.deepEqual(host.usedWorkers[1]?.history, ['track-changes']);
  });
}

test('a checkpoint that does not load fails a fork, and is reported by the next cell', async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel();
  await kernel.run('1');
  host.commandBehavior.canLoad = false;
  await assert.rejects(kernel.fork(), /cannot be forked/);
  await kernel.run(CRASH);
  assert.partialDeepStrictEqual(await kernel.run('2'), { status: 'ok', ...LOST });
});

test("a fork has the cells queued before it, and none of its parent's later ones", async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel();
  const [, copy] = await Promise.all([kernel.run('1'), kernel.fork(), kernel.run('2')]);
  await copy.run(CRASH);
  await copy.ready();
  assert.deepEqual(
    host.usedWorkers.map(({ receivedRecords }) => receivedRecords),
    [[], ['1'], ['1']],
  );
});

test('without checkpoints, only a fork captures one', async (context) => {
  const { sandbox, host } = openSandbox(context, handleCell);
  const kernel = await sandbox.kernel({ checkpoints: false });
  await kernel.run('1');
  const copy = await kernel.fork();
  assert.partialDeepStrictEqual(await copy.run(CRASH), LOST);
  assert.deepEqual(host.histories, [
    ['run', 'captureCheckpoint'],
    ['sendRecords', 'loadCheckpoint', 'run'],
  ]);
  await assert.rejects(sandbox.kernel({ checkpoints: 0 as never }), /checkpoints must be true or false/);
});
