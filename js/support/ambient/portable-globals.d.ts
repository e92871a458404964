// The globals that js/protocol, js/pool and js/sandbox may use: a subset of what both browsers and Node provide. Only
// tsconfig.portable.json includes this file.

declare const console: { info(message: string): void };
declare const crypto: { getRandomValues<T extends Uint32Array>(array: T): T };
declare const performance: { now(): number };

declare function queueMicrotask(callback: () => void): void;
declare function setTimeout<Args extends unknown[]>(
  callback: (...args: Args) => void,
  delayMs: number,
  ...args: Args
): object;
declare function clearTimeout(timeout: object | undefined): void;

declare class AbortSignal {
  readonly aborted: boolean;
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

declare class AbortController {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}

declare class Blob {
  readonly size: number;
}

declare class MessagePort {
  onmessage: (() => void) | null;
  postMessage(message: unknown): void;
  close(): void;
}

declare class MessageChannel {
  readonly port1: MessagePort;
  readonly port2: MessagePort;
}

declare class TextEncoder {
  encode(text: string): Uint8Array<ArrayBuffer>;
  encodeInto(text: string, destination: Uint8Array): { read: number; written: number };
}

declare class TextDecoder {
  constructor(encoding?: string, options?: { ignoreBOM?: boolean; fatal?: boolean });
  decode(bytes: ArrayBuffer | ArrayBufferView, options?: { stream?: boolean }): string;
}

declare class URL {
  constructor(url: string | URL, base?: string | URL);
  href: string;
  pathname: string;
  hash: string;
}

type Transferable = ArrayBufferLike | MessagePort;

declare namespace WebAssembly {
  type Module = object;
}
