// A worker, and the packages, `setup`, snapshot and checkpoint that have been loaded into it.
import { encodeRecords } from '../protocol/checkpoint-records.ts';
import type { ErrorData } from '../protocol/errors.ts';
import type { Result, SetupRequest, Wheel } from '../protocol/operations.ts';
import type { StateCommand } from '../protocol/worker-messages.ts';
import { TextBuffer } from '../support/text-buffer.ts';
import { Checkpoint, type Snapshot } from './checkpoint.ts';
import type { WorkerClient } from './worker-client.ts';

const PREPARATION_TIMEOUT_MS = 120_000;
const CHECKPOINT_TIMEOUT_MS = 30_000;
// What a checkpoint may hold besides the memory: the code's files, and the packages that cells installed.
const MAX_CHECKPOINT_FILE_BYTES = 400_000_000;
// Far more than the largest memory needs.
const MAX_CHECKPOINT_MESSAGE_COUNT = 4000;

/** A snapshot or a checkpoint did not load. The worker has been terminated. */
export class RestoreError extends Error {}

const describeFailure = ({ code, message }: ErrorData): string =>
  code === 'timeout' ? `it took more than ${PREPARATION_TIMEOUT_MS / 1000} s` : message;

export class PreparedWorker {
  readonly client: WorkerClient;
  /** The key of the stage for which the provider handed it out. */
  stageKey: string | undefined;
  readonly #closeSignal: AbortSignal;
  #installedUrls = new Set<string>();
  #snapshot: Snapshot | undefined;
  /** Whether nothing has been loaded since `#snapshot`, or since the start. */
  #isAtSnapshot = true;
  /** What the worker has sent of its state so far. */
  #checkpoint: Checkpoint | undefined;
  #unloadedModules: ReadonlySet<string> | undefined;
  #timeZone = 'UTC';

  constructor(client: WorkerClient, closeSignal: AbortSignal) {
    this.client = client;
    this.#closeSignal = closeSignal;
  }

  /** The last one that the worker has loaded or captured. */
  get snapshot(): Snapshot | undefined {
    return this.#snapshot;
  }

  get hasPackages(): boolean {
    return this.#installedUrls.size > 0;
  }

  hasWheels(wheels: readonly Wheel[]): boolean {
    return wheels.every(({ url }) => this.#installedUrls.has(url));
  }

  /** The worker keeps the zone across restores. If it dies meanwhile, its next request reports that. */
  async setTimeZone(name: string): Promise<void> {
    if (name === this.#timeZone) return;
    this.#timeZone = name;
    await this.client.request('setTimeZone', { name }, { timeoutMs: PREPARATION_TIMEOUT_MS });
  }

  /** Skips the wheels that the worker has. A wheel that cannot be unpacked leaves the worker usable. */
  async install(wheels: readonly Wheel[]): Promise<void> {
    const missingWheels = new Map(
      wheels.filter(({ url }) => !this.#installedUrls.has(url)).map((wheel) => [wheel.url, wheel]),
    );
    if (missingWheels.size === 0) return;
    const request = { wheels: [...missingWheels.values()] };
    const options = { timeoutMs: PREPARATION_TIMEOUT_MS, environment: { installsPackages: true } };
    this.#isAtSnapshot = false;
    this.#unloadedModules = undefined;
    const { result, error } = await this.client.request('install', request, options);
    this.#closeSignal.throwIfAborted();
    if (error) {
      const name = result?.failedWheel ?? request.wheels.map((wheel) => wheel.name).join(', ');
      throw new Error(
        `Cannot install ${name} (${result ? `${error.type}: ${error.message}` : describeFailure(error)})`,
      );
    }
    for (const url of missingWheels.keys()) this.#installedUrls.add(url);
  }

  /** The modules of its packages that the worker had not imported when it was last asked. */
  async listUnloadedModules(): Promise<ReadonlySet<string>> {
    return this.#unloadedModules ?? (this.hasPackages ? this.#requestImports([]) : new Set());
  }

  /** Imports those of `names` that are such modules, and returns whether there were any. An import's error is ignored. */
  async importModules(names: readonly string[]): Promise<boolean> {
    if (names.length === 0) return false;
    const unloadedModules = await this.listUnloadedModules();
    const unloadedNames = names.filter((name) => unloadedModules.has(name));
    if (unloadedNames.length === 0) return false;
    this.#isAtSnapshot = false;
    await this.#requestImports(unloadedNames);
    return true;
  }

  async runSetup(setup: SetupRequest): Promise<Result<'setUp'>> {
    const output = new TextBuffer();
    const options = {
      timeoutMs: PREPARATION_TIMEOUT_MS,
      onOutput: (_stream: string, text: string) => output.append(text),
    };
    this.#isAtSnapshot = false;
    this.#unloadedModules = undefined;
    const { result, error } = await this.client.request('setUp', setup, options);
    // It is the host application's own code, and belongs to no run.
    if (output.text) console.info(output.text.trimEnd());
    this.#closeSignal.throwIfAborted();
    if (!result) throw new Error(`setup failed: ${describeFailure(error)}`);
    if (error) throw new Error(`setup failed:\n${error.traceback}`);
    return result;
  }

  /**
   * Only before any guest code. Makes the present state the one that the client's `restore` returns to, unless every run
   * would then repeat random numbers. Returns it if other workers can load it.
   */
  async captureSnapshot(isAfterSetup: boolean): Promise<Snapshot | undefined> {
    const command = { name: 'captureSnapshot', isAfterSetup } as const;
    const end = await this.client.sendCommand(command, { timeoutMs: PREPARATION_TIMEOUT_MS });
    this.#closeSignal.throwIfAborted();
    if ('error' in end) throw new Error(`pyfence could not capture a snapshot: ${describeFailure(end.error)}`);
    if (!end.snapshot) return undefined;
    this.#isAtSnapshot = true;
    return (this.#snapshot = { content: end.snapshot, wheelUrls: [...this.#installedUrls] });
  }

  /** Only in a new worker. */
  async loadSnapshot(snapshot: Snapshot): Promise<void> {
    await this.#restoreState({ name: 'loadSnapshot', snapshot: snapshot.content });
    this.#snapshot = snapshot;
    this.#installedUrls = new Set(snapshot.wheelUrls);
  }

  /** Only before any guest code. Makes the first checkpoint a small one. */
  trackChanges(): void {
    if (!this.#isAtSnapshot) return;
    this.#checkpoint = new Checkpoint(this.#snapshot);
    this.client.trackChanges();
  }

  /** Never rejects. Returns undefined if the worker's state cannot be captured. The next call updates the same object. */
  async captureCheckpoint(): Promise<Checkpoint | undefined> {
    const command = { name: 'captureCheckpoint', isComplete: !this.#checkpoint } as const;
    const maxBytes = this.client.limits.maxMemoryBytes + MAX_CHECKPOINT_FILE_BYTES;
    const deadline = performance.now() + CHECKPOINT_TIMEOUT_MS;
    let checkpoint: Checkpoint | undefined = this.#checkpoint ?? new Checkpoint(this.#snapshot);
    let messageCount = 0;
    const applyUpdates = (body: Uint8Array): number | undefined => {
      try {
        checkpoint?.applyUpdates(body, maxBytes);
      } catch {
        checkpoint = undefined;
      }
      return ++messageCount <= MAX_CHECKPOINT_MESSAGE_COUNT ? deadline - performance.now() : undefined;
    };
    const options = { timeoutMs: CHECKPOINT_TIMEOUT_MS, hasState: true, onPartialReply: applyUpdates };
    const end = await this.client.sendCommand(command, options);
    if ('error' in end || end.body.length === 0) checkpoint = undefined;
    else applyUpdates(end.body);
    if (checkpoint) checkpoint.wheelUrls = [...this.#installedUrls];
    return (this.#checkpoint = checkpoint);
  }

  /** The next checkpoint is a complete one, in a new object. */
  releaseCheckpoint(): void {
    this.#checkpoint = undefined;
  }

  /** Only in a worker that is at the checkpoint's snapshot. The next `captureCheckpoint` updates `checkpoint`. */
  async loadCheckpoint(checkpoint: Checkpoint): Promise<void> {
    for (const body of encodeRecords(checkpoint.records)) await this.#restoreState({ name: 'sendRecords' }, body);
    await this.#restoreState({ name: 'loadCheckpoint' });
    this.#isAtSnapshot = false;
    this.#checkpoint = checkpoint;
    this.#installedUrls = new Set(checkpoint.wheelUrls);
  }

  async #restoreState(command: StateCommand, body?: Uint8Array): Promise<void> {
    const end = await this.client.sendCommand(command, { timeoutMs: PREPARATION_TIMEOUT_MS }, body);
    this.#closeSignal.throwIfAborted();
    if (!('error' in end)) return;
    this.client.terminate();
    throw new RestoreError(`pyfence could not restore a worker: ${describeFailure(end.error)}`);
  }

  async #requestImports(names: readonly string[]): Promise<ReadonlySet<string>> {
    const { result } = await this.client.request('importModules', { names }, { timeoutMs: PREPARATION_TIMEOUT_MS });
    this.#closeSignal.throwIfAborted();
    return (this.#unloadedModules = new Set(result?.unloadedNames));
  }
}
