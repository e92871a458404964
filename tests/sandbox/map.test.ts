import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode } from '../../js/protocol/codec/decode.ts';
import { encode } from '../../js/protocol/codec/encode.ts';
import type { MapRequest } from '../../js/protocol/operations.ts';
import type { RunResult } from '../../js/sandbox/run/types.ts';
import { waitUntil } from './support/clock.ts';
import type { FakeWorker, RequestHandler } from './support/fake-host.ts';
import { openSandbox } from './support/open-sandbox.ts';

const createItems = (...values: unknown[]): object[] => values.map((x) => ({ x }));
const summarize = (results: RunResult[]): unknown[] =>
  results.map(({ status, value, error }) => value ?? error?.rule ?? status);

/** Returns each item's `x`, except that 'crash' and 'hang' do what they say. Unflushed results are then lost. */
function createMapHandler() {
  const state = { hangCount: 0 };
  async function runItems({ items, startIndex, flushIntervalMs }: MapRequest, worker: FakeWorker): Promise<void> {
    const entries: unknown[] = [];
    const takeResult = (): object => ({ entries: entries.splice(0), remainingOutputBytes: 0, isClean: true });
    for (const { x } of ((await decode(items)) as { x: unknown }[]).slice(startIndex)) {
      if (x === 'crash') return worker.crash();
      if (x === 'hang') return void state.hangCount++;
      entries.push(x, String(x));
      if (flushIntervalMs === 0)
        worker.emit({ type: 'partial-reply', body: encode({ result: takeResult(), error: null }) });
    }
    worker.reply(takeResult());
  }
  const handleRequest: RequestHandler = ({ name, request }, worker) => {
    assert.equal(name, 'map');
    void runItems(request, worker);
  };
  return { state, handleRequest };
}

test('a map without failures takes one request, and leaves its worker for the next', async (context) => {
  const { sandbox, host } = openSandbox(context, createMapHandler().handleRequest);
  assert.deepEqual(summarize(await sandbox.map('x', createItems(1, 2, 3))), [1, 2, 3]);
  await sandbox.map('x', createItems(4));
  assert.deepEqual(
    host.usedWorkers.map(({ history }) => history),
    [['map', 'map']],
  );
});

test('only the items that crash a worker fail', async (context) => {
  const { sandbox } = openSandbox(context, createMapHandler().handleRequest);
  const results = await sandbox.map('x', createItems(1, 'crash', 2, 3, 'crash', 'crash', 4));
  assert.deepEqual(summarize(results), [1, 'crashed', 2, 3, 'crashed', 'crashed', 4]);
});

test('only the item that hangs times out', async (context) => {
  const { state, handleRequest } = createMapHandler();
  const { sandbox, clock } = openSandbox(context, handleRequest);
  const results = sandbox.map('x', createItems(1, 'hang', 2), { timeoutMs: 100 });
  for (const hangCount of [1, 2]) {
    await waitUntil(() => state.hangCount === hangCount);
    clock.advance(300);
  }
  assert.deepEqual(summarize(await results), [1, 'eval-timeout', 2]);
});

test('results that were lost with a worker are recovered after totalMs', async (context) => {
  const { state, handleRequest } = createMapHandler();
  const { sandbox, clock } = openSandbox(context, handleRequest);
  const results = sandbox.map('x', createItems(1, 2, 'hang', 3), { timeoutMs: Infinity, totalMs: 1000 });
  for (const hangCount of [1, 2]) {
    await waitUntil(() => state.hangCount === hangCount);
    clock.advance(1200);
  }
  assert.deepEqual(summarize(await results), [1, 2, 'totalMs', 'totalMs']);
});

test('a Stop interrupts the remaining items and starts no other worker', async (context) => {
  const [{ state, handleRequest }, controller] = [createMapHandler(), new AbortController()];
  const { sandbox, host, clock } = openSandbox(context, handleRequest);
  const results = sandbox.map('x', createItems('hang', 1), { signal: controller.signal });
  await waitUntil(() => state.hangCount === 1);
  controller.abort();
  clock.advance(200);
  assert.deepEqual(summarize(await results), ['signal', 'signal']);
  assert.equal(host.usedWorkers.length, 1);
});

test('a worker that returns more results than items has crashed', async (context) => {
  const { sandbox } = openSandbox(context, (_received, worker) =>
    worker.reply({ entries: [1, '1', 2, '2'], remainingOutputBytes: 0 }),
  );
  assert.deepEqual(summarize(await sandbox.map('x', createItems(1))), ['crashed']);
});

test('results keep the order of the items across two workers', async (context) => {
  const { sandbox, host } = openSandbox(context, createMapHandler().handleRequest, {}, 2);
  const values = Array.from({ length: 25_000 }, (_, index) => index);
  assert.deepEqual(
    summarize(
      await sandbox.map(
        'x',
        values.map((x) => ({ x })),
      ),
    ),
    values,
  );
  assert.equal(host.usedWorkers.length, 2);
});
