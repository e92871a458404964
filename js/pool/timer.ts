import { MAX_TIMER_DELAY_MS } from '../protocol/limits.ts';

// The grace period has two steps, so that a reply which arrived while the page was busy is read before the second ends.
const GRACE_STEP_MS = 50;
export const GRACE_MS = 2 * GRACE_STEP_MS;

/** Setting and clearing a timeout is a large part of a short request, so only timers that outlast a step get one. */
export class TimerScheduler {
  readonly #unscheduled = new Set<() => void>();
  #dueAt = 0;

  add(schedule: () => void, now: number): void {
    this.#unscheduled.add(schedule);
    if (now < this.#dueAt) return;
    this.#dueAt = now + GRACE_STEP_MS;
    setTimeout(() => this.#scheduleAll(), GRACE_STEP_MS);
  }

  remove(schedule: () => void): boolean {
    return this.#unscheduled.delete(schedule);
  }

  #scheduleAll(): void {
    for (const schedule of this.#unscheduled) schedule();
    this.#unscheduled.clear();
    this.#dueAt = 0;
  }
}

/** A timeout that counts only while it is running. */
export class PausableTimer {
  readonly #scheduler: TimerScheduler;
  readonly #onExpiry: () => void;
  #remainingAtPauseMs: number;
  #resumedAt: number | undefined;
  #timeout: ReturnType<typeof setTimeout> | undefined;

  /** `onExpiry` is called GRACE_MS after `durationMs` have been used. */
  constructor(scheduler: TimerScheduler, durationMs: number, onExpiry: () => void) {
    this.#scheduler = scheduler;
    this.#remainingAtPauseMs = durationMs;
    this.#onExpiry = onExpiry;
  }

  get remainingMs(): number {
    return this.#remainingAtPauseMs - (this.#resumedAt === undefined ? 0 : performance.now() - this.#resumedAt);
  }

  /** Only while it is paused. */
  extend(durationMs: number): void {
    this.#remainingAtPauseMs += durationMs;
  }

  restart(durationMs: number): void {
    this.pause();
    this.#remainingAtPauseMs = durationMs;
    this.resume();
  }

  resume(): this {
    if (this.#resumedAt !== undefined) return this;
    this.#resumedAt = performance.now();
    this.#scheduler.add(this.#schedule, this.#resumedAt);
    return this;
  }

  pause(): void {
    if (this.#resumedAt === undefined) return;
    if (!this.#scheduler.remove(this.#schedule)) clearTimeout(this.#timeout);
    this.#remainingAtPauseMs = this.remainingMs;
    this.#resumedAt = undefined;
  }

  readonly #schedule = (): void => {
    const startLastStep = (): void => void (this.#timeout = setTimeout(this.#onExpiry, GRACE_STEP_MS));
    const delayMs = this.remainingMs + GRACE_STEP_MS;
    if (delayMs <= 0) startLastStep();
    else if (delayMs < MAX_TIMER_DELAY_MS) this.#timeout = setTimeout(startLastStep, delayMs);
  };
}
