// The right to one worker at a time. A lease replaces a worker that has died, and decides what becomes of it afterwards.
import type { Wheel } from '../protocol/operations.ts';
import { DISPOSE } from '../support/dispose.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { PreparedWorker } from './prepared-worker.ts';
import type { WorkerClient } from './worker-client.ts';

/** What a source needs in its worker, besides the sandbox's own packages. */
export interface Requirements {
  wheels: readonly Wheel[];
  /** Dotted names. Those that are modules of the worker's packages are imported in advance. */
  imports: readonly string[];
}

export interface WorkerSpec extends Partial<Requirements> {
  /** What the worker has of the sandbox's own: nothing, its packages, or those and its `setup`. */
  contents: 'nothing' | 'packages' | 'setup';
  /**
   * `never`: a fresh worker, terminated afterwards. `before`: it may have run guarded code before. `always`: it may also
   * serve later leases. A worker reports its own state and restores itself, so that is only for guarded code.
   */
  reuse: 'never' | 'before' | 'always';
  /** In place of `contents` and the requirements. Only with `reuse: 'never'`. */
  checkpoint?: Checkpoint;
  maxLeakedThreads?: number;
  /** In place of the sandbox's. Only with `reuse: 'never'`. */
  timeZone?: string;
}

export interface WorkerSource {
  take(spec: WorkerSpec): Promise<PreparedWorker>;
  release(worker: PreparedWorker): void;
}

export class WorkerLease implements Disposable {
  /** Set by the holder if the worker needs no restore before another lease. */
  isClean = false;
  readonly #source: WorkerSource;
  readonly #spec: WorkerSpec;
  #worker: PreparedWorker | undefined;
  #isDisposed = false;

  constructor(source: WorkerSource, spec: WorkerSpec) {
    this.#source = source;
    this.#spec = spec;
  }

  /** Undefined before the first `connect`, and after the worker has died. */
  get worker(): PreparedWorker | undefined {
    return this.#worker?.client.isAlive ? this.#worker : undefined;
  }

  get client(): WorkerClient | undefined {
    return this.worker?.client;
  }

  /** Returns the live worker, after taking one if necessary, to which `overrides` apply. One call at a time. */
  async connect(overrides?: Pick<WorkerSpec, 'wheels' | 'imports' | 'checkpoint'>): Promise<PreparedWorker> {
    if (this.worker) return this.worker;
    if (this.#isDisposed) throw new Error('the lease is disposed');
    const worker = (this.#worker = await this.#source.take(overrides ? { ...this.#spec, ...overrides } : this.#spec));
    if (!this.#isDisposed) return worker;
    worker.client.terminate();
    throw new Error('the lease was disposed while its worker started');
  }

  /** Applies to the present worker only. */
  async setTimeZone(name: string): Promise<void> {
    await this.#worker?.setTimeZone(name);
  }

  /** The next `connect` takes another worker. A request in progress ends as stopped. */
  terminateWorker(): void {
    this.#worker?.client.terminate();
  }

  [DISPOSE](): void {
    const worker = this.#worker;
    this.#isDisposed = true;
    this.#worker = undefined;
    if (!worker) return;
    if (this.#spec.reuse !== 'always') return worker.client.terminate();
    if (!this.isClean) worker.client.restore();
    if (worker.client.isAlive) this.#source.release(worker);
  }
}
