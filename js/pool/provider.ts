// The one owner of a sandbox's workers. Everything else holds a WorkerLease.
import type { Host, SnapshotCache } from '../host/host.ts';
import type { ResourceLimits } from '../protocol/limits.ts';
import type { Result, SetupRequest, Wheel } from '../protocol/operations.ts';
import { WorkerLease, type WorkerSource, type WorkerSpec } from './lease.ts';
import { PackageResolver } from './package-resolver.ts';
import type { PreparedWorker } from './prepared-worker.ts';
import { SnapshotSpares } from './snapshot-spares.ts';
import { SnapshotStore } from './snapshot-store.ts';
import { SparePool } from './spare-pool.ts';
import { createImportStage, createPackageStage, createSetupStage, ImportCrashError, type Stage } from './stages.ts';

export interface ProviderOptions {
  limits: ResourceLimits;
  maxLeakedThreads: number;
  timeZone: string;
  /** For every worker that runs guest code. */
  packages: readonly string[];
  packagesUrl?: string | URL;
  snapshotCache?: SnapshotCache;
  setup?: SetupRequest;
  onSetupResult?: (result: Result<'setUp'>) => void;
}

// A `map` leaves two, and runs with different packages leave one each.
const MAX_IDLE_WORKER_COUNT = 3;

export class WorkerProvider {
  readonly packageResolver: PackageResolver;
  readonly #options: ProviderOptions;
  readonly #pool: SparePool;
  readonly #spares: SnapshotSpares;
  readonly #store: SnapshotStore;
  /** Workers that have run only guarded code, and are clean or restored. From the least recently used. */
  readonly #idleWorkers: PreparedWorker[] = [];
  readonly #source: WorkerSource = {
    take: (spec) => this.#take(spec),
    release: (worker) => {
      if (this.#idleWorkers.push(worker) > MAX_IDLE_WORKER_COUNT) this.#idleWorkers.shift()?.client.terminate();
    },
  };
  #commonWheels: readonly Wheel[] | undefined;
  #hasLoadedPackages = false;

  constructor(host: Host, options: ProviderOptions) {
    this.packageResolver = new PackageResolver(host, options.packagesUrl, options.packages);
    this.#options = options;
    this.#pool = new SparePool(host, options.limits);
    this.#spares = new SnapshotSpares(this.#pool);
    this.#store = new SnapshotStore(options.snapshotCache, this.#spares, options.limits.maxMemoryBytes);
  }

  /** Aborts when the provider closes. */
  get closeSignal(): AbortSignal {
    return this.#pool.closeSignal;
  }

  get hasPackages(): boolean {
    return this.#options.packages.length > 0;
  }

  /** Whether every worker for a run has packages or `setup`. */
  get needsPreparation(): boolean {
    return this.hasPackages || this.#options.setup !== undefined;
  }

  /** The lease takes its worker at the first `connect`. */
  createLease(spec: WorkerSpec): WorkerLease {
    return new WorkerLease(this.#source, spec);
  }

  /** Includes a spare for each snapshot in recent use. The first call loads the sandbox's own packages. */
  async waitForSpare(): Promise<void> {
    if (this.hasPackages && !this.#hasLoadedPackages) {
      (await this.#take({ contents: 'packages', reuse: 'never' })).client.terminate();
    }
    await this.#spares.waitForSpares();
    await this.#pool.waitForSpare();
  }

  close(reason: Error): void {
    this.#pool.close(reason);
    this.#store.clear();
  }

  async #take(spec: WorkerSpec): Promise<PreparedWorker> {
    this.closeSignal.throwIfAborted();
    if (spec.checkpoint) return this.#takeNewWorker(spec, () => this.#spares.take(spec.checkpoint?.snapshot));
    const { packages } = this.#options;
    if (spec.contents !== 'nothing') this.#commonWheels ??= await this.packageResolver.resolve({ packages });
    const baseStage = this.#createBaseStage(spec);
    if (!baseStage || !spec.imports?.length) return this.#takeForStage(spec, baseStage);

    // Only the base stage's first worker can tell which of the names are modules that it has not imported.
    const baseWorker = this.#store.getUnloadedModules(baseStage) ? undefined : await this.#store.startWorker(baseStage);
    const unloadedModules = this.#store.getUnloadedModules(baseStage);
    const moduleNames = spec.imports.filter((name) => unloadedModules?.has(name));
    if (moduleNames.length === 0) return this.#takeForStage(spec, baseStage, baseWorker);
    const importStage = createImportStage(baseStage, moduleNames);
    return this.#takeForStage(spec, importStage, undefined, baseWorker).catch((error: unknown) => {
      if (!(error instanceof ImportCrashError)) throw error;
      // The code's own import then crashes, which is a result.
      return this.#takeForStage(spec, baseStage);
    });
  }

  #createBaseStage({ contents, wheels = [] }: WorkerSpec): Stage | undefined {
    if (contents === 'nothing') return undefined;
    const { setup, timeZone, onSetupResult } = this.#options;
    const allWheels = [...(this.#commonWheels ?? []), ...wheels];
    const packageStage = allWheels.length > 0 ? createPackageStage(allWheels) : undefined;
    return setup && contents === 'setup'
      ? createSetupStage(packageStage, setup, timeZone, onSetupResult)
      : packageStage;
  }

  /** `startedWorker` is a new worker for `stage`, and `parentWorker` one for its parent. */
  async #takeForStage(
    spec: WorkerSpec,
    stage: Stage | undefined,
    startedWorker?: PreparedWorker,
    parentWorker?: PreparedWorker,
  ): Promise<PreparedWorker> {
    const mayReuse = spec.reuse !== 'never' && !startedWorker && !parentWorker;
    const idleIndex = mayReuse ? this.#idleWorkers.findLastIndex(({ stageKey }) => stageKey === stage?.key) : -1;
    const [idleWorker] = idleIndex < 0 ? [] : this.#idleWorkers.splice(idleIndex, 1);
    if (idleWorker?.client.isAlive) return idleWorker;
    const worker = await this.#takeNewWorker(spec, () => startedWorker ?? this.#store.startWorker(stage, parentWorker));
    worker.stageKey = stage?.key;
    this.#hasLoadedPackages ||= worker.hasPackages;
    return worker;
  }

  async #takeNewWorker(
    { checkpoint, timeZone, maxLeakedThreads }: WorkerSpec,
    startWorker: () => PreparedWorker | Promise<PreparedWorker>,
  ): Promise<PreparedWorker> {
    await this.#pool.waitForTerminations(maxLeakedThreads ?? this.#options.maxLeakedThreads);
    const requestedAt = performance.now();
    const worker = await startWorker();
    if (worker.snapshot) this.#spares.replace(worker.snapshot, requestedAt);
    await worker.setTimeZone(timeZone ?? this.#options.timeZone);
    if (checkpoint) await worker.loadCheckpoint(checkpoint);
    return worker;
  }
}
