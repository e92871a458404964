// Joins the parts of a large message body. Each method throws for a sequence that an honest worker would not send.
import { BODY_PART_BYTES } from '../protocol/limits.ts';

export class BodyAssembler {
  readonly #maxBytes: number;
  #body: Uint8Array | undefined;
  #receivedBytes = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  addPart(part: Uint8Array, totalBytes = 0): void {
    if (!(totalBytes > BODY_PART_BYTES && totalBytes <= this.#maxBytes)) {
      throw new Error(`a message in parts must have between ${BODY_PART_BYTES} and ${this.#maxBytes} bytes`);
    }
    const body = (this.#body ??= new Uint8Array(totalBytes));
    const expectedBytes = Math.min(BODY_PART_BYTES, body.length - this.#receivedBytes);
    if (expectedBytes === 0 || part.length !== expectedBytes) throw new Error('a part of a message has the wrong size');
    body.set(part, this.#receivedBytes);
    this.#receivedBytes += part.length;
  }

  /** Gives `message` the body whose parts preceded it, if there are any. */
  completeMessage(message: object): void {
    if (!this.#body) return;
    if (this.#receivedBytes < this.#body.length || !('body' in message)) throw new Error('a message is incomplete');
    message.body = this.#body;
    [this.#body, this.#receivedBytes] = [undefined, 0];
  }
}
