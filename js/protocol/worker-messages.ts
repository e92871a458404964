// The messages between the page and a worker. operations.ts has the contents of each `body`.
import type { DeferredFileMessage, DeferredFileName } from './deferred-files.ts';

export type Stream = 'stdout' | 'stderr';
export type FileEntry = [path: string, content: Uint8Array];

/** A request that the worker's JavaScript handles, without Python. checkpoint-records.ts has the format of records. */
export type StateCommand =
  /** Also moves the state to which `restore` returns. The reply has no `snapshot` if it cannot be shared. */
  | { name: 'captureSnapshot'; isAfterSetup: boolean }
  | { name: 'loadSnapshot'; snapshot: Blob }
  /** The partial replies and the reply have the changed records, or every record. None means that it failed. */
  | { name: 'captureCheckpoint'; isComplete: boolean }
  /** The body has records for the next `loadCheckpoint`. */
  | { name: 'sendRecords' }
  | { name: 'loadCheckpoint' };

/** What the worker's JavaScript does around a request. */
export interface RequestEnvironment {
  /** In place of an operation. */
  command?: StateCommand;
  /** Replaces the unread part of standard input. */
  stdin?: Uint8Array;
  /** Whether unread input is dropped after the request. */
  discardsStdin?: boolean;
  /** Written to the working directory before the request. */
  files?: FileEntry[];
  /** Holds from this request on. */
  maxFileBytes?: number;
  /** Whether what the request writes is exempt from the file quotas, and read-only afterwards. */
  installsPackages?: boolean;
  /** Whether Python may have to wait for the page. */
  isSuspendable?: boolean;
  /** Whether the page waits for `started` before it starts the request's timeout. */
  reportsStart?: boolean;
}

export interface RequestMessage extends RequestEnvironment {
  type: 'request';
  nonce: string;
  /** `[operation name, request]`, encoded. */
  body: Uint8Array;
  maxOutputBytes: number;
  maxValueBytes: number;
}

export type MessageToWorker =
  | RequestMessage
  | DeferredFileMessage
  /** An encoded HostMessage, for the request in progress. */
  | { type: 'host-message'; nonce: string; body: Uint8Array }
  /** These two are sent between requests, and have no reply. */
  | { type: 'restore' }
  /** Only to a worker that is at its snapshot. Checkpoints then omit the memory that has not changed since. */
  | { type: 'track-changes' };

/** Sent once, before a worker has run any untrusted code. */
export type WorkerHandshake = { type: 'ready' } | { type: 'failed'; message: string };

export type RequestEvent =
  /** With `isThrottled`, later output may wait in the worker until the next such message. */
  | { type: 'output'; body: Uint8Array; isThrottled: boolean }
  | { type: 'truncated' }
  | { type: 'started' }
  /** The interpreter is polling, so it will stop by itself at its deadline, and with `canInterrupt` at a Stop too. */
  | { type: 'heartbeat'; canInterrupt: boolean }
  /** An encoded HostCall. */
  | { type: 'call'; body: Uint8Array }
  /** The worker waits for the file or an error. With `canInterrupt`, it would then receive a Stop. */
  | { type: 'file-request'; name: DeferredFileName; canInterrupt: boolean }
  | { type: 'partial-reply'; body: Uint8Array }
  | { type: 'reply'; body: Uint8Array; isRestorable: boolean; snapshot?: Blob }
  /** The request's files could not be written. Python has not seen the request. */
  | { type: 'unwritable'; message: string }
  | { type: 'crashed'; message: string };

export type MessageFromWorker = RequestEvent & { nonce: string };

/**
 * An output body is a sequence of chunks: a byte with the index in this list, a 32-bit length, and that many bytes. A
 * list of arrays would take far longer to clone.
 */
export const OUTPUT_CHANNELS = ['stdout', 'stderr', 'display'] as const;
export const CHUNK_HEADER_BYTES = 5;
