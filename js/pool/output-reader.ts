// Reads a request's output messages, and enforces their format, size and rate.
import { STEP_BYTES, type Steps } from '../protocol/codec/scalars.ts';
import { CLOCK_READ_WORK, consumeSlice, startNextSlice } from '../protocol/codec/time-slice.ts';
import { type Display, parseDisplay } from '../protocol/display.ts';
import { MAX_DISPLAY_COUNT, OUTPUT_BURST_COUNT, OUTPUT_INTERVAL_MS, type ResourceLimits } from '../protocol/limits.ts';
import { CHUNK_HEADER_BYTES, OUTPUT_CHANNELS, type Stream } from '../protocol/worker-messages.ts';

export interface OutputListener {
  onOutput?: (stream: Stream, text: string) => void;
  onDisplay?: (display: Display) => void;
  /** Called once if output is dropped. */
  onTruncated?: () => void;
}

// For final flushes, and for the difference between the page's clock and the worker's.
const TOLERATED_MESSAGE_COUNT = 50;

export class OutputReader {
  /** Whether a `read` is waiting for its next time slice. */
  isReading = false;
  readonly #listener: OutputListener;
  readonly #onTimeSpent: (durationMs: number) => void;
  readonly #decoders: Partial<Record<Stream, TextDecoder>> = {};
  readonly #startedAt = performance.now();
  #messageCredit = OUTPUT_BURST_COUNT + TOLERATED_MESSAGE_COUNT;
  #remainingTextBytes: number;
  #remainingDisplayBytes: number;
  #displayCount = 0;
  #isTruncated = false;
  #isClosed = false;

  /** `onTimeSpent` gets the duration of each part of a `read`, which includes the listener's time. */
  constructor(
    { maxOutputBytes, maxValueBytes }: ResourceLimits,
    listener: OutputListener,
    onTimeSpent: (durationMs: number) => void,
  ) {
    this.#onTimeSpent = onTimeSpent;
    this.#remainingTextBytes = maxOutputBytes;
    this.#remainingDisplayBytes = maxValueBytes;
    this.#listener = listener;
  }

  allowExtraMessages(count: number): void {
    this.#messageCredit += count;
  }

  /** Throws if `body` breaks a rule. Returns a promise if it takes several time slices; the next call must wait for it. */
  read(body: Uint8Array): Promise<void> | void {
    const earnedCredit = (performance.now() - this.#startedAt) / OUTPUT_INTERVAL_MS;
    if (--this.#messageCredit + earnedCredit < 0) throw new Error('output messages exceed the rate limit');
    return this.#runSteps(this.#readChunks(body));
  }

  /** Returns false if it was marked before. */
  markTruncated(): boolean {
    if (this.#isTruncated) return false;
    this.#isTruncated = true;
    this.#listener.onTruncated?.();
    return true;
  }

  /** Ends a `read` in progress. */
  close(): void {
    this.#isClosed = true;
  }

  #runSteps(steps: Steps<void>): Promise<void> | void {
    const startedAt = performance.now();
    this.isReading = false;
    while (!this.isReading && !this.#isClosed && !steps.next().done) {
      // A listener's cost is unknown, so each step reads the clock.
      this.isReading = consumeSlice(CLOCK_READ_WORK);
    }
    this.#onTimeSpent(performance.now() - startedAt);
    if (this.isReading) return startNextSlice().then(() => this.#runSteps(steps));
  }

  *#readChunks(body: Uint8Array): Steps<void> {
    const view = new DataView(body.buffer, body.byteOffset, body.length);
    for (let offset = 0; offset < body.length;) {
      const channel = OUTPUT_CHANNELS[view.getUint8(offset)];
      const start = offset + CHUNK_HEADER_BYTES;
      offset = start + view.getUint32(offset + 1, true);
      if (!channel || offset === start || offset > body.length) throw new Error('an output chunk is malformed');
      const bytes = body.subarray(start, offset);
      yield* channel === 'display' ? this.#readDisplay(bytes) : this.#readText(channel, bytes);
      if (offset < body.length) yield;
    }
  }

  *#readText(stream: Stream, bytes: Uint8Array): Steps<void> {
    if ((this.#remainingTextBytes -= bytes.length) < 0) throw new Error('output exceeds maxOutputBytes');
    const decoder = (this.#decoders[stream] ??= new TextDecoder('utf-8', { ignoreBOM: true }));
    for (let start = 0; start < bytes.length; start += STEP_BYTES) {
      if (start > 0) yield;
      this.#listener.onOutput?.(stream, decoder.decode(bytes.subarray(start, start + STEP_BYTES), { stream: true }));
    }
  }

  *#readDisplay(bytes: Uint8Array): Steps<void> {
    if ((this.#remainingDisplayBytes -= bytes.length) < 0) throw new Error('displays exceed maxValueBytes');
    if (++this.#displayCount > MAX_DISPLAY_COUNT) throw new Error(`there are more than ${MAX_DISPLAY_COUNT} displays`);
    const display = yield* parseDisplay(bytes);
    this.#listener.onDisplay?.(display);
  }
}
