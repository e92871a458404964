// The decoder's scheduling, on an injected clock.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode } from '../../js/protocol/codec/decode.ts';
import { encode } from '../../js/protocol/codec/encode.ts';

const NUMBERS = Array.from({ length: 500_000 }, (_, index) => index);
let now = 0;

/** Each read of the clock advances it by `stepMs`. Returns the mock whose calls are the yields to the event loop. */
function installClock({ mock }, stepMs) {
  now += 1000;
  mock.method(performance, 'now', () => (now += stepMs));
  return mock.method(globalThis, 'MessageChannel').mock;
}

test('a large value that takes no time yields at most once', async (context) => {
  const yields = installClock(context, 0);
  assert.deepEqual(await decode(encode(NUMBERS)), NUMBERS);
  assert.ok(yields.callCount() <= 1);
});

test('each BigInt key that takes a time slice gets a task of its own', async (context) => {
  const yields = installClock(context, 10);
  const keys = new Set(Array.from({ length: 50 }, (_, index) => BigInt(index) << 64n));
  assert.deepEqual(await decode(encode(keys)), keys);
  assert.ok(yields.callCount() >= keys.size);
});

test('many small values in one task yield too, and none is interrupted', async (context) => {
  const yields = installClock(context, 10);
  const options = { signal: AbortSignal.abort(), deadline: 0 };
  for (let index = 0; index < 10_000; index++) assert.deepEqual(await decode(encode([index]), options), [index]);
  assert.ok(yields.callCount() > 1);
});

test('the deadline and the signal each interrupt a slow value', async (context) => {
  installClock(context, 10);
  await assert.rejects(decode(encode(NUMBERS), { deadline: now + 100 }), { reason: 'deadline' });
  await assert.rejects(decode(encode(NUMBERS), { signal: AbortSignal.abort() }), { reason: 'signal' });
});
