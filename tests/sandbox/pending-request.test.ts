import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';
import type { HostCallHandler, RequestOptions } from '../../js/pool/pending-request.ts';
import { GRACE_MS } from '../../js/pool/timer.ts';
import { WorkerClient } from '../../js/pool/worker-client.ts';
import { encode } from '../../js/protocol/codec/encode.ts';
import { ABORT_ERROR, MALFORMED_REPLY_ERROR, TIMEOUT_ERROR } from '../../js/protocol/errors.ts';
import type { HostMessage } from '../../js/protocol/operations.ts';
import type { RequestEvent } from '../../js/protocol/worker-messages.ts';
import { mockClock, waitUntil } from './support/clock.ts';
import { FakeWorker, LIMITS } from './support/fake-host.ts';

const TIMEOUT_MS = 1000;
const TOOL_CALL = { type: 'call', body: encode({ type: 'tool', id: 1, name: 'f', args: [], keywords: {} }) } as const;

function startRequest(context: TestContext, options: Partial<RequestOptions> = {}) {
  const [clock, worker] = [mockClock(context), new FakeWorker()];
  const client = new WorkerClient(worker, LIMITS, () => undefined);
  const reply = client.request('install', { wheels: [] }, { timeoutMs: TIMEOUT_MS, ...options });
  const assertTerminatedAfter = (durationMs: number): void => {
    clock.advance(durationMs - 1);
    assert.equal(worker.isTerminated, false);
    clock.advance(1);
    assert.equal(worker.isTerminated, true);
  };
  return { clock, worker, client, reply, assertTerminatedAfter };
}

function createStdoutEvent(text: string, isThrottled = false): RequestEvent {
  return {
    type: 'output',
    body: Uint8Array.of(0, text.length, 0, 0, 0, ...new TextEncoder().encode(text)),
    isThrottled,
  };
}

/** Each call stays open until the test resolves its entry in `calls`. */
function createHostCalls(limits: Partial<HostCallHandler> = {}) {
  const calls: PromiseWithResolvers<HostMessage>[] = [];
  const dispatch = (): Promise<HostMessage> => {
    const call = Promise.withResolvers<HostMessage>();
    calls.push(call);
    return call.promise;
  };
  return { calls, hostCalls: { maxCalls: 10, maxWaitMs: Infinity, dispatch, ...limits } };
}

test('a reply ends the request and its timeout', async (context) => {
  const { clock, worker, reply } = startRequest(context);
  worker.reply({ failedWheel: null });
  assert.deepEqual(await reply, { result: { failedWheel: null }, error: null });
  clock.advance(10 * TIMEOUT_MS);
  assert.equal(worker.isTerminated, false);
});

test('a silent worker is terminated after the timeout and the grace period', async (context) => {
  const { reply, assertTerminatedAfter } = startRequest(context);
  assertTerminatedAfter(TIMEOUT_MS + GRACE_MS);
  assert.deepEqual(await reply, { error: TIMEOUT_ERROR });
});

test('a worker that has state may be silent for one second', (context) => {
  startRequest(context, { hasState: true }).assertTerminatedAfter(TIMEOUT_MS + 1000);
});

test('heartbeats delay a termination by at most five seconds', (context) => {
  const { clock, worker } = startRequest(context);
  while (!worker.isTerminated && performance.now() < 20_000) {
    worker.emit({ type: 'heartbeat', canInterrupt: true });
    clock.advance(20);
  }
  const overrunMs = performance.now() - TIMEOUT_MS;
  assert.ok(overrunMs >= 5000 && overrunMs <= 5000 + GRACE_MS, `terminated after ${overrunMs} ms`);
});

test('with `reportsStart`, the timeout starts at `started`', (context) => {
  const { clock, worker, assertTerminatedAfter } = startRequest(context, { environment: { reportsStart: true } });
  clock.advance(5 * TIMEOUT_MS);
  worker.emit({ type: 'started' });
  assertTerminatedAfter(TIMEOUT_MS + GRACE_MS);
});

test('a signal terminates the worker at once', async (context) => {
  const controller = new AbortController();
  const { worker, reply } = startRequest(context, { signal: controller.signal });
  controller.abort();
  assert.equal(worker.isTerminated, true);
  assert.deepEqual(await reply, { error: ABORT_ERROR });
});

test('a graceful stop is sent to the worker before it is terminated', async (context) => {
  const controller = new AbortController();
  const { worker, reply, assertTerminatedAfter } = startRequest(context, {
    signal: controller.signal,
    stopsGracefully: true,
  });
  controller.abort();
  assert.deepEqual(await worker.decodeHostMessages(), [{ type: 'stop', rule: 'signal', message: ABORT_ERROR.message }]);
  assertTerminatedAfter(GRACE_MS);
  assert.deepEqual(await reply, { error: ABORT_ERROR });
});

test('the timeout pauses during a tool call', async (context) => {
  const { calls, hostCalls } = createHostCalls();
  const { clock, worker } = startRequest(context, { hostCalls });
  worker.emit(TOOL_CALL);
  const call = await waitUntil(() => calls[0]);
  clock.advance(10 * TIMEOUT_MS);
  call.resolve({ type: 'result', id: 1, value: 42 });
  await waitUntil(() => worker.history.includes('host-message'));
  assert.deepEqual(await worker.decodeHostMessages(), [{ type: 'result', id: 1, value: 42 }]);
  clock.advance(TIMEOUT_MS);
  assert.equal(worker.isTerminated, false);
  clock.advance(2 * GRACE_MS);
  assert.equal(worker.isTerminated, true);
});

test('a tool call that exceeds `maxWaitMs` stops the request', async (context) => {
  const { calls, hostCalls } = createHostCalls({ maxWaitMs: 300 });
  const { worker, reply, assertTerminatedAfter } = startRequest(context, { hostCalls });
  worker.emit(TOOL_CALL);
  await waitUntil(() => calls[0]);
  assertTerminatedAfter(300 + GRACE_MS);
  assert.equal((await reply).error?.rule, 'maxWaitMs');
});

test('the page enforces `maxCalls` itself', async (context) => {
  const { calls, hostCalls } = createHostCalls({ maxCalls: 2 });
  const { worker, reply } = startRequest(context, { hostCalls });
  for (let count = 0; count < 5; count++) worker.emit(TOOL_CALL);
  assert.match((await reply).error?.message ?? '', /tool call 3 exceeds maxCalls=2/);
  assert.equal(calls.length, 2);
});

test('output that arrives while a call is decoded keeps its order', async (context) => {
  const events: string[] = [];
  const dispatch = (): Promise<HostMessage> => (events.push('call'), new Promise(() => undefined));
  const { hostCalls } = createHostCalls({ dispatch });
  const { worker } = startRequest(context, { hostCalls, onOutput: (_stream, text) => events.push(text) });
  for (const event of [createStdoutEvent('before'), TOOL_CALL, createStdoutEvent('after')]) worker.emit(event);
  await waitUntil(() => events.length === 3);
  assert.deepEqual(events, ['before', 'call', 'after']);
});

test('terminating a worker whose output is throttled reports truncation', (context) => {
  const onTruncated = context.mock.fn();
  const { worker, client } = startRequest(context, { onTruncated });
  worker.emit(createStdoutEvent('text', true));
  client.terminate();
  assert.equal(onTruncated.mock.callCount(), 1);
});

const PROTOCOL_VIOLATIONS: [expectedMessage: RegExp, events: object[]][] = [
  [/unknown type/, [{ type: 'ready' }]],
  [/no body/, [{ type: 'reply', body: 'text' }]],
  [/started twice/, [{ type: 'started' }]],
  [/truncated twice/, [{ type: 'truncated' }, { type: 'truncated' }]],
  [/exceeds maxOutputBytes/, [createStdoutEvent('x'.repeat(LIMITS.maxOutputBytes + 1))]],
  [/chunk is malformed/, [{ type: 'output', body: Uint8Array.of(0, 9, 0, 0, 0, 65) }]],
  [/heartbeats exceed/, [{ type: 'heartbeat' }, { type: 'heartbeat' }]],
  [/too many partial replies/, [{ type: 'partial-reply', body: encode(null) }]],
  [/neither tools nor live input/, [TOOL_CALL]],
];

for (const [expectedMessage, events] of PROTOCOL_VIOLATIONS) {
  test(`a protocol violation is a crash: ${expectedMessage.source}`, async (context) => {
    const { worker, reply } = startRequest(context);
    for (const event of events) worker.emit(event as RequestEvent);
    const { error } = await reply;
    assert.equal(error?.code, 'crashed');
    assert.match(error.message, expectedMessage);
    assert.equal(worker.isTerminated, true);
  });
}

test('a reply with another nonce is a crash', async (context) => {
  const { worker, reply } = startRequest(context);
  worker.onMessage?.({ type: 'reply', nonce: 'earlier', body: encode({ result: { failedWheel: null }, error: null }) });
  assert.match((await reply).error?.message ?? '', /wrong nonce/);
});

for (const [description, result, error] of [
  ['a result of the wrong shape', { failedWheel: 1 }, null],
  [
    'an error code that only the page may give',
    { failedWheel: null },
    { code: 'crashed', type: '', message: '', line: null },
  ],
] as const) {
  test(`${description} is a malformed reply`, async (context) => {
    const { worker, reply } = startRequest(context);
    worker.reply(result, error);
    assert.deepEqual(await reply, { error: MALFORMED_REPLY_ERROR });
    assert.equal(worker.isTerminated, true);
  });
}

test('files that cannot be written fail the request but not the worker', async (context) => {
  const { worker, reply } = startRequest(context);
  worker.emit({ type: 'unwritable', message: 'the disk is full' });
  assert.partialDeepStrictEqual(await reply, { error: { type: 'OSError', message: 'the disk is full' } });
  assert.equal(worker.isTerminated, false);
});

test('a message between requests terminates the worker', async (context) => {
  const { worker, reply } = startRequest(context);
  worker.reply({ failedWheel: null });
  await reply;
  worker.emit({ type: 'heartbeat', canInterrupt: true });
  assert.equal(worker.isTerminated, true);
});

test("an output listener's time does not count against the timeout", async (context) => {
  const onOutput = (): void => clock.advance(TIMEOUT_MS / 2);
  const { clock, worker, reply, assertTerminatedAfter } = startRequest(context, { onOutput });
  worker.emit(createStdoutEvent('a'));
  worker.emit(createStdoutEvent('b'));
  assertTerminatedAfter(TIMEOUT_MS + GRACE_MS);
  assert.deepEqual(await reply, { error: TIMEOUT_ERROR });
});
