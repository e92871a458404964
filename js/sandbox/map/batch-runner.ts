// Runs batches of `map` items on one lease, and finds the item that hangs or crashes a worker.
import { readGuestClock, toPageTime } from '../../pool/file-waits.ts';
import type { WorkerLease } from '../../pool/lease.ts';
import { decode } from '../../protocol/codec/decode.ts';
import type { Batch } from '../../protocol/codec/encode.ts';
import {
  ABORT_ERROR,
  createInterruption,
  createTimeout,
  type ErrorData,
  MALFORMED_REPLY_ERROR,
} from '../../protocol/errors.ts';
import { parseMapItemReply, parseReply, type Result } from '../../protocol/operations.ts';
import type { SandboxContext } from '../context.ts';
import { shouldReportStart } from '../run/execute.ts';
import { readOutcome } from '../run/reply.ts';
import { createPlainResult, createResult, describeError } from '../run/result.ts';
import type { RunResult } from '../run/types.ts';
import type { MapJob } from './job.ts';

// A worker sends its results about this often, so that few items run again if it has to be terminated.
const FLUSH_INTERVAL_MS = 20;
// The time for running those items again after `totalMs` has expired.
const RECOVERY_MS = 500;

export class BatchRunner {
  readonly #context: SandboxContext;
  readonly #lease: WorkerLease;
  readonly #job: MapJob;
  #remainingOutputBytes: number;
  #remainingMs: number;
  #isClean = true;
  /** After a termination the worker reports each item, until the one that caused it is found. */
  #isSearching = false;

  /** `maxOutputBytes` is what its items together may print. */
  constructor(context: SandboxContext, lease: WorkerLease, job: MapJob, maxOutputBytes: number) {
    this.#context = context;
    this.#lease = lease;
    this.#job = job;
    this.#remainingOutputBytes = maxOutputBytes;
    this.#remainingMs = job.totalMs;
  }

  async run(batch: Batch): Promise<RunResult[]> {
    const results: RunResult[] = [];
    while (results.length < batch.count && !this.#getStopReason()) await this.#runRemainingItems(batch, results);
    const stopReason = this.#getStopReason();
    while (stopReason && results.length < batch.count) results.push(createResult(describeError(stopReason)));
    this.#lease.isClean = this.#isClean;
    return results;
  }

  #getStopReason(): ErrorData | undefined {
    if (this.#job.signal?.aborted || this.#context.provider.closeSignal.aborted) return ABORT_ERROR;
    return this.#remainingMs > 0 ? undefined : this.#createTotalTimeout();
  }

  #createTotalTimeout(): ErrorData {
    return createInterruption('totalMs', `totalMs=${this.#job.totalMs}`);
  }

  /** Runs the items that have no result yet, until they end or the worker does. */
  async #runRemainingItems(batch: Batch, results: RunResult[]): Promise<void> {
    const failure = await this.#requestItems(batch, results);
    if (!failure) return;
    this.#lease.terminateWorker();
    if (results.length === batch.count || failure.code === 'interrupted') return;
    const isFound = this.#isSearching || batch.count - results.length === 1;
    this.#isSearching = !isFound;
    if (this.#remainingMs > 0) {
      const error = failure.code === 'timeout' ? createTimeout(this.#job.request.timeoutMs) : failure;
      if (isFound) results.push(createResult(describeError(error)));
    } else if (!isFound) {
      this.#remainingMs = RECOVERY_MS;
      await this.#runRemainingItems(batch, results);
      this.#remainingMs = 0;
    }
  }

  /** Returns the error if the worker did not reply. */
  async #requestItems(batch: Batch, results: RunResult[]): Promise<ErrorData | undefined> {
    const { client } = await this.#lease.connect();
    const { request, names, signal } = this.#job;
    const [startIndex, flushIntervalMs] = [results.length, this.#isSearching ? 0 : FLUSH_INTERVAL_MS];
    const [remainingMs, remainingOutputBytes] = [this.#remainingMs, this.#remainingOutputBytes];
    const deadline = readGuestClock() + remainingMs;
    const getTimeoutMs = (): number => Math.min(flushIntervalMs + request.timeoutMs, deadline - readGuestClock());
    let partialReplyCount = 0;
    let reading = Promise.resolve();
    const enqueue = (getResult: () => Promise<Result<'map'> | undefined>): void => {
      reading = reading.then(async () => this.#readEntries(await getResult(), batch, results, deadline));
      // The rejection is handled once the request has ended.
      reading.catch(() => undefined);
    };
    const { result, error } = await client.request(
      'map',
      { ...request, names, items: batch.bytes, startIndex, flushIntervalMs, remainingMs, remainingOutputBytes },
      {
        timeoutMs: getTimeoutMs(),
        environment: {
          isSuspendable: signal !== undefined,
          reportsStart: shouldReportStart(client, request, batch.bytes),
        },
        signal,
        stopsGracefully: true,
        onPartialReply(body) {
          enqueue(async () => parseReply('map', await decode(body)).result);
          return ++partialReplyCount <= batch.count - startIndex ? getTimeoutMs() : undefined;
        },
      },
    );
    enqueue(() => Promise.resolve(result));
    const readingError = await reading.then(
      () => undefined,
      () => MALFORMED_REPLY_ERROR,
    );
    this.#remainingMs = deadline - readGuestClock();
    if (!result || readingError) return error ?? readingError;
    this.#isClean &&= result.isClean === true;
    this.#context.checker.recordObservations(result.observations);
    // A worker ends a batch early only at a Stop or at the deadline.
    if (results.length < batch.count) this.#remainingMs = 0;
    return undefined;
  }

  async #readEntries(
    result: Result<'map'> | undefined,
    batch: Batch,
    results: RunResult[],
    deadline: number,
  ): Promise<void> {
    if (!result) return;
    const { entries, remainingOutputBytes } = result;
    const { returnsValue } = this.#job.request;
    if (entries.length / 2 > batch.count - results.length) throw new RangeError('there are more results than items');
    this.#remainingOutputBytes = Math.min(this.#remainingOutputBytes, remainingOutputBytes);
    for (let index = 0; index < entries.length; index += 2) {
      const repr = entries[index + 1];
      results.push(
        typeof repr === 'string'
          ? createPlainResult(returnsValue ? entries[index] : undefined, repr)
          : await this.#readItemReply(entries[index], deadline),
      );
    }
  }

  async #readItemReply(entry: unknown, totalDeadline: number): Promise<RunResult> {
    const { request, signal } = this.#job;
    const reply = parseMapItemReply(entry);
    const itemDeadline = readGuestClock() + request.timeoutMs;
    const outcome = await readOutcome(reply, {
      returnsValue: request.returnsValue,
      signal,
      deadline: toPageTime(Math.min(itemDeadline, totalDeadline)),
      createTimeoutError: () =>
        itemDeadline < totalDeadline ? createTimeout(request.timeoutMs) : this.#createTotalTimeout(),
    });
    const { stdout, stderr, isTruncated } = reply.result;
    return createResult(outcome, { stdout, stderr, truncated: isTruncated, displays: [] });
  }
}
