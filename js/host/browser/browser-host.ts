// The Host of a web page: workers in a sandboxed frame, and downloads through the Cache API.
import { downloadFile, type DownloadOptions, type Progress, type RemoteFile } from '../../assets/download.ts';
import { downloadAndUnpack } from '../../assets/unpack.ts';
import type { DeferredFileName } from '../../protocol/deferred-files.ts';
import { notifyListener } from '../../support/listeners.ts';
import { expectCallback } from '../../support/validate.ts';
import type { Host, WorkerHandle } from '../host.ts';
import { locateAsset } from './asset-locations.ts';
import { DeferredAssets } from './deferred-assets.ts';
import { Frame } from './frame.ts';
import { createRuntimeAssets } from './runtime-assets.ts';

export interface BrowserHostOptions {
  /** The directory that holds the files of `dist/`, if they are not beside this module. */
  assetsUrl?: string | URL;
  /** Called as files arrive: for Python's startup files together, and for each other file that a call waits for. */
  onProgress?: (progress: Progress) => void;
}

export class BrowserHost implements Host {
  readonly concurrency = navigator.hardwareConcurrency;
  readonly #closeController = new AbortController();
  readonly #assetsUrl: string | URL | undefined;
  readonly #downloadOptions: DownloadOptions;
  readonly #deferredAssets: DeferredAssets;
  #frame: Promise<Frame> | undefined;

  constructor(options: BrowserHostOptions) {
    const listener = expectCallback(options.onProgress, 'onProgress');
    this.#assetsUrl = options.assetsUrl;
    this.#downloadOptions = {
      signal: this.#closeController.signal,
      onProgress: listener && ((progress) => notifyListener(listener, progress)),
    };
    this.#deferredAssets = new DeferredAssets(options.assetsUrl, this.#downloadOptions);
  }

  get baseUrl(): string {
    return document.baseURI;
  }

  async startWorker(maxMemoryBytes: number): Promise<WorkerHandle> {
    this.#closeController.signal.throwIfAborted();
    // After a failure, the next call opens another frame.
    const frame = await (this.#frame ??= this.#openFrame()).catch((error: unknown) => {
      this.#frame = undefined;
      throw error;
    });
    return this.#deferredAssets.connect(frame.startWorker(maxMemoryBytes));
  }

  download(file: RemoteFile, reportsProgress: boolean): Promise<ArrayBuffer> {
    return downloadFile(file, reportsProgress ? this.#downloadOptions : { signal: this.#closeController.signal });
  }

  loadDeferredFile(name: DeferredFileName): Promise<void> {
    return this.#deferredAssets.demandFile(name);
  }

  loadPinnedLockFile(): Promise<ArrayBuffer> {
    return downloadAndUnpack(locateAsset('pyodide-lock.bin', this.#assetsUrl), {
      signal: this.#closeController.signal,
    });
  }

  close(reason: Error): void {
    this.#closeController.abort(reason);
  }

  async #openFrame(): Promise<Frame> {
    const assets = createRuntimeAssets(this.#assetsUrl, this.#downloadOptions);
    const frame = await Frame.open(assets, this.#closeController.signal);
    frame.onLost = () => (this.#frame = undefined);
    return frame;
  }
}
