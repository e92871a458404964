// The worker's end of the channel to the page, for one request at a time: input, output, calls and events.
import type { DeferredFileName } from '../protocol/deferred-files.ts';
import { getTransferList } from '../protocol/transfer-list.ts';
import { OUTPUT_INTERVAL_MS } from '../protocol/limits.ts';
import type { MessageFromWorker, RequestEvent, RequestMessage } from '../protocol/worker-messages.ts';
import { MessageQueue } from './message-queue.ts';
import { OutputWriter } from './output-writer.ts';

export type Port = Pick<MessagePort, 'postMessage' | 'onmessage'>;

const [STDERR_DESCRIPTOR, DISPLAY_DESCRIPTOR] = [2, 3];

export class PageChannel {
  readonly #port: Port;
  readonly #hostMessages = new MessageQueue();
  #output: OutputWriter | undefined;
  #stdin: Uint8Array = new Uint8Array();
  #nonce = '';
  #reportsStart = false;
  #discardsStdin = false;

  constructor(port: Port) {
    this.#port = port;
  }

  beginRequest(request: RequestMessage): void {
    this.#nonce = request.nonce;
    this.#reportsStart = request.reportsStart === true;
    this.#discardsStdin = request.discardsStdin === true;
    this.#stdin = request.stdin ?? this.#stdin;
    this.#hostMessages.clear();
    this.#output = new OutputWriter(request.maxOutputBytes, request.maxValueBytes, this.#send);
  }

  endRequest(finalEvent: RequestEvent): void {
    if (this.#discardsStdin) this.#stdin = new Uint8Array();
    this.#output?.flush();
    this.#send(finalEvent);
  }

  /** Drops a message for a request that has ended. */
  receiveHostMessage(nonce: string, body: Uint8Array): void {
    if (nonce === this.#nonce) this.#hostMessages.enqueue(body);
  }

  readonly readStdin = (maxLength: number): Uint8Array => {
    const bytes = this.#stdin.subarray(0, maxLength);
    this.#stdin = this.#stdin.subarray(bytes.length);
    return bytes;
  };

  readonly write = (descriptor: number, bytes: Uint8Array): void => {
    // Before the first request, only a failure of the runtime prints anything.
    if (!this.#output) console.error(new TextDecoder().decode(bytes));
    else if (descriptor === DISPLAY_DESCRIPTOR) this.#output.writeDisplay(bytes);
    else this.#output.write(descriptor === STDERR_DESCRIPTOR ? 'stderr' : 'stdout', bytes);
  };

  readonly flushOutputIfDue = (): void => this.#output?.flushIfDue();

  readonly sendCall = (body: Uint8Array): void => {
    this.#output?.flush();
    this.#send({ type: 'call', body });
  };

  readonly sendFileRequest = (name: DeferredFileName, canInterrupt: boolean): void => {
    this.#output?.flush();
    this.#send({ type: 'file-request', name, canInterrupt });
  };

  readonly waitForMessage = (timeoutMs: number): Promise<void> => {
    if (timeoutMs > OUTPUT_INTERVAL_MS) this.#output?.flush();
    else this.#output?.flushIfDue();
    return this.#hostMessages.waitForMessage(timeoutMs);
  };

  readonly takeMessage = (): Uint8Array | undefined => this.#hostMessages.dequeue();

  readonly sendHeartbeat = (canInterrupt: boolean): void => this.#send({ type: 'heartbeat', canInterrupt });

  readonly reportStart = (): void => void (this.#reportsStart && this.#send({ type: 'started' }));

  readonly sendPartialReply = (body: Uint8Array): void => this.#send({ type: 'partial-reply', body });

  readonly #send = (event: RequestEvent): void => {
    const message: MessageFromWorker = Object.assign(event, { nonce: this.#nonce });
    this.#port.postMessage(message, getTransferList(message));
  };
}
