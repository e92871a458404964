// Divides long work on the main thread into tasks. The state is shared, so that many short jobs in one task yield too.
import { waitForNextTask } from '../../support/async.ts';

const SLICE_MS = 10;
/** Work units between two reads of the clock. Decoding a number is one unit. */
export const CLOCK_READ_WORK = 4096;

let pendingWork = 0;
let sliceEnd = 0;

/** Records `work` units, and returns whether the caller must await `startNextSlice`. */
export function consumeSlice(work: number): boolean {
  if ((pendingWork += work) < CLOCK_READ_WORK) return false;
  pendingWork = 0;
  return performance.now() >= sliceEnd;
}

export async function startNextSlice(): Promise<void> {
  await waitForNextTask();
  sliceEnd = performance.now() + SLICE_MS;
}
