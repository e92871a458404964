// Sends what Python prints to the page: line by line until the rate limit applies, then in batches, up to the size limit.
import { MAX_DISPLAY_COUNT, OUTPUT_BURST_COUNT, OUTPUT_INTERVAL_MS } from '../protocol/limits.ts';
import { CHUNK_HEADER_BYTES, OUTPUT_CHANNELS, type RequestEvent, type Stream } from '../protocol/worker-messages.ts';

const NEWLINE = 10;
const EMPTY_BUFFER = new Uint8Array();
const EMPTY_VIEW = new DataView(EMPTY_BUFFER.buffer);

export class OutputWriter {
  readonly #send: (event: RequestEvent) => void;
  #buffer = EMPTY_BUFFER;
  #view = EMPTY_VIEW;
  #length = 0;
  /** Where the last chunk starts in the buffer. */
  #chunkOffset = 0;
  #remainingTextBytes: number;
  #remainingDisplayBytes: number;
  #displayCount = 0;
  #isTruncated = false;
  #messageCount = 0;
  #isThrottled = false;
  readonly #startedAt = performance.now();

  constructor(maxTextBytes: number, maxDisplayBytes: number, send: (event: RequestEvent) => void) {
    this.#remainingTextBytes = maxTextBytes;
    this.#remainingDisplayBytes = maxDisplayBytes;
    this.#send = send;
  }

  write(stream: Stream, bytes: Uint8Array): void {
    if (this.#remainingTextBytes < 0 || bytes.length === 0) return;
    if (this.#remainingTextBytes > 0)
      this.#append(
        stream,
        bytes.length > this.#remainingTextBytes ? bytes.subarray(0, this.#remainingTextBytes) : bytes,
      );
    this.#remainingTextBytes -= bytes.length;
    if (this.#remainingTextBytes < 0) this.#truncate();
    else if (bytes[bytes.length - 1] === NEWLINE) this.flushIfDue();
  }

  /** `json` is one complete display. */
  writeDisplay(json: Uint8Array): void {
    if (json.length > this.#remainingDisplayBytes || this.#displayCount === MAX_DISPLAY_COUNT) return this.#truncate();
    this.#remainingDisplayBytes -= json.length;
    this.#displayCount++;
    this.#append('display', json);
    this.flushIfDue();
  }

  flushIfDue(): void {
    if (this.#length > 0 ? this.#messageCredit > 0 : this.#isThrottled && this.#messageCredit > 1) this.#sendBuffer();
  }

  flush(): void {
    if (this.#length > 0) this.#sendBuffer();
  }

  /** How many messages the page would accept now. */
  get #messageCredit(): number {
    return OUTPUT_BURST_COUNT + (performance.now() - this.#startedAt) / OUTPUT_INTERVAL_MS - this.#messageCount;
  }

  #sendBuffer(): void {
    const body = this.#buffer.slice(0, this.#length);
    this.#length = 0;
    this.#messageCount++;
    this.#isThrottled = this.#messageCount >= OUTPUT_BURST_COUNT && this.#messageCredit <= 0;
    this.#send({ type: 'output', body, isThrottled: this.#isThrottled });
  }

  #truncate(): void {
    if (this.#isTruncated) return;
    this.#isTruncated = true;
    this.flush();
    this.#send({ type: 'truncated' });
  }

  #append(stream: Stream | 'display', bytes: Uint8Array): void {
    const channel = OUTPUT_CHANNELS.indexOf(stream);
    if (this.#length === 0 || this.#buffer[this.#chunkOffset] !== channel || stream === 'display') {
      this.#chunkOffset = this.#length;
      this.#length += CHUNK_HEADER_BYTES;
    }
    const end = this.#length + bytes.length;
    if (end > this.#buffer.length) {
      const grownBuffer = new Uint8Array(end * 2);
      grownBuffer.set(this.#buffer);
      this.#buffer = grownBuffer;
      this.#view = new DataView(grownBuffer.buffer);
    }
    this.#buffer.set(bytes, this.#length);
    this.#length = end;
    this.#buffer[this.#chunkOffset] = channel;
    this.#view.setUint32(this.#chunkOffset + 1, end - this.#chunkOffset - CHUNK_HEADER_BYTES, true);
  }
}
