// The page's RPC client for one worker.
import type { WorkerHandle } from '../host/host.ts';
import { decode } from '../protocol/codec/decode.ts';
import { encode } from '../protocol/codec/encode.ts';
import { ABORT_ERROR, createCrash, type ErrorData, MALFORMED_REPLY_ERROR } from '../protocol/errors.ts';
import type { ResourceLimits } from '../protocol/limits.ts';
import { type OperationName, parseReply, type Reply, type Request, type Result } from '../protocol/operations.ts';
import type { StateCommand, WorkerHandshake } from '../protocol/worker-messages.ts';
import { generateNonces } from './nonces.ts';
import { PendingRequest, type RequestEnd, type RequestOptions, type WorkerConnection } from './pending-request.ts';
import { TimerScheduler } from './timer.ts';

const HANDSHAKE_TIMEOUT_MS = 60_000;
// A reply holds the code's value as bytes, so only that of a compromised worker is slow to decode.
const MAX_REPLY_DECODING_MS = 5000;

/** Resolves when the worker is ready. Otherwise terminates it, and rejects. */
export function waitForHandshake(worker: WorkerHandle, signal: AbortSignal): Promise<void> {
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const fail = (reason: string): void => reject(new Error(`pyfence could not start a worker: ${reason}`));
  const handleAbort = (): void => reject(signal.reason);
  const timeout = setTimeout(fail, HANDSHAKE_TIMEOUT_MS, `no handshake within ${HANDSHAKE_TIMEOUT_MS / 1000} s`);
  signal.addEventListener('abort', handleAbort);
  if (signal.aborted) handleAbort();
  worker.onFailure = fail;
  worker.onMessage = (data) => {
    const handshake = data as WorkerHandshake;
    if (handshake.type === 'ready') resolve();
    else fail(handshake.message);
  };
  promise.catch(() => worker.terminate());
  return promise.finally(() => {
    clearTimeout(timeout);
    signal.removeEventListener('abort', handleAbort);
  });
}

export class WorkerClient {
  readonly #connection: WorkerConnection;
  readonly #onTerminated: (wasBusy: boolean) => void;
  #pendingRequest: PendingRequest | undefined;
  #isAlive = true;
  #isRestorable = true;
  /** When the timeout of the last request that had a reply expires, on the clock of `performance.now()`. */
  lastDeadline = Infinity;
  /** Whether a source has run, and the browser has therefore compiled the interpreter's common functions. */
  isWarm = false;

  /** `worker` has sent its handshake. */
  constructor(worker: WorkerHandle, limits: ResourceLimits, onTerminated: (wasBusy: boolean) => void) {
    this.#connection = { worker, limits, scheduler: new TimerScheduler(), nonces: generateNonces() };
    this.#onTerminated = onTerminated;
    // An honest worker is silent between requests.
    worker.onMessage = (data) =>
      this.#pendingRequest ? this.#pendingRequest.receive(data) : this.#terminateWorker(true);
    worker.onFailure = (message) => this.terminate(createCrash(message));
  }

  get limits(): ResourceLimits {
    return this.#connection.limits;
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  /** One at a time. Never rejects: a failure of the worker is a reply with no result. */
  async request<Name extends OperationName>(
    name: Name,
    request: Request<Name>,
    options: RequestOptions,
  ): Promise<Reply<Result<Name>>> {
    if (options.signal?.aborted) return { error: ABORT_ERROR };
    const end = await this.#send(encode([name, request]), options);
    if ('error' in end) return { error: end.error };
    this.lastDeadline = end.deadline;
    try {
      return parseReply(name, await decode(end.body, { deadline: performance.now() + MAX_REPLY_DECODING_MS }));
    } catch {
      this.terminate();
      return { error: MALFORMED_REPLY_ERROR };
    }
  }

  /** Like `request`, and not at the same time as one. */
  sendCommand(
    command: StateCommand,
    options: RequestOptions,
    body: Uint8Array = new Uint8Array(),
  ): Promise<RequestEnd> {
    return this.#send(body, { ...options, environment: { command } });
  }

  trackChanges(): void {
    this.#connection.worker.send({ type: 'track-changes' });
  }

  /** Returns the worker to its snapshot before the next request, or else terminates it. */
  restore(): void {
    if (this.#isAlive && this.#isRestorable) this.#connection.worker.send({ type: 'restore' });
    else this.terminate();
  }

  /** A request in progress ends with `reason`. */
  terminate(reason: ErrorData = ABORT_ERROR): void {
    if (this.#pendingRequest) this.#pendingRequest.fail(reason);
    else this.#terminateWorker(false);
  }

  #terminateWorker(wasBusy: boolean): void {
    if (!this.#isAlive) return;
    this.#isAlive = false;
    this.#connection.worker.terminate();
    this.#onTerminated(wasBusy);
  }

  #send(body: Uint8Array, options: RequestOptions): Promise<RequestEnd> {
    return new Promise((resolve) => {
      if (!this.#isAlive) return resolve({ error: createCrash('the worker has been terminated'), workerState: 'dead' });
      this.#pendingRequest = new PendingRequest(this.#connection, options, (end) => {
        this.#pendingRequest = undefined;
        if (!('error' in end)) this.#isRestorable = end.isRestorable;
        else if (end.workerState !== 'idle') this.#terminateWorker(end.workerState === 'busy');
        resolve(end);
      });
      this.#pendingRequest.start(body);
    });
  }
}
