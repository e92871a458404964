// Globals of the test page. fixtures.mjs exports them too, so a function sent to the page uses the same names.

/** A timeout that a few milliseconds of work never reach, even on a slow machine. */
export const SHORT_TIMEOUT_MS = 1500;

/** Overflows the browser's own stack in C code, which crashes the worker. */
export const STACK_OVERFLOW_SOURCE =
  'items = iter([0])\nfor _ in range(100_000): items = filter(None, items)\nnext(items)';

/** Like `Promise.all(array.map(transform))` for an object's values, so that a failure names a key, not an index. */
export async function mapValues(object, transform = (value) => value) {
  const entries = Object.entries(object).map(async ([key, value]) => [key, await transform(value)]);
  return Object.fromEntries(await Promise.all(entries));
}

export const sleep = (ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value));

/** Run options that abort the run at its first output, which proves that the code has started. */
export function abortOnOutput() {
  const controller = new AbortController();
  return { signal: controller.signal, onOutput: () => controller.abort() };
}
