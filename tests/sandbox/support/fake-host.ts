// A Host whose workers run no Python. Each test scripts their replies.
import type { Host, WorkerHandle } from '../../../js/host/host.ts';
import { decodeRecords, encodeRecords } from '../../../js/protocol/checkpoint-records.ts';
import { decode } from '../../../js/protocol/codec/decode.ts';
import { encode } from '../../../js/protocol/codec/encode.ts';
import type { OperationName, Request } from '../../../js/protocol/operations.ts';
import type { MessageToWorker, RequestEvent, StateCommand } from '../../../js/protocol/worker-messages.ts';

export const LIMITS = { maxMemoryBytes: 512_000_000, maxOutputBytes: 100, maxValueBytes: 1_000_000 };

export type ReceivedRequest = { [Name in OperationName]: { name: Name; request: Request<Name> } }[OperationName];
export type RequestHandler = (received: ReceivedRequest, worker: FakeWorker) => void;

const createCommandBehavior = () => ({ canCapture: true, canLoad: true, isMalformed: false });

export class FakeWorker implements WorkerHandle {
  onMessage?: (data: unknown) => void;
  onFailure?: (message: string) => void;
  isTerminated = false;
  /** What its replies say. */
  isRestorable = true;
  readonly messages: MessageToWorker[] = [];
  readonly requests: ReceivedRequest[] = [];
  /** A checkpoint's update is one new record, with the sources that the worker has run. */
  readonly receivedRecords: string[] = [];
  commandBehavior = createCommandBehavior();
  readonly #handleRequest: RequestHandler | undefined;
  #nonce = '';

  constructor(handleRequest?: RequestHandler) {
    this.#handleRequest = handleRequest;
  }

  /** The name of each operation and command, and the type of each other message, in order. */
  get history(): string[] {
    const names = this.requests.map(({ name }) => name).values();
    return this.messages.map((message) =>
      message.type === 'request' ? (message.command?.name ?? names.next().value ?? message.type) : message.type,
    );
  }

  send(message: MessageToWorker): void {
    this.messages.push(message);
    if (message.type !== 'request') return;
    this.#nonce = message.nonce;
    const { command } = message;
    if (command) return void setImmediate(() => this.#executeCommand(command, message.body));
    void decode(message.body).then((body) => {
      const [name, request] = body as [OperationName, unknown];
      const received = { name, request } as ReceivedRequest;
      this.requests.push(received);
      if (message.reportsStart) this.emit({ type: 'started' });
      this.#handleRequest?.(received, this);
    });
  }

  loadDeferredFile(): Promise<void> {
    return Promise.resolve();
  }

  terminate(): void {
    this.isTerminated = true;
  }

  emit(event: RequestEvent): void {
    if (!this.isTerminated) this.onMessage?.({ ...event, nonce: this.#nonce });
  }

  reply(result: object, error: object | null = null): void {
    this.emit({ type: 'reply', body: encode({ result, error }), isRestorable: this.isRestorable });
  }

  /** Replies to a `run`. */
  replyWithValue(value: unknown, otherFields: object = {}): void {
    this.reply({ data: encode([value, {}]), repr: JSON.stringify(value), ...otherFields });
  }

  crash(): void {
    this.emit({ type: 'crashed', message: 'RuntimeError: unreachable' });
  }

  decodeHostMessages(): Promise<unknown[]> {
    return Promise.all(
      this.messages.flatMap((message) => (message.type === 'host-message' ? [decode(message.body)] : [])),
    );
  }

  #executeCommand({ name }: StateCommand, body: Uint8Array): void {
    const { canCapture, canLoad, isMalformed } = this.commandBehavior;
    if (name.startsWith('load') && !canLoad) return this.crash();
    const reply: RequestEvent = { type: 'reply', body: new Uint8Array(), isRestorable: canCapture };
    if (name === 'captureSnapshot' && canCapture) reply.snapshot = new Blob([this.history.join()]);
    if (name === 'captureCheckpoint' && canCapture) {
      const sources = this.requests.flatMap(({ name, request }) => (name === 'run' ? [request.source] : []));
      const [update = reply.body] = encodeRecords([[sources.length, new TextEncoder().encode(sources.join())]]);
      reply.body = isMalformed ? update.subarray(0, -1) : update;
    }
    for (const [, bytes] of decodeRecords(body)) this.receivedRecords.push(new TextDecoder().decode(bytes));
    if (name === 'captureSnapshot') this.isRestorable = canCapture;
    this.emit(reply);
  }
}

export class FakeHost implements Host {
  concurrency = 1;
  readonly baseUrl = 'https://example.test/';
  readonly workers: FakeWorker[] = [];
  readonly downloadedNames: string[] = [];
  /** What the next workers send first. Undefined keeps them silent. */
  handshake: object | undefined = { type: 'ready' };
  closeReason: Error | undefined;
  /** Shared with every worker. */
  readonly commandBehavior = createCommandBehavior();
  readonly #handleRequest: RequestHandler | undefined;

  constructor(handleRequest?: RequestHandler) {
    this.#handleRequest = handleRequest;
  }

  /** The workers that have received a message, which excludes the spare. */
  get usedWorkers(): FakeWorker[] {
    return this.workers.filter(({ messages }) => messages.length > 0);
  }

  get histories(): string[][] {
    return this.usedWorkers.map(({ history }) => history);
  }

  startWorker(): Promise<WorkerHandle> {
    const [worker, { handshake }] = [new FakeWorker(this.#handleRequest), this];
    worker.commandBehavior = this.commandBehavior;
    this.workers.push(worker);
    if (handshake) setImmediate(() => worker.isTerminated || worker.onMessage?.(handshake));
    return Promise.resolve(worker);
  }

  download({ name }: { name: string }): Promise<ArrayBuffer> {
    this.downloadedNames.push(name);
    return Promise.resolve(new ArrayBuffer(1));
  }

  loadDeferredFile(): Promise<void> {
    return Promise.resolve();
  }

  loadPinnedLockFile(): Promise<ArrayBuffer> {
    return Promise.resolve(new TextEncoder().encode('{"packages": {}}').buffer);
  }

  close(reason: Error): void {
    this.closeReason = reason;
  }
}
