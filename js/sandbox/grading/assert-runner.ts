// `assert` tests. The page relays calls from the test's worker to the submission's worker, and responses back. Only the
// test's worker, which never runs a submission, has the test and can report a pass.
import type { Test } from '../../guard/test-suite.ts';
import { readGuestClock } from '../../pool/file-waits.ts';
import type { WorkerLease } from '../../pool/lease.ts';
import { ABORT_ERROR } from '../../protocol/errors.ts';
import type { Reply, Request, Result } from '../../protocol/operations.ts';
import type { SandboxContext } from '../context.ts';
import type { GradeJob } from './job.ts';
import type { SubmissionWorker } from './submission-worker.ts';
import { createFailedVerdict, createSubmissionVerdict, createTestTimeout, type Verdict } from './verdict.ts';

// A round trip takes about this long, which is not the learner's time. So that endless calls still end, the credit can
// at most triple a test's timeout.
const ROUND_TRIP_CREDIT_MS = 0.5;
const MAX_TIMEOUT_FACTOR = 3;
// Wasm memory never shrinks, so a worker that has read this much is replaced.
const MAX_RESPONSE_BYTES = 16_000_000;
// A browser compiles each function of the interpreter at its first call, which must not count against a learner.
const WARM_UP_REQUEST = {
  test: 'assert f(1) == [1]',
  fname: ['f'],
  functionNames: ['f'],
  showsExpected: false,
  maxValueBytes: 1000,
  seconds: 10,
};

type AssertOperation = 'startAssertTest' | 'resumeAssertTest';

export class AssertRunner {
  readonly #lease: WorkerLease;
  readonly #maxValueBytes: number;
  #responseBytes = 0;

  constructor({ provider, sizeLimits }: SandboxContext) {
    this.#lease = provider.createLease({ contents: 'nothing', reuse: 'never', timeZone: 'UTC' });
    this.#maxValueBytes = sizeLimits.maxValueBytes;
  }

  async prepare(timeZone: string): Promise<void> {
    if (this.#responseBytes > MAX_RESPONSE_BYTES) this.#lease.terminateWorker();
    if (!this.#lease.client) {
      await this.#lease.connect();
      this.#responseBytes = 0;
      await this.#request('startAssertTest', WARM_UP_REQUEST);
    }
    await this.#lease.setTimeZone(timeZone);
  }

  /** Round trips are credited to the test's `seconds`, but not to `totalDeadline`. */
  async run(
    submission: SubmissionWorker,
    job: GradeJob,
    test: Test,
    seconds: number,
    totalDeadline: number,
  ): Promise<Verdict> {
    const { fname, showsExpected, signal } = job;
    const [{ functionNames }, maxValueBytes] = [submission, this.#maxValueBytes];
    const latestDeadline = Math.min(readGuestClock() + seconds * 1000 * MAX_TIMEOUT_FACTOR, totalDeadline);
    let deadline = readGuestClock() + seconds * 1000;
    const getRemainingSeconds = (): number => {
      deadline = Math.min(deadline + ROUND_TRIP_CREDIT_MS, latestDeadline);
      return Math.max(deadline - readGuestClock(), 0) / 1000;
    };

    const startRequest = { test: test.source, fname, functionNames, showsExpected, maxValueBytes };
    let step = await this.#request('startAssertTest', { ...startRequest, seconds: getRemainingSeconds() }, signal);
    for (let isFirstCall = true; step.result?.call; isFirstCall = false) {
      const callRequest = { call: step.result.call, functionNames: isFirstCall ? functionNames : null, maxValueBytes };
      const { result, error } = await submission.request('callSubmission', {
        ...callRequest,
        seconds: getRemainingSeconds(),
      });
      if (!result?.response) return createSubmissionVerdict(error);
      if (readGuestClock() > deadline) return createFailedVerdict(createTestTimeout(seconds));
      this.#responseBytes += result.response.length;
      step = await this.#request(
        'resumeAssertTest',
        { response: result.response, seconds: getRemainingSeconds() },
        signal,
      );
    }
    const comparison = { got: step.result?.got, expected: step.result?.expected };
    return { ...(step.error ? createFailedVerdict(step.error) : { status: 'pass' }), ...comparison };
  }

  async #request<Name extends AssertOperation>(
    name: Name,
    request: Request<Name>,
    signal?: AbortSignal,
  ): Promise<Reply<Result<Name>>> {
    return (
      (await this.#lease.client?.request(name, request, { timeoutMs: request.seconds * 1000, signal })) ?? {
        error: ABORT_ERROR,
      }
    );
  }
}
