// The sandbox that a page's exercises share, with the Run and Check operations.
import { type Check, createSandbox, type Report, type RunResult, type Sandbox } from '../../index.ts';
import type { Exercise } from './loading/exercise.ts';
import { MAX_FILE_BYTES } from './loading/files.ts';
import type { PyOutput } from '../output/py-output.ts';

type SandboxUrls = Pick<Exercise, 'assetsUrl' | 'packagesUrl'>;

/** Dispatches `change` while it loads. */
export class SharedSandbox extends EventTarget {
  /** The downloaded fraction, from 0 to 1. Undefined unless the sandbox is loading. */
  progress: number | undefined;
  #sandbox: Promise<Sandbox> | undefined;
  readonly #urls: SandboxUrls;

  constructor(urls: SandboxUrls) {
    super();
    this.#urls = urls;
  }

  /** After a failure, the next call retries. */
  start(): Promise<Sandbox> {
    return (this.#sandbox ??= this.#createSandbox());
  }

  async run(
    exercise: Exercise,
    source: string,
    output: PyOutput,
    inputLines: string[],
    signal: AbortSignal,
  ): Promise<RunResult> {
    const { rules, tests, fname, packages } = exercise;
    const files = { ...exercise.files };
    if (tests?.kind === 'unittest') files[`${fname[0]?.replace(/\.py$/, '')}.py`] = source;
    const sandbox = await raceWithSignal(this.start(), signal);
    const stdin = async (prompt: string): Promise<string | null> => {
      const line = await output.readLine(prompt);
      if (line !== null) inputLines.push(line);
      return line;
    };
    return sandbox.runSubmission(source, { policy: rules, files, packages, stdin, onOutput: output.write, signal });
  }

  async check(
    exercise: Exercise,
    source: string,
    stdin: string,
    onCheck: (check: Check) => void,
    signal: AbortSignal,
  ): Promise<Report> {
    const { tests, fname, files, packages, rules, secs, total } = exercise;
    const sandbox = await raceWithSignal(this.start(), signal);
    const settings = {
      fname,
      files,
      packages,
      policy: rules,
      secs,
      total,
      // The limit that applies to Run.
      maxFileBytes: MAX_FILE_BYTES,
      showExpected: true,
    };
    return sandbox.grade({ tests: [], ...tests, ...settings, source, stdin, onCheck, signal });
  }

  #setProgress(progress: number | undefined): void {
    this.progress = progress;
    this.dispatchEvent(new Event('change'));
  }

  async #createSandbox(): Promise<Sandbox> {
    let sandbox: Sandbox | undefined;
    this.#setProgress(0);
    try {
      sandbox = await createSandbox({
        ...this.#urls,
        onProgress: ({ loaded, total }) => this.#setProgress(loaded < total ? loaded / total : undefined),
      });
      await sandbox.ready();
      return sandbox;
    } catch (error) {
      sandbox?.close();
      this.#sandbox = undefined;
      throw error;
    } finally {
      this.#setProgress(undefined);
    }
  }
}

/** Rejects as soon as `signal` aborts, so that Stop does not wait for a download. */
function raceWithSignal<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  const aborted = Promise.withResolvers<never>();
  if (signal.aborted) aborted.reject(signal.reason);
  signal.addEventListener('abort', () => aborted.reject(signal.reason));
  return Promise.race([aborted.promise, promise]);
}

const sandboxesByUrls = new Map<string, SharedSandbox>();

export function getSharedSandbox({ assetsUrl, packagesUrl }: SandboxUrls): SharedSandbox {
  const key = JSON.stringify([assetsUrl, packagesUrl]);
  const sharedSandbox = sandboxesByUrls.get(key) ?? new SharedSandbox({ assetsUrl, packagesUrl });
  sandboxesByUrls.set(key, sharedSandbox);
  return sharedSandbox;
}
