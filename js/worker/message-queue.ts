// The page's messages for the request in progress.
import { MAX_TIMER_DELAY_MS } from '../protocol/limits.ts';

export class MessageQueue {
  #messages: Uint8Array[] = [];
  #resolveWait: (() => void) | undefined;
  // Schedules a task sooner than a timeout of 0 ms, which can take 4 ms.
  readonly #taskChannel = new MessageChannel();

  clear(): void {
    this.#messages = [];
  }

  enqueue(message: Uint8Array): void {
    this.#messages.push(message);
    this.#resolveWait?.();
  }

  dequeue(): Uint8Array | undefined {
    return this.#messages.shift();
  }

  /** If the queue is empty, waits for a message or for `timeoutMs`, and at least until the next task. */
  async waitForMessage(timeoutMs: number): Promise<void> {
    if (this.#messages.length > 0) return;
    let timeout: ReturnType<typeof setTimeout> | undefined;
    await new Promise<void>((resolve) => {
      this.#resolveWait = () => resolve();
      if (timeoutMs > 0) return void (timeout = setTimeout(resolve, Math.min(timeoutMs, MAX_TIMER_DELAY_MS)));
      this.#taskChannel.port1.onmessage = this.#resolveWait;
      this.#taskChannel.port2.postMessage(null);
    });
    clearTimeout(timeout);
  }
}
