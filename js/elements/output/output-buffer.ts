// The end of a run's output, which is where a prompt or a traceback is.
import type { MimeBundle } from './display.ts';

const MAX_TEXT_LENGTH = 20_000;
const MAX_ENTRY_COUNT = 200;
const MAX_HTML_LENGTH = 600_000;

/** Consecutive text of one stream, or one display. An entry is replaced when its text changes. */
export interface OutputEntry {
  readonly text: string;
  readonly stream: string;
  readonly bundle?: MimeBundle;
}

export class OutputBuffer {
  /** Whether earlier output has been dropped. */
  hasDropped = false;
  #entries: OutputEntry[] = [];
  #untrimmedLength = 0;

  get isMidLine(): boolean {
    const last = this.#entries.at(-1);
    return last !== undefined && !last.bundle && !last.text.endsWith('\n');
  }

  /** Takes amortized constant time, as it trims only after a whole buffer's worth of new output. */
  append(text: string, stream: string, bundle?: MimeBundle): void {
    const tail = text.slice(-MAX_TEXT_LENGTH);
    this.hasDropped ||= !bundle && tail.length < text.length;
    const last = this.#entries.at(-1);
    if (!bundle && last?.stream === stream && !last.bundle) {
      this.#entries[this.#entries.length - 1] = { text: last.text + tail, stream };
    } else {
      this.#entries.push({ text: tail, stream, bundle });
    }
    this.#untrimmedLength += tail.length;
    if (this.#untrimmedLength > MAX_TEXT_LENGTH || this.#entries.length > 2 * MAX_ENTRY_COUNT) this.trim();
  }

  /** Drops what exceeds the limits, and returns the remaining entries. */
  trim(): readonly OutputEntry[] {
    let [remainingText, remainingHtml] = [MAX_TEXT_LENGTH, MAX_HTML_LENGTH];
    const retained: OutputEntry[] = [];
    for (const entry of this.#entries.slice(-MAX_ENTRY_COUNT).reverse()) {
      if (remainingText <= 0 || remainingHtml <= 0) break;
      const isCut = !entry.bundle && entry.text.length > remainingText;
      retained.push(isCut ? { ...entry, text: entry.text.slice(-remainingText) } : entry);
      this.hasDropped ||= isCut;
      remainingText -= entry.text.length;
      remainingHtml -= entry.bundle?.['text/html']?.length ?? 0;
    }
    this.hasDropped ||= retained.length < this.#entries.length;
    this.#untrimmedLength = 0;
    return (this.#entries = retained.reverse());
  }
}
