/** Marks the task as running. Returns false if it was cancelled while it prepared. */
export type BeginTask = () => boolean;

/** Runs tasks one after another. One that fails costs no other its result. */
export class TaskQueue {
  readonly #assertOpen: () => void;
  #lastTask: Promise<unknown> = Promise.resolve();

  /** `assertOpen` throws if a task whose turn has come may not start. */
  constructor(assertOpen: () => void) {
    this.#assertOpen = assertOpen;
  }

  /**
   * If one of `signals` aborts before the task calls `begin`, the call settles at once as `getCancelledResult` does.
   * From then on, the task reports a stop by itself.
   */
  add<T>(
    task: (begin: BeginTask) => Promise<T>,
    signals: (AbortSignal | undefined)[] = [],
    getCancelledResult?: () => T,
  ): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const isCancelled = (): boolean => signals.some((signal) => signal?.aborted);
    const cancel = (): void => resolve(new Promise((settle) => getCancelledResult && settle(getCancelledResult())));
    const begin = (): boolean => {
      for (const signal of signals) signal?.removeEventListener('abort', cancel);
      return !isCancelled();
    };
    const runTask = async (): Promise<void> => {
      try {
        this.#assertOpen();
        if (!isCancelled()) resolve(await task(begin));
      } finally {
        begin();
      }
    };
    if (isCancelled()) cancel();
    else for (const signal of signals) signal?.addEventListener('abort', cancel);
    this.#lastTask = this.#lastTask.then(runTask).catch(reject);
    return promise;
  }
}
