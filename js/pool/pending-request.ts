// One request to a worker, until its reply. Nothing that the worker sends is trusted, and the page alone decides when it
// is terminated.
import type { WorkerHandle } from '../host/host.ts';
import { decode, DecodeInterruptedError } from '../protocol/codec/decode.ts';
import { encode } from '../protocol/codec/encode.ts';
import { ValueLimitError } from '../protocol/codec/format.ts';
import { consumeSlice, startNextSlice } from '../protocol/codec/time-slice.ts';
import {
  ABORT_ERROR,
  createCrash,
  createError,
  createInterruption,
  createTimeout,
  type ErrorData,
  TIMEOUT_ERROR,
} from '../protocol/errors.ts';
import type { ResourceLimits } from '../protocol/limits.ts';
import { type HostCall, type HostMessage, parseHostCall } from '../protocol/operations.ts';
import type { MessageFromWorker, RequestEnvironment } from '../protocol/worker-messages.ts';
import { FileWaits } from './file-waits.ts';
import { type OutputListener, OutputReader } from './output-reader.ts';
import { GRACE_MS, PausableTimer, type TimerScheduler } from './timer.ts';
import { Watchdog } from './watchdog.ts';

export interface HostCallHandler {
  readonly maxCalls: number;
  readonly maxWaitMs: number;
  /** Never rejects. */
  dispatch(call: HostCall): Promise<HostMessage>;
}

export interface RequestOptions extends OutputListener {
  /** The worker should stop by itself then. Otherwise it is terminated shortly after. */
  timeoutMs: number;
  environment?: RequestEnvironment;
  hostCalls?: HostCallHandler;
  signal?: AbortSignal;
  /** Whether `signal` first asks the worker to stop, so that the code can clean up and the worker can reply. */
  stopsGracefully?: boolean;
  /** Whether terminating the worker would lose variables or files. */
  hasState?: boolean;
  /** Returns the next timeout, or undefined if the worker has sent too many. */
  onPartialReply?: (body: Uint8Array) => number | undefined;
}

export type RequestEnd =
  | { body: Uint8Array; isRestorable: boolean; deadline: number; snapshot?: Blob }
  /** A `busy` or `dead` worker must be terminated. */
  | { error: ErrorData; workerState: 'idle' | 'busy' | 'dead' };

/** What the requests to one worker share. */
export interface WorkerConnection {
  worker: WorkerHandle;
  limits: ResourceLimits;
  scheduler: TimerScheduler;
  nonces: Iterator<string, never>;
}

// What a reply may hold beside the value: its repr, a traceback, output files.
const REPLY_OVERHEAD_BYTES = 80_000_000;
const MAX_WORKER_MESSAGE_LENGTH = 500;
const MAX_PREPARATION_MS = 30_000;
const MIN_HEARTBEAT_INTERVAL_MS = 10;
// The worker's clock also pauses while a call and its result are in transit.
const CALL_CREDIT_MS = 2;
// In the work units of `consumeSlice`.
const MESSAGE_WORK = 512;

type UntrustedMessage = Partial<MessageFromWorker>;

export class PendingRequest {
  readonly #connection: WorkerConnection;
  readonly #options: RequestOptions;
  readonly #onEnd: (end: RequestEnd) => void;
  readonly #nonce: string;
  readonly #createdAt = performance.now();
  readonly #output: OutputReader;
  readonly #codeTimer: PausableTimer;
  readonly #toolTimer: PausableTimer;
  readonly #watchdog: Watchdog;
  readonly #openCallCounts = { tool: 0, input: 0, file: 0 };
  #fileWaits: FileWaits | undefined;
  #toolCallCount = 0;
  #heartbeatCount = 0;
  /** The time that the page has spent on output, which is not the code's and is not yet added to the timeout. */
  #outputCreditMs = 0;
  #isStarted: boolean;
  #isStopRequested = false;
  #isOutputThrottled = false;
  #isEnded = false;
  /** The messages that arrived while an earlier one was being decoded. */
  #backlog: UntrustedMessage[] | undefined;

  /** `onEnd` is called once. */
  constructor(connection: WorkerConnection, options: RequestOptions, onEnd: (end: RequestEnd) => void) {
    const { limits, scheduler, nonces } = connection;
    const maxWaitMs = options.hostCalls?.maxWaitMs ?? Infinity;
    this.#connection = connection;
    this.#options = options;
    this.#onEnd = onEnd;
    this.#nonce = nonces.next().value;
    this.#isStarted = options.environment?.reportsStart !== true;
    this.#output = new OutputReader(limits, options, (durationMs) => this.#creditOutputTime(durationMs));
    this.#watchdog = new Watchdog(scheduler, options.hasState === true, (reason) => this.fail(reason));
    this.#codeTimer = new PausableTimer(scheduler, this.#isStarted ? options.timeoutMs : MAX_PREPARATION_MS, () =>
      this.#handleTimeout(),
    );
    this.#toolTimer = new PausableTimer(scheduler, maxWaitMs, () =>
      this.#requestStop(createInterruption('maxWaitMs', `maxWaitMs=${maxWaitMs}`)),
    );
  }

  start(body: Uint8Array): void {
    const { worker, limits } = this.#connection;
    const { maxOutputBytes, maxValueBytes } = limits;
    const { environment, signal } = this.#options;
    worker.send({ type: 'request', nonce: this.#nonce, body, maxOutputBytes, maxValueBytes, ...environment });
    // After the message has left, so that the worker runs meanwhile.
    signal?.addEventListener('abort', this.#handleAbort);
    this.#codeTimer.resume();
  }

  receive(data: unknown): void {
    const message = data as UntrustedMessage | null | undefined;
    try {
      if (message?.nonce !== this.#nonce) throw new Error('a message has the wrong nonce');
      if (this.#backlog && message.type !== 'heartbeat') return void this.#backlog.push(message);
      this.#drainBacklog(this.#handleMessage(message));
    } catch (error) {
      this.#failProtocol(error);
    }
  }

  /** Ends the request while the worker is still running it. */
  fail(error: ErrorData): void {
    const hasUnreadOutput = this.#output.isReading || this.#backlog?.some(({ type }) => type === 'output');
    if (!this.#isEnded && (hasUnreadOutput || this.#isOutputThrottled)) this.#output.markTruncated();
    this.#end({ error, workerState: 'busy' });
  }

  /** When the request's timeout expires, on the clock of `performance.now()`. */
  get #deadline(): number {
    return performance.now() + this.#codeTimer.remainingMs + this.#outputCreditMs;
  }

  #creditOutputTime(durationMs: number): void {
    this.#outputCreditMs += durationMs;
    // The worker's heartbeats and its reply can be queued behind this output.
    if (!this.#isStopRequested) this.#watchdog.recordHeartbeat();
  }

  #handleTimeout(): void {
    const remainingMs = this.#deadline - performance.now();
    if (remainingMs > 0) this.#restartTimeout(remainingMs);
    else this.#watchdog.arm(TIMEOUT_ERROR, performance.now() - GRACE_MS);
  }

  /** Keeps messages in order while one of them takes several tasks. */
  #drainBacklog(pending: Promise<void> | void): void {
    if (!pending) return;
    const backlog: UntrustedMessage[] = (this.#backlog = []);
    const drain = async (): Promise<void> => {
      await pending;
      while (backlog.length > 0) {
        if (consumeSlice(MESSAGE_WORK)) await startNextSlice();
        if (this.#isEnded) return;
        await this.#handleMessage(backlog.shift() ?? {});
      }
      this.#backlog = undefined;
    };
    drain().catch((error: unknown) => this.#failProtocol(error));
  }

  #failProtocol(error: unknown): void {
    const detail = (error as Error).message.slice(0, MAX_WORKER_MESSAGE_LENGTH);
    this.fail(createCrash(`the worker broke the protocol: ${detail}`));
  }

  #end(end: RequestEnd): void {
    if (this.#isEnded) return;
    this.#isEnded = true;
    this.#codeTimer.pause();
    this.#toolTimer.pause();
    this.#watchdog.disarm();
    this.#output.close();
    this.#fileWaits?.close();
    this.#options.signal?.removeEventListener('abort', this.#handleAbort);
    this.#onEnd(end);
  }

  readonly #handleAbort = (): void => this.#requestStop(ABORT_ERROR);

  #requestStop(reason: ErrorData): void {
    if (!this.#options.stopsGracefully) return this.fail(reason);
    if (this.#isStopRequested) return;
    this.#isStopRequested = true;
    this.#sendHostMessage({ type: 'stop', rule: reason.rule ?? '', message: reason.message });
    this.#fileWaits?.interrupt();
    this.#watchdog.arm(reason, performance.now());
  }

  #sendHostMessage(message: HostMessage): void {
    const { worker, limits } = this.#connection;
    const body = encode(message, message.type === 'result' ? limits.maxValueBytes : Infinity);
    worker.send({ type: 'host-message', nonce: this.#nonce, body });
  }

  #restartTimeout(timeoutMs: number): void {
    if (this.#isStopRequested) return;
    this.#watchdog.disarm();
    this.#outputCreditMs = 0;
    this.#codeTimer.restart(timeoutMs);
  }

  /** Throws for a message that an honest worker would not send. */
  #handleMessage(message: UntrustedMessage): Promise<void> | void {
    switch (message.type) {
      case 'output':
        this.#isOutputThrottled = message.isThrottled === true;
        return this.#output.read(this.#expectBody(message.body));
      case 'truncated':
        if (!this.#output.markTruncated()) throw new Error('output was truncated twice');
        return;
      case 'started':
        if (this.#isStarted) throw new Error('the request started twice');
        this.#isStarted = true;
        return this.#restartTimeout(this.#options.timeoutMs);
      case 'heartbeat':
        return this.#handleHeartbeat(message.canInterrupt === true);
      case 'call':
        return this.#receiveCall(this.#expectBody(message.body));
      case 'file-request':
        return this.#receiveFileRequest(message.name, message.canInterrupt === true);
      case 'partial-reply': {
        const timeoutMs = this.#options.onPartialReply?.(this.#expectBody(message.body));
        if (timeoutMs === undefined) throw new Error('there are too many partial replies');
        return this.#restartTimeout(timeoutMs);
      }
      case 'reply': {
        const body = this.#expectBody(message.body);
        const snapshot = message.snapshot instanceof Blob ? message.snapshot : undefined;
        return this.#end({ body, isRestorable: message.isRestorable === true, deadline: this.#deadline, snapshot });
      }
      case 'unwritable':
      case 'crashed': {
        const text = typeof message.message === 'string' ? message.message.slice(0, MAX_WORKER_MESSAGE_LENGTH) : '';
        if (message.type === 'crashed') return this.#end({ error: createCrash(text), workerState: 'dead' });
        return this.#end({ error: createError('exception', 'OSError', text), workerState: 'idle' });
      }
      default:
        throw new Error('a message has an unknown type');
    }
  }

  #expectBody(body: unknown): Uint8Array {
    if (!(body instanceof Uint8Array)) throw new Error('a message has no body');
    const maxBytes = this.#connection.limits.maxValueBytes + REPLY_OVERHEAD_BYTES;
    if (body.length > maxBytes) throw new Error(`a message has ${body.length} bytes, more than ${maxBytes}`);
    return body;
  }

  #handleHeartbeat(canInterrupt: boolean): void {
    const maxCount = 1 + (performance.now() - this.#createdAt) / MIN_HEARTBEAT_INTERVAL_MS;
    if (++this.#heartbeatCount > maxCount) throw new Error('heartbeats exceed the rate limit');
    if (canInterrupt || !this.#isStopRequested) this.#watchdog.recordHeartbeat();
  }

  #receiveFileRequest(name: unknown, canInterrupt: boolean): void {
    // A worker flushes its output first.
    this.#output.allowExtraMessages(1);
    this.#fileWaits ??= new FileWaits(this.#connection.worker, this.#nonce, (change) =>
      this.#countOpenCall('file', change),
    );
    this.#fileWaits.begin(name, canInterrupt);
    if (this.#isStopRequested) this.#fileWaits.interrupt();
    else this.#watchdog.disarm();
  }

  /** Settles once the arguments are decoded, without waiting for the tool. */
  async #receiveCall(body: Uint8Array): Promise<void> {
    // A worker flushes its output before each call, and again before it waits.
    this.#output.allowExtraMessages(2);
    const call = await this.#decodeCall(body);
    if (!call) return;
    const { hostCalls } = this.#options;
    if (!hostCalls) throw new Error('the request has neither tools nor live input');
    if (call.type === 'input' && this.#openCallCounts.input > 0) throw new Error('input was requested twice at once');
    if (call.type === 'tool' && ++this.#toolCallCount > hostCalls.maxCalls) {
      throw new Error(`tool call ${this.#toolCallCount} exceeds maxCalls=${hostCalls.maxCalls}`);
    }
    if (!this.#isEnded && !this.#isStopRequested) void this.#dispatchCall(hostCalls, call);
  }

  /** Stops the request and returns undefined if the arguments cannot be built. */
  async #decodeCall(body: Uint8Array): Promise<HostCall | undefined> {
    const isAborted = (): boolean => this.#isEnded || this.#isStopRequested;
    const signal = {
      get aborted() {
        return isAborted();
      },
    };
    try {
      return parseHostCall(await decode(body, { signal, deadline: this.#deadline }));
    } catch (error) {
      if (isAborted()) return undefined;
      if (error instanceof DecodeInterruptedError) this.#requestStop(createTimeout(this.#options.timeoutMs));
      else if (!(error instanceof ValueLimitError)) throw error;
      else
        this.#requestStop(createInterruption('maxValueBytes', `a tool's argument cannot be passed: ${error.message}`));
      return undefined;
    }
  }

  async #dispatchCall(hostCalls: HostCallHandler, call: HostCall): Promise<void> {
    // A worker that makes a call is not past its own deadline, which can be a little later than the page's.
    this.#watchdog.disarm();
    this.#countOpenCall(call.type, 1);
    const message = await hostCalls.dispatch(call);
    if (this.#isEnded) return;
    this.#codeTimer.extend(CALL_CREDIT_MS);
    this.#countOpenCall(call.type, -1);
    try {
      this.#sendHostMessage(message);
    } catch (error) {
      this.#sendHostMessage({
        type: 'error',
        id: call.id,
        message: `the result cannot be used: ${(error as Error).message}`,
      });
    }
  }

  /** The code's timeout pauses during any call or wait for a file. `maxWaitMs` counts only while a tool runs. */
  #countOpenCall(type: HostCall['type'] | 'file', change: number): void {
    const counts = this.#openCallCounts;
    counts[type] += change;
    if (counts.tool + counts.input + counts.file > 0) this.#codeTimer.pause();
    else this.#codeTimer.resume();
    if (counts.tool > 0) this.#toolTimer.resume();
    else this.#toolTimer.pause();
  }
}
