// A mocked clock for `setTimeout` and `performance.now`, so that no test waits in real time.
import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { setImmediate } from 'node:timers/promises';

const MAX_TASK_COUNT = 10_000;

export interface MockClock {
  /** Runs the timers that fall due, one millisecond at a time. */
  advance(durationMs: number): void;
}

export function mockClock({ mock }: TestContext): MockClock {
  let now = 0;
  mock.timers.enable({ apis: ['setTimeout'] });
  mock.method(performance, 'now', () => now);
  return {
    advance(durationMs) {
      for (const end = now + durationMs; now < end;) {
        now++;
        mock.timers.tick(1);
      }
    },
  };
}

/** Runs the event loop, without advancing the clock, until `getValue` returns a truthy value. */
export async function waitUntil<T>(getValue: () => T): Promise<NonNullable<T>> {
  for (let taskCount = 0; taskCount < MAX_TASK_COUNT; taskCount++) {
    const value = getValue();
    if (value) return value;
    await setImmediate();
  }
  assert.fail(`still false after ${MAX_TASK_COUNT} tasks: ${getValue.toString()}`);
}

/** Whether `promise` settles without the clock advancing. */
export function isSettled(promise: Promise<unknown>): Promise<boolean> {
  const settlement = promise.then(
    () => true,
    () => true,
  );
  return Promise.race([settlement, setImmediate(false)]);
}
