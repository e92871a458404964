import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';
import { SparePool } from '../../js/pool/spare-pool.ts';
import { isSettled, mockClock, waitUntil } from './support/clock.ts';
import { FakeHost, LIMITS } from './support/fake-host.ts';

function createPool(context: TestContext, hostFields: Partial<FakeHost> = {}) {
  const [clock, host] = [mockClock(context), Object.assign(new FakeHost(), hostFields)];
  return { clock, host, pool: new SparePool(host, LIMITS) };
}

test('a spare that is taken is replaced after a delay', async (context) => {
  const { clock, host, pool } = createPool(context);
  await pool.waitForSpare();
  await pool.take();
  assert.equal(host.workers.length, 1);
  clock.advance(25);
  assert.equal(host.workers.length, 2);
});

test('a spare that the caller had to wait for is replaced at once', async (context) => {
  const { clock, host, pool } = createPool(context);
  const client = pool.take();
  clock.advance(10);
  await client;
  assert.equal(host.workers.length, 2);
});

for (const [name, useSpare] of Object.entries({
  take: (pool: SparePool) => pool.take(),
  waitForSpare: (pool: SparePool) => pool.waitForSpare(),
})) {
  test(`${name} replaces a spare that was lost`, async (context) => {
    const { host, pool } = createPool(context);
    await pool.waitForSpare();
    host.workers[0]?.onFailure?.('its frame was removed');
    await useSpare(pool);
    assert.deepEqual(
      host.workers.map(({ isTerminated }) => isTerminated),
      [true, false],
    );
  });
}

test('`waitForTerminations` waits while more than maxLeakedThreads busy workers are terminating', async (context) => {
  const { clock, pool } = createPool(context);
  const busyClient = await pool.take();
  void busyClient.request('install', { wheels: [] }, { timeoutMs: Infinity });
  busyClient.terminate();
  assert.equal(await isSettled(pool.waitForTerminations(1)), true);
  const terminations = pool.waitForTerminations(0);
  clock.advance(2499);
  assert.equal(await isSettled(terminations), false);
  clock.advance(1);
  assert.equal(await isSettled(terminations), true);
});

test('an idle worker that is terminated is not waited for', async (context) => {
  const { pool } = createPool(context);
  (await pool.take()).terminate();
  assert.equal(await isSettled(pool.waitForTerminations(0)), true);
});

test('a failed start rejects, and the next call starts another worker', async (context) => {
  const { host, pool } = createPool(context, { handshake: { type: 'failed', message: 'no memory' } });
  await assert.rejects(pool.take(), /could not start a worker: no memory/);
  assert.equal(host.workers[0]?.isTerminated, true);
  host.handshake = { type: 'ready' };
  assert.equal((await pool.take()).isAlive, true);
});

test('a worker that sends no handshake times out', async (context) => {
  const { clock, host, pool } = createPool(context, { handshake: undefined });
  const client = pool.take();
  await waitUntil(() => host.workers[0]?.onMessage);
  clock.advance(60_000);
  await assert.rejects(client, /no handshake within 60 s/);
});

test('`close` terminates live and starting workers, and closes the host', async (context) => {
  const { host, pool } = createPool(context);
  await pool.take();
  const [startingClient, reason] = [pool.take(), new Error('closed')];
  pool.close(reason);
  await assert.rejects(startingClient, reason);
  assert.deepEqual(
    host.workers.map(({ isTerminated }) => isTerminated),
    [true, true],
  );
  assert.equal(host.closeReason, reason);
});
