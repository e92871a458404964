// The files that a worker needs to start, from the cache or the network, in the form that the frame takes them.
import { type CachedFile, readCache, writeCache } from '../../assets/cache.ts';
import type { DownloadOptions, Progress } from '../../assets/download.ts';
import { type Asset, downloadAndUnpack } from '../../assets/unpack.ts';
import { DEFERRED_FILE_NAMES } from '../../protocol/deferred-files.ts';
import type { AssetKey, AssetMessage } from '../../protocol/frame-messages.ts';
import { type AssetsUrl, getCachedFile, locateAsset } from './asset-locations.ts';
import { prefersRelay } from './relay.ts';

export type RuntimeAssets = Record<AssetKey, { load(): Promise<AssetMessage>; download(): Promise<AssetMessage> }>;

const FILE_NAMES = {
  workerScript: 'worker.bin',
  pyodide: 'pyodide.bin',
  snapshot: 'snapshot.bin',
  runtime: 'runtime.bin',
} as const;

const MIN_STREAMED_BYTES = 1_000_000;

// A buffer is transferred at no cost to a frame in the page's process. Any other frame reads a Blob faster.
const readForFrame = (response: Response): Promise<ArrayBuffer | Blob> =>
  prefersRelay() ? response.arrayBuffer() : response.blob();

/** Downloads the large files one after the other, so that each is decompressed as it arrives. */
class AssetDownloader {
  readonly #options: DownloadOptions;
  #lastDownloadEnd = Promise.resolve();

  constructor(options: DownloadOptions) {
    this.#options = { ...options, skipCache: true };
  }

  async download(asset: Asset): Promise<ArrayBuffer> {
    if (asset.bytes < MIN_STREAMED_BYTES) return downloadAndUnpack(asset, this.#options);
    const previousDownloadEnd = this.#lastDownloadEnd;
    const { promise, resolve: onDownloadEnd } = Promise.withResolvers<void>();
    this.#lastDownloadEnd = promise;
    await previousDownloadEnd;
    return downloadAndUnpack(asset, { ...this.#options, isStreamed: true, onDownloadEnd });
  }

  reportCached({ name, bytes }: Asset): void {
    this.#options.onProgress?.({ name, loaded: bytes, total: bytes });
  }
}

class RuntimeAsset {
  readonly #key: AssetKey;
  readonly #asset: Asset;
  readonly #cachedFile: CachedFile;
  readonly #downloader: AssetDownloader;

  constructor(key: AssetKey, asset: Asset, downloader: AssetDownloader) {
    this.#key = key;
    this.#asset = asset;
    this.#cachedFile = getCachedFile(asset);
    this.#downloader = downloader;
  }

  /** Returns the cached copy, which the frame must verify, or else a download. */
  async load(): Promise<AssetMessage> {
    const content = await readCache(this.#cachedFile, readForFrame);
    if (!content) return this.download();
    this.#downloader.reportCached(this.#asset);
    return { key: this.#key, content, sha256: this.#cachedFile.sha256 };
  }

  /** The content is never a Blob, so that the frame cannot fail to read it and request it again. */
  async download(): Promise<AssetMessage> {
    const content = await this.#downloader.download(this.#asset);
    writeCache(this.#cachedFile, content);
    return { key: this.#key, content };
  }
}

/** Combines the progress of all files into one figure, which only grows. */
function combineProgress(onProgress: (progress: Progress) => void): (progress: Progress) => void {
  const total = Object.values(FILE_NAMES).reduce((sum, name) => sum + FINGERPRINTS[name].bytes, 0);
  const loadedByName = new Map<string, number>();
  let loaded = 0;
  return (file) => {
    const increase = file.loaded - (loadedByName.get(file.name) ?? 0);
    if (increase <= 0) return;
    loadedByName.set(file.name, file.loaded);
    loaded += increase;
    onProgress({ name: 'Python', loaded, total });
  };
}

/** The frame waits for a buffer under this key, and passes it to each worker. */
function describeDeferredFiles(): Promise<AssetMessage> {
  const sizes = DEFERRED_FILE_NAMES.map((name) => [name, (FINGERPRINTS[name].unpacked ?? FINGERPRINTS[name]).bytes]);
  const content = new TextEncoder().encode(JSON.stringify(Object.fromEntries(sizes))).buffer;
  return Promise.resolve({ key: 'stdlib', content });
}

export function createRuntimeAssets(assetsUrl: AssetsUrl, { signal, onProgress }: DownloadOptions): RuntimeAssets {
  const downloader = new AssetDownloader({ signal, onProgress: onProgress && combineProgress(onProgress) });
  const createAsset = (key: keyof typeof FILE_NAMES): RuntimeAsset =>
    new RuntimeAsset(key, locateAsset(FILE_NAMES[key], assetsUrl), downloader);
  return {
    workerScript: createAsset('workerScript'),
    // Before the snapshot, so that the frame compiles it during that download.
    pyodide: createAsset('pyodide'),
    snapshot: createAsset('snapshot'),
    runtime: createAsset('runtime'),
    stdlib: { load: describeDeferredFiles, download: describeDeferredFiles },
  };
}
