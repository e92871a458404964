// The submission in a worker that nothing else has used. If that worker dies, the next test loads it in another.
import { MAX_TEST_COUNT } from '../../guard/test-suite.ts';
import type { WorkerLease } from '../../pool/lease.ts';
import type { OutputListener } from '../../pool/output-reader.ts';
import type { WorkerClient } from '../../pool/worker-client.ts';
import { ABORT_ERROR, createCrash, createError, type ErrorData } from '../../protocol/errors.ts';
import type { Reply, Request, Result } from '../../protocol/operations.ts';
import type { RequestEnvironment } from '../../protocol/worker-messages.ts';
import { TextBuffer } from '../../support/text-buffer.ts';
import type { GradeJob } from './job.ts';
import type { Report } from './types.ts';
import { createTestTimeout } from './verdict.ts';

type SubmissionOperation = 'loadSubmission' | 'runTest' | 'callSubmission';

export class SubmissionWorker {
  /** Set while what the code prints must not reach the report. */
  isMuted = false;
  /** The names under test that can be called. */
  functionNames: string[] = [];
  /** Those of a test file's tests. */
  labels: string[] = [];
  readonly #lease: WorkerLease;
  readonly #job: GradeJob;
  readonly #buffers = { stdout: new TextBuffer(), stderr: new TextBuffer() };
  #remainingOutputLength: number;
  #isTruncated = false;

  /** Collects the output of every request, for the report. */
  readonly outputListener: Required<Omit<OutputListener, 'onDisplay'>> = {
    onOutput: (stream, text) => {
      if (this.isMuted) return;
      const keptText = text.slice(0, this.#remainingOutputLength);
      this.#remainingOutputLength -= keptText.length;
      this.#buffers[stream].append(keptText);
      this.#isTruncated ||= keptText.length < text.length;
    },
    onTruncated: () => void (this.#isTruncated ||= !this.isMuted),
  };

  constructor(lease: WorkerLease, job: GradeJob, maxOutputLength: number) {
    this.#lease = lease;
    this.#job = job;
    this.#remainingOutputLength = maxOutputLength;
  }

  get output(): Pick<Report, 'stdout' | 'stderr' | 'truncated'> {
    return { stdout: this.#buffers.stdout.text, stderr: this.#buffers.stderr.text, truncated: this.#isTruncated };
  }

  /** Undefined if the worker has died. */
  get client(): WorkerClient | undefined {
    return this.#lease.client;
  }

  async start(): Promise<void> {
    await this.#lease.connect();
  }

  /** Returns why the source could not be loaded. */
  async load(seconds: number): Promise<ErrorData | undefined> {
    const {
      kind,
      fname,
      source,
      checker,
      tests,
      setup: setupCells,
      testFile,
      showsExpected,
      stdin,
      files,
      maxFileBytes,
    } = this.#job;
    // The tests of kinds `assert` and `io` never reach this worker.
    const cells = kind === 'cell' ? tests.map((test) => test.source) : [];
    const request = {
      kind,
      fname,
      source,
      rules: checker.getWorkerRules(),
      cells,
      setupCells,
      testFile,
      showsExpected,
      seconds,
    };
    const environment = { stdin: new TextEncoder().encode(stdin), files: kind === 'io' ? [] : files, maxFileBytes };
    const { result, error } = await this.request('loadSubmission', request, environment);
    if (error?.code === 'timeout') return createTestTimeout(seconds, error.line);
    if (error) return result ? error : createCrash(error.message);
    const missingName = fname.find((name) => result.missingNames.includes(name));
    if (missingName) return createError('exception', 'NameError', `the code does not define '${missingName}'`);
    if (result.labels.length > MAX_TEST_COUNT)
      return createError('exception', '', `the test file has more than ${MAX_TEST_COUNT} tests`);
    this.functionNames = fname.filter((name) => result.functionNames.includes(name));
    this.labels = result.labels;
    return undefined;
  }

  async request<Name extends SubmissionOperation>(
    name: Name,
    request: Request<Name>,
    environment?: RequestEnvironment,
  ): Promise<Reply<Result<Name>>> {
    const options = {
      ...this.outputListener,
      timeoutMs: request.seconds * 1000,
      signal: this.#job.signal,
      environment,
    };
    return (await this.client?.request(name, request, options)) ?? { error: ABORT_ERROR };
  }
}
