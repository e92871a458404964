// A worker of its own, whose variables last from one `run` to the next.
import type { Limits } from '../../guard/types.ts';
import { expectKnownOptions, expectObject } from '../../support/validate.ts';
import type { SandboxContext } from '../context.ts';
import { executeRun } from '../run/execute.ts';
import { checkJob, createRunJob, mergeLimits, type RunJob } from '../run/job.ts';
import { listImports, resolveRequirements } from '../run/packages.ts';
import { createAbortedResult, createResult } from '../run/result.ts';
import type { RunOptions, RunResult } from '../run/types.ts';
import { type BeginTask, TaskQueue } from '../task-queue.ts';
import { KernelSession, type SessionOptions } from './session.ts';

export interface KernelOptions extends Pick<
  RunOptions,
  'profile' | 'packages' | 'names' | 'objects' | 'functions' | 'limits'
> {
  /** With `false`, the page keeps no copy of the state, and a cell that ends the worker gives `stateLost`. */
  checkpoints?: boolean;
}
export type CellOptions = Omit<RunOptions, 'profile'>;

interface KernelSettings extends SessionOptions {
  limits: Limits | undefined;
}

const KERNEL_OPTIONS = ['profile', 'packages', 'names', 'objects', 'functions', 'limits', 'checkpoints'];

/** Throws for the caller's mistakes. */
function parseKernelOptions(context: SandboxContext, options: KernelOptions): KernelSettings {
  expectKnownOptions(options, KERNEL_OPTIONS, 'kernel');
  const { checkpoints = true, ...runOptions } = options;
  if (typeof checkpoints !== 'boolean') throw new TypeError('checkpoints must be true or false');
  const initJob = createRunJob(context, '', runOptions, 'kernel');
  if ('status' in initJob) throw new RangeError(initJob.error?.message);
  context.assertObjectsExist(initJob.request.objectNames);
  return { initJob, usesCheckpoints: checkpoints, limits: options.limits && { ...options.limits } };
}

export class Kernel {
  readonly #context: SandboxContext;
  readonly #queue = new TaskQueue(() => this.#assertOpen());
  readonly #settings: KernelSettings;
  /** A restart replaces it. */
  #session: KernelSession;
  /** Aborts at a restart or at `close`, and so cancels the cells that have not begun. */
  #generation = new AbortController();
  #cellCount = 0;
  #isClosed = false;

  private constructor(context: SandboxContext, settings: KernelSettings, session: KernelSession) {
    this.#context = context;
    this.#settings = settings;
    this.#session = session;
  }

  /** @internal */
  static create(context: SandboxContext, options: KernelOptions): Kernel {
    const settings = parseKernelOptions(context, options);
    return new Kernel(context, settings, new KernelSession(context, settings));
  }

  /** Runs a cell after those before it. Whatever the code does is a result. */
  async run(source: string, options: CellOptions = {}): Promise<RunResult> {
    this.#assertOpen();
    if ('profile' in expectObject(options, 'The options of run')) throw new TypeError('a kernel keeps its profile');
    const { profile, packages: kernelPackages } = this.#settings.initJob;
    const limits = mergeLimits(this.#settings.limits, options.limits);
    const { filename = `<cell ${++this.#cellCount}>`, packages = kernelPackages === 'auto' ? 'auto' : [] } = options;
    const job = createRunJob(this.#context, source, { ...options, filename, packages, profile, limits }, 'kernel');
    if ('status' in job) return createResult(job);
    this.#context.assertObjectsExist(job.request.objectNames);
    const signals = [this.#generation.signal, job.signal];
    return this.#queue.add(
      (begin) => this.#runCell(job, begin),
      signals,
      () => {
        this.#assertOpen();
        return createAbortedResult();
      },
    );
  }

  /** Settles once the worker is ready and has its packages. Cells need not wait for this. */
  ready(): Promise<void> {
    return this.#queue.add(() => this.#connect());
  }

  /** Returns an independent kernel with the options of this one, and its variables and files after the queued cells. */
  async fork(): Promise<Kernel> {
    this.#assertOpen();
    const cellCount = this.#cellCount;
    const session = await this.#queue.add(() => this.#session.fork());
    const copy = new Kernel(this.#context, this.#settings, session);
    copy.#cellCount = cellCount;
    try {
      await copy.ready();
      if (session.hasUnreportedLoss) throw new Error('The kernel cannot be forked: its state could not be restored');
      return copy;
    } catch (error) {
      copy.close();
      throw error;
    }
  }

  /** Discards every variable. The cell that is running and those that wait come back interrupted. */
  restart(): Promise<void> {
    this.#endSession();
    this.#generation = new AbortController();
    this.#session = new KernelSession(this.#context, this.#settings);
    return this.ready();
  }

  /** The cell that is running comes back interrupted, and those still waiting reject. */
  close(): void {
    this.#isClosed = true;
    this.#endSession();
  }

  #endSession(): void {
    this.#generation.abort();
    this.#session.dispose();
  }

  #assertOpen(): void {
    if (this.#isClosed) throw new Error('the kernel is closed');
    this.#context.provider.closeSignal.throwIfAborted();
  }

  async #connect(): Promise<void> {
    const session = this.#session;
    try {
      await session.connect();
    } catch (error) {
      this.#assertOpen();
      if (session === this.#session) throw error;
      await this.#connect();
    }
  }

  async #runCell(job: RunJob, begin: BeginTask): Promise<RunResult> {
    const [context, session, { source }] = [this.#context, this.#session, job.request];
    const generationSignal = this.#generation.signal;
    const { globalNames, hasRunCode } = await session.getNamespace();
    const rejection = checkJob(context, job, [...globalNames, ...job.suppliedNames], hasRunCode);
    if (rejection) return createResult(rejection);
    const { wheels } = await resolveRequirements(context, job.packages, source);
    const worker = await session.connect(wheels);
    const needsInstall = !worker.hasWheels(wheels);
    await worker.install(wheels);
    const hasImported = worker.hasPackages && (await worker.importModules(listImports(context, [source])));
    // So that a rollback of this cell keeps what took long to load.
    if ((needsInstall || hasImported) && worker.client.isAlive) session.commit();
    const namespace = await session.getNamespace();
    if (!begin()) return createAbortedResult();

    const tools = job.tools.size > 0 ? new Map([...namespace.tools, ...job.tools]) : namespace.tools;
    const { outcome, output, result } = await executeRun(worker.client, { ...job, tools });
    context.checker.recordObservations(result?.observations);
    const { isAlive } = worker.client;
    if (isAlive) session.commit({ globalNames: result?.globalNames ?? namespace.globalNames, tools, hasRunCode: true });
    const isEnded = generationSignal.aborted || context.provider.closeSignal.aborted;
    const rolledBack = !isAlive && !isEnded && session.recoverFromTermination() && !session.hasUnreportedLoss;
    const stateLost = session.hasUnreportedLoss || (!isAlive && !rolledBack);
    session.hasUnreportedLoss = false;
    // The next cell tries again, and rejects with the cause.
    if (rolledBack) this.ready().catch(() => undefined);
    return createResult(outcome, output, { stateLost, rolledBack });
  }
}
