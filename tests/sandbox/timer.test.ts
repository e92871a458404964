import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';
import { GRACE_MS, PausableTimer, TimerScheduler } from '../../js/pool/timer.ts';
import { mockClock } from './support/clock.ts';

function startTimer(context: TestContext, durationMs: number) {
  const [clock, onExpiry] = [mockClock(context), context.mock.fn()];
  const timer = new PausableTimer(new TimerScheduler(), durationMs, onExpiry).resume();
  const assertExpiresAfter = (remainingMs: number): void => {
    clock.advance(remainingMs + GRACE_MS - 1);
    assert.equal(onExpiry.mock.callCount(), 0);
    clock.advance(1);
    assert.equal(onExpiry.mock.callCount(), 1);
  };
  return { clock, timer, onExpiry, assertExpiresAfter };
}

for (const durationMs of [1, 1000]) {
  test(`a timer of ${durationMs} ms expires after that and the grace period`, (context) => {
    startTimer(context, durationMs).assertExpiresAfter(durationMs);
  });
}

test('paused time does not count', (context) => {
  const { clock, timer, assertExpiresAfter } = startTimer(context, 1000);
  clock.advance(400);
  timer.pause();
  clock.advance(5000);
  assert.equal(timer.remainingMs, 600);
  timer.resume();
  assertExpiresAfter(600);
});

test('`restart` replaces the remaining time, even in the grace period', (context) => {
  const { clock, timer, assertExpiresAfter } = startTimer(context, 100);
  clock.advance(100 + GRACE_MS - 1);
  timer.restart(300);
  assertExpiresAfter(300);
});

for (const durationMs of [2 ** 31, Infinity]) {
  test(`a duration of ${durationMs} ms does not overflow setTimeout`, (context) => {
    const { clock, onExpiry } = startTimer(context, durationMs);
    clock.advance(1000);
    assert.equal(onExpiry.mock.callCount(), 0);
  });
}

test('short timers share one timeout', (context) => {
  mockClock(context);
  const [scheduler, setTimeoutSpy] = [new TimerScheduler(), context.mock.method(globalThis, 'setTimeout')];
  for (let count = 0; count < 100; count++) new PausableTimer(scheduler, 1000, () => undefined).resume().pause();
  assert.equal(setTimeoutSpy.mock.callCount(), 1);
  setTimeoutSpy.mock.restore();
});
