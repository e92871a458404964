/** An error that `listener` throws is reported as uncaught, as an event listener's is, and does not reach the caller. */
export function notifyListener<Args extends unknown[]>(
  listener: ((...args: Args) => void) | undefined,
  ...args: Args
): void {
  try {
    listener?.(...args);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
