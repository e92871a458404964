// Decides when a worker that is past its deadline, or was asked to stop, must be terminated.
import type { ErrorData } from '../protocol/errors.ts';
import { GRACE_MS, PausableTimer, type TimerScheduler } from './timer.ts';

// A busy machine can keep a worker from running for several hundred milliseconds.
const MAX_SILENCE_MS = { stateless: GRACE_MS, stateful: 1000 };
// A compromised worker could send heartbeats for ever.
const MAX_OVERRUN_MS = 5000;

export class Watchdog {
  readonly #scheduler: TimerScheduler;
  readonly #maxSilenceMs: number;
  readonly #onExpiry: (reason: ErrorData) => void;
  #lastHeartbeatAt = -Infinity;
  #timer: PausableTimer | undefined;

  /** With `hasState`, a termination would lose variables or files, so the worker may be silent for longer. */
  constructor(scheduler: TimerScheduler, hasState: boolean, onExpiry: (reason: ErrorData) => void) {
    this.#scheduler = scheduler;
    this.#maxSilenceMs = hasState ? MAX_SILENCE_MS.stateful : MAX_SILENCE_MS.stateless;
    this.#onExpiry = onExpiry;
  }

  /** Does nothing if it is already armed. */
  arm(reason: ErrorData, overdueSince: number): void {
    if (!this.#timer) this.#check(reason, overdueSince);
  }

  disarm(): void {
    this.#timer?.pause();
    this.#timer = undefined;
  }

  recordHeartbeat(): void {
    this.#lastHeartbeatAt = performance.now();
  }

  #check(reason: ErrorData, overdueSince: number): void {
    const silenceEnd = Math.max(overdueSince, this.#lastHeartbeatAt) + this.#maxSilenceMs;
    const remainingMs = Math.min(silenceEnd, overdueSince + MAX_OVERRUN_MS) - performance.now();
    if (remainingMs <= 0) return this.#onExpiry(reason);
    const checkAgain = (): void => this.#check(reason, overdueSince);
    this.#timer = new PausableTimer(this.#scheduler, remainingMs - GRACE_MS, checkAgain).resume();
  }
}
