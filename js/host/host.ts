// What the sandbox needs from its environment. Nothing above this interface uses the DOM.
import type { Wheel } from '../protocol/operations.ts';
import type { DeferredFileName } from '../protocol/deferred-files.ts';
import type { MessageToWorker } from '../protocol/worker-messages.ts';

export interface WorkerHandle {
  send(message: MessageToWorker): void;
  /** Called for a message that cannot be deserialized too, and never after `terminate`. */
  onMessage?: (data: unknown) => void;
  /** Called if the worker cannot start, or is lost. */
  onFailure?: (message: string) => void;
  /** Resolves when the worker has been sent the file, or rejects with an error that names it. */
  loadDeferredFile(name: DeferredFileName): Promise<void>;
  terminate(): void;
}

export interface Host {
  /** How many workers can run in parallel. */
  readonly concurrency: number;
  /** The URL against which the caller's relative URLs are resolved. */
  readonly baseUrl: string;
  /** Rejects if the assets or the security boundary cannot be loaded. The next call tries again. */
  startWorker(maxMemoryBytes: number): Promise<WorkerHandle>;
  /** Returns the verified content, or rejects with an error that names the file. */
  download(file: { url: URL; name: string; sha256?: string }, reportsProgress: boolean): Promise<ArrayBuffer>;
  /** Resolves when every worker, present or future, has the file. Rejects with an error that names it. */
  loadDeferredFile(name: DeferredFileName): Promise<void>;
  /** Returns the pyodide-lock.json that ships with the assets. */
  loadPinnedLockFile(): Promise<ArrayBuffer>;
  /** Ends every worker and download. */
  close(reason: Error): void;
}

/** With the build, everything on which a package snapshot depends. */
export interface SnapshotKey {
  wheels: readonly Wheel[];
  maxMemoryBytes: number;
}

/** Keeps package snapshots between visits. Neither method rejects. */
export interface SnapshotCache {
  /** Returns the verified content, if there is any. */
  read(key: SnapshotKey): Promise<Blob | undefined>;
  write(key: SnapshotKey, content: Blob): Promise<void>;
}
