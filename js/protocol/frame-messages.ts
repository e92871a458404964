// The messages between the page and the frame, and the frame's one message to a worker. Their shapes are compiled into
// the frame's script: see js/frame/main.ts.
import type { MessageFromWorker, MessageToWorker, WorkerHandshake } from './worker-messages.ts';

/** The files that the page fetches for the frame, which has no network. */
export type AssetKey = 'workerScript' | 'pyodide' | 'runtime' | 'snapshot' | 'stdlib';

export interface AssetMessage {
  key: AssetKey;
  content: ArrayBuffer | Blob;
  /** Set if the page has not verified the content, and the frame must. */
  sha256?: string;
}

/** Without a port, the frame relays the worker's messages. */
export type MessageToFrame =
  { type: 'start'; id: number; port?: MessagePort; maxMemoryBytes: number } | { type: 'terminate'; id: number };

export type MessageFromFrame =
  | { type: 'alive' }
  | { type: 'damaged'; key: AssetKey }
  | { type: 'ready' }
  | { type: 'failed'; message: string }
  | { type: 'worker-failed'; id: number; message: string };

export interface RuntimeModules {
  pyodide: WebAssembly.Module;
  runtime: WebAssembly.Module;
  snapshot: WebAssembly.Module;
  /** `DeferredFileSizes`, as JSON. */
  stdlib: ArrayBuffer;
}

export interface WorkerSetup extends RuntimeModules {
  port?: MessagePort;
  maxMemoryBytes: number;
}

/** A worker's message on its way through the frame, in either direction. */
export type RelayedMessage = [workerId: number, message: MessageToWorker | WorkerHandshake | MessageFromWorker];
