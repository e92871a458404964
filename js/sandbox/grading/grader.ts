// Takes one submission through its tests, within its time limits.
import type { Test } from '../../guard/test-suite.ts';
import { readGuestClock } from '../../pool/file-waits.ts';
import { notifyListener } from '../../support/listeners.ts';
import type { SandboxContext } from '../context.ts';
import { resolveRequirements } from '../run/packages.ts';
import type { BeginTask } from '../task-queue.ts';
import type { AssertRunner } from './assert-runner.ts';
import { runIoTest } from './io-runner.ts';
import type { GradeJob } from './job.ts';
import { createCheck, createReport, describeFailure, NO_RESULT_MESSAGE, STOPPED_MESSAGE } from './report.ts';
import { SubmissionWorker } from './submission-worker.ts';
import type { Check, Report } from './types.ts';
import { createFailedVerdict, createSubmissionVerdict, createTestTimeout, type Verdict } from './verdict.ts';

export async function gradeSubmission(
  context: SandboxContext,
  assertRunner: AssertRunner,
  job: GradeJob,
  begin: BeginTask,
): Promise<Report> {
  const { kind, packages, source, timeZone } = job;
  // The tests of kinds `assert` and `io` never reach the submission's worker.
  const cells = kind === 'cell' ? [...job.setup, ...job.tests.map((test) => test.source)] : [];
  const requirements = await resolveRequirements(context, packages, source, [...cells, job.testFile]);
  using lease = context.provider.createLease({
    contents: 'packages',
    reuse: 'never',
    ...requirements,
    timeZone,
  });
  const submission = new SubmissionWorker(lease, job, context.sizeLimits.maxOutputBytes);
  await submission.start();
  begin();
  return await new Grader(context, assertRunner, submission, job).run();
}

class Grader {
  readonly #context: SandboxContext;
  readonly #assertRunner: AssertRunner;
  readonly #submission: SubmissionWorker;
  readonly #job: GradeJob;
  #deadline: number;
  /** Whether an `io` test has run in the present worker. */
  #needsRestore = false;
  /** Why the source could not be loaded a second time. */
  #reloadFailure: Verdict | undefined;

  constructor(context: SandboxContext, assertRunner: AssertRunner, submission: SubmissionWorker, job: GradeJob) {
    this.#context = context;
    this.#assertRunner = assertRunner;
    this.#submission = submission;
    this.#job = job;
    this.#deadline = readGuestClock() + job.totalSeconds * 1000;
  }

  async run(): Promise<Report> {
    const loadError = await this.#submission.load(this.#remainingSeconds);
    const parts = loadError ? describeFailure(loadError) : await this.#runTests();
    return createReport({
      ...parts,
      ...this.#submission.output,
      ...(this.#isStopped && describeFailure(STOPPED_MESSAGE)),
    });
  }

  get #remainingSeconds(): number {
    return (this.#deadline - readGuestClock()) / 1000;
  }

  get #isStopped(): boolean {
    return this.#job.signal?.aborted === true || this.#context.provider.closeSignal.aborted;
  }

  /** `action` does not count against the total time. */
  async #runUntimed(action: () => Promise<void>): Promise<void> {
    const startedAt = readGuestClock();
    await action();
    this.#deadline += readGuestClock() - startedAt;
  }

  async #runTests(): Promise<Partial<Report>> {
    const { kind, showsExpected, onCheck } = this.#job;
    const collectedTests = this.#submission.labels.map((say) => ({ source: '', say, hidden: false }));
    const checks: Check[] = [];
    let hasCrashed = false;
    for (const [index, test] of (kind === 'unittest' ? collectedTests : this.#job.tests).entries()) {
      if (this.#isStopped) break;
      const preparationFailure = await this.#prepareWorkers();
      this.#submission.isMuted = test.hidden;
      const startedAt = readGuestClock();
      const verdict = preparationFailure ?? (await this.#runTimedTest(index, test));
      const check = createCheck(index, test, verdict, readGuestClock() - startedAt, showsExpected);
      hasCrashed ||= verdict.error?.code === 'crashed';
      checks.push(check);
      notifyListener(onCheck, { ...check });
    }
    return { found: true, checks, ...(hasCrashed && describeFailure(NO_RESULT_MESSAGE)) };
  }

  /** Restores or replaces the workers that the last test used. Returns the verdict of a test that cannot run. */
  async #prepareWorkers(): Promise<Verdict | undefined> {
    const { kind, totalSeconds, timeZone } = this.#job;
    const submission = this.#submission;
    if (this.#needsRestore) submission.client?.restore();
    this.#needsRestore = kind === 'io';
    if (!submission.client && !this.#reloadFailure && this.#remainingSeconds > 0) {
      await this.#runUntimed(() => submission.start());
      submission.isMuted = true;
      const loadError = await submission.load(this.#remainingSeconds);
      this.#reloadFailure = loadError && createSubmissionVerdict(loadError);
    }
    if (this.#reloadFailure) return this.#reloadFailure;
    if (this.#remainingSeconds <= 0) return createFailedVerdict(createTestTimeout(totalSeconds));
    if (kind === 'assert') await this.#runUntimed(() => this.#assertRunner.prepare(timeZone));
    return undefined;
  }

  async #runTimedTest(index: number, test: Test): Promise<Verdict> {
    const seconds = Math.max(Math.min(this.#job.testSeconds, this.#remainingSeconds), 0);
    const verdict = await this.#runTest(index, test, seconds);
    const { error } = verdict;
    return error?.code === 'timeout' && !error.isFromSetup
      ? { ...verdict, error: createTestTimeout(seconds, error.line) }
      : verdict;
  }

  async #runTest(index: number, test: Test, seconds: number): Promise<Verdict> {
    const [job, submission] = [this.#job, this.#submission];
    if (job.kind === 'assert') return this.#assertRunner.run(submission, job, test, seconds, this.#deadline);
    if (job.kind === 'io') return runIoTest(this.#context, submission, job, test, seconds);
    const { result, error } = await submission.request('runTest', { index, seconds });
    const comparison = { got: result?.got, expected: result?.expected };
    const status = error ? 'failure' : result.status;
    // Only a test file can skip.
    if (status === 'pass' || (status === 'skip' && job.kind === 'unittest')) return { status, ...comparison };
    return { ...createFailedVerdict(error), ...comparison };
  }
}
