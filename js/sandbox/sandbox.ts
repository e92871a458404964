// The public class. It validates a call, checks its source, and queues the work.
import type { Guard, Limits, ParseOptions, Policy } from '../guard/types.ts';
import type { Host, SnapshotCache } from '../host/host.ts';
import type { WorkerLease } from '../pool/lease.ts';
import { WorkerProvider } from '../pool/provider.ts';
import type { SizeLimits } from '../protocol/limits.ts';
import { expectObject, expectPositive, expectString, expectStrings } from '../support/validate.ts';
import type { SandboxContext } from './context.ts';
import { AssertRunner } from './grading/assert-runner.ts';
import { gradeSubmission } from './grading/grader.ts';
import { checkSubmission, createGradeJob } from './grading/job.ts';
import { createReport, describeFailure, STOPPED_MESSAGE } from './grading/report.ts';
import { runSubmission } from './grading/submission.ts';
import type { GradeOptions, Report, SubmissionOptions } from './grading/types.ts';
import { type SolvedExercise, type Verification, verifyExercise } from './grading/verify.ts';
import { Kernel, type KernelOptions } from './kernel/kernel.ts';
import { createMapJob } from './map/job.ts';
import { runMap } from './map/map.ts';
import { parseLearningPolicy, PolicyChecker } from './policy-checker.ts';
import { checkJob, createRunJob } from './run/job.ts';
import { createAbortedResult, createResult } from './run/result.ts';
import { runIsolated, runShared } from './run/run.ts';
import type { MapOptions, RunOptions, RunResult } from './run/types.ts';
import { TaskQueue } from './task-queue.ts';
import { getHostTimeZone, parseTimeZone } from './time-zone.ts';

/** The options of `createSandbox` that do not depend on the host. */
export interface SandboxSettings extends ParseOptions, Partial<SizeLimits> {
  /** Rule text, such as one of `presets`. Without it, `run` runs nothing. */
  policy?: string;
  /** Overrides the policy's scalar keys. */
  limits?: Limits;
  /** Records what the policy lacks instead of refusing it; see `learned`. Only for code that you trust. */
  learn?: boolean;
  /** Trusted Python, whose result each worker has before any other code runs. Runs get its variables through `objects`. */
  setup?: string;
  /** Python's local time, as an IANA name. By default the host's. */
  timeZone?: string;
  /** For every worker: names in Pyodide's lock file, or URLs of wheels. */
  packages?: readonly string[];
  /** The directory of `pyodide-lock.json` and its wheels. By default the pinned lock file, and Pyodide's CDN. */
  packagesUrl?: string | URL;
}

const DEFAULT_SIZE_LIMITS: SizeLimits = {
  maxMemoryBytes: 512_000_000,
  maxOutputBytes: 1_000_000,
  maxSourceBytes: 1_000_000,
  maxValueBytes: 64_000_000,
};

export const SANDBOX_SETTINGS = [
  ...['policy', 'includes', 'variables', 'limits', 'learn', 'setup', 'timeZone', 'packages', 'packagesUrl'],
  ...Object.keys(DEFAULT_SIZE_LIMITS),
];

function parseSizeLimits(settings: SandboxSettings): SizeLimits {
  const limits = { ...DEFAULT_SIZE_LIMITS };
  for (const key of Object.keys(limits) as (keyof SizeLimits)[])
    limits[key] = expectPositive(settings[key] ?? limits[key], key);
  return limits;
}

export class Sandbox {
  readonly #context: SandboxContext;
  readonly #queue = new TaskQueue(() => this.#assertOpen());
  readonly #assertRunner: AssertRunner;
  /** Holds the worker whose objects from `setup` are given to runs. */
  readonly #sharedLease: WorkerLease;
  readonly #hasSetup: boolean;
  #setupNames: readonly string[] = [];

  /** @internal */
  constructor(guard: Guard, host: Host, settings: SandboxSettings, snapshotCache?: SnapshotCache) {
    const { policy = '', includes, variables, packagesUrl } = settings;
    const sizeLimits = parseSizeLimits(settings);
    const [limits, isLearning] = [{ ...expectObject(settings.limits ?? {}, 'limits') }, settings.learn === true];
    const checker = new PolicyChecker(guard.parsePolicy(policy, { includes, variables }), {
      limits,
      learningPolicy: isLearning ? parseLearningPolicy(guard, policy, { includes, variables }) : undefined,
      maxSourceBytes: sizeLimits.maxSourceBytes,
    });
    const setupSource = settings.setup === undefined ? undefined : expectString(settings.setup, 'setup');
    const provider = new WorkerProvider(host, {
      limits: sizeLimits,
      maxLeakedThreads: checker.resolve().maxLeakedThreads,
      timeZone: settings.timeZone === undefined ? getHostTimeZone() : parseTimeZone(settings.timeZone),
      packages: expectStrings(settings.packages ?? [], 'packages'),
      packagesUrl,
      snapshotCache,
      setup:
        setupSource === undefined
          ? undefined
          : { source: setupSource, profiles: checker.resolveAllProfiles(), isLearning },
      onSetupResult: ({ names, observations }) => {
        this.#setupNames = names;
        checker.recordObservations(observations);
      },
    });
    const assertObjectsExist = (names: readonly string[]): void => {
      const unknownName = names.find((name) => !this.#setupNames.includes(name));
      if (unknownName !== undefined) throw new TypeError(`objects: setup defines no '${unknownName}'`);
    };
    this.#context = { guard, checker, provider, sizeLimits, concurrency: host.concurrency, assertObjectsExist };
    this.#assertRunner = new AssertRunner(this.#context);
    this.#sharedLease = provider.createLease({ contents: 'setup', reuse: 'never' });
    this.#hasSetup = setupSource !== undefined;
  }

  /** The parsed policy, for `describe`, `check` and `warnings`. */
  get policy(): Policy {
    return this.#context.checker.policy;
  }

  /** The policy's warnings. */
  get warnings(): Policy['warnings'] {
    return this.policy.warnings;
  }

  /** Settles once a worker is waiting, with the sandbox's packages and `setup`. Calls need not wait for this. */
  async ready(): Promise<void> {
    if (this.#hasSetup) await this.#queue.add(() => this.#sharedLease.connect());
    await this.#context.provider.waitForSpare();
  }

  /** Whatever the code does is a result. Only the caller's mistakes throw. */
  async run(source: string, options: RunOptions = {}): Promise<RunResult> {
    const context = this.#context;
    this.#assertOpen();
    const job = createRunJob(context, source, options);
    if ('status' in job) return createResult(job);
    context.assertObjectsExist(job.request.objectNames);
    const rejection = checkJob(context, job, job.suppliedNames);
    if (rejection) return createResult(rejection);
    return this.#queue.add(
      (begin) =>
        job.request.scope === 'shared'
          ? runShared(context, this.#sharedLease, job, begin)
          : runIsolated(context, job, begin),
      [job.signal],
      createAbortedResult,
    );
  }

  /** Runs one source with each item as its `names`. Each has its own budgets and its own result. */
  async map(source: string, items: readonly object[], options: MapOptions = {}): Promise<RunResult[]> {
    this.#assertOpen();
    const job = createMapJob(this.#context, source, items, options);
    const { length } = items;
    if ('status' in job) return Array.from({ length }, () => createResult(job));
    return this.#queue.add(
      (begin) => runMap(this.#context, job, begin),
      [job.signal],
      () => Array.from({ length }, createAbortedResult),
    );
  }

  /** Opens a worker that keeps its variables between runs. Waits for the worker only if it has `packages` to load. */
  async kernel(options: KernelOptions = {}): Promise<Kernel> {
    this.#assertOpen();
    const kernel = Kernel.create(this.#context, options);
    const readiness = kernel.ready();
    if (Array.isArray(options.packages) && options.packages.length > 0) await readiness;
    // The first cell tries again, and rejects with the cause.
    else readiness.catch(() => undefined);
    return kernel;
  }

  /** Runs a learner's source against tests, in a worker that nothing else has used. */
  async grade(options: GradeOptions): Promise<Report> {
    this.#assertOpen();
    const job = createGradeJob(this.#context, options);
    const rejection = checkSubmission(job);
    if (rejection) return createReport(rejection);
    return this.#queue.add(
      (begin) => gradeSubmission(this.#context, this.#assertRunner, job, begin),
      [job.signal],
      () => createReport(describeFailure(STOPPED_MESSAGE)),
    );
  }

  /** Runs a learner's source as a script, confined as `grade` confines it. It does not wait for other calls. */
  async runSubmission(source: string, options: SubmissionOptions = {}): Promise<RunResult> {
    this.#assertOpen();
    return runSubmission(this.#context, source, options);
  }

  /** Grades the exercise's solution and its stub. JSON text goes through `validateExercise` first. */
  async verifyExercise(exercise: SolvedExercise | string): Promise<Verification> {
    const { guard, provider } = this.#context;
    const parsed = expectObject(
      typeof exercise === 'string' ? guard.validateExercise(exercise) : exercise,
      'The exercise',
    );
    return verifyExercise(parsed as SolvedExercise, (options) => this.grade(options), provider.closeSignal);
  }

  /** Under `learn`: the policy's text with the rules that the runs so far have needed. */
  learned(): string {
    return this.#context.checker.getLearnedRules();
  }

  /** Ends every worker and kernel. A run in progress comes back interrupted, and those still waiting reject. */
  close(): void {
    this.#context.provider.close(new Error('the sandbox is closed'));
  }

  #assertOpen(): void {
    this.#context.provider.closeSignal.throwIfAborted();
  }
}
