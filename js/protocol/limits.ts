// The limits that the page enforces and an honest worker keeps to.

export interface ResourceLimits {
  /** The interpreter's memory, in each worker. */
  maxMemoryBytes: number;
  /** What one run may print, on both streams together. */
  maxOutputBytes: number;
  /** The encoded size of `names`, and of what comes back. */
  maxValueBytes: number;
}

/** With the limit that only the page needs. */
export interface SizeLimits extends ResourceLimits {
  maxSourceBytes: number;
}

/** A worker may send this many output messages at once, and then one per interval. */
export const OUTPUT_BURST_COUNT = 1000;
export const OUTPUT_INTERVAL_MS = 10;
export const MAX_DISPLAY_COUNT = 10_000;

/** A larger body is sent in parts of this size, because the page receives each message in one task. */
export const BODY_PART_BYTES = 4_000_000;

export const MAX_TOTAL_FILE_BYTES = 64_000_000;
export const MAX_FILE_COUNT = 10_000;

/** A longer delay overflows `setTimeout`, which then fires at once. */
export const MAX_TIMER_DELAY_MS = 2 ** 31 - 1;
