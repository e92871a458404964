// Downloads a file, verifies its size and hash, and caches it.
import { fetchBytes } from './fetch-bytes.ts';
import { readCache, writeCache } from './cache.ts';
import { computeSha256 } from './digest.ts';
import { createLoadError, LoadError } from '../support/errors.ts';
import { SizeLimitError } from '../support/streams.ts';

export interface Progress {
  name: string;
  loaded: number;
  /** In bytes, like `loaded`; 0 while it is unknown. */
  total: number;
}

export interface RemoteFile {
  url: URL;
  name: string;
  /** In hex. */
  sha256?: string;
  bytes?: number;
}

export interface DownloadOptions {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** By default, a file with a hash is read from and written to the cache. */
  skipCache?: boolean;
  /** Called for each attempt, with bytes that are not yet verified. The last call has the bytes of the result. */
  onBody?: (body: ReadableStream<Uint8Array>) => void;
}

/** The content differs from the expected size or hash. */
class IntegrityError extends Error {}

const createOversizeError = (bytes: number): IntegrityError =>
  new IntegrityError(`it has more than ${bytes} bytes, so it is from another version`);

/** Returns `content`, or throws if it does not have the size and hash of `file`. */
export async function verifyContent({ sha256, bytes }: RemoteFile, content: ArrayBuffer): Promise<ArrayBuffer> {
  const size = content.byteLength;
  if (bytes !== undefined && size < bytes) {
    throw new IntegrityError(`it has ${size} bytes, not ${bytes}, so it is truncated or from another version`);
  }
  if (bytes !== undefined && size > bytes) throw createOversizeError(bytes);
  // crypto.subtle is undefined in an insecure context.
  if (sha256 === undefined || !crypto.subtle) return content;
  const actual = await computeSha256(content);
  if (actual === sha256.toLowerCase()) return content;
  throw new IntegrityError(`its SHA-256 is ${actual}, not ${sha256}, so it is damaged or from another version`);
}

async function fetchVerified(file: RemoteFile, options: DownloadOptions, cache: RequestCache): Promise<ArrayBuffer> {
  const maxBytes = file.bytes ?? Infinity;
  const onProgress = (loaded: number, contentLength: number): void => {
    const total = file.bytes ?? contentLength;
    // Content-Length is the compressed size, so `loaded` can exceed it.
    options.onProgress?.({ name: file.name, loaded, total: loaded > total ? 0 : total });
  };
  try {
    const { signal, onBody } = options;
    const { buffer } = await fetchBytes(file.url, { maxBytes, cache, signal, onProgress, onBody });
    return await verifyContent(file, buffer);
  } catch (error) {
    throw error instanceof SizeLimitError ? createOversizeError(maxBytes) : error;
  }
}

async function loadFromCacheOrNetwork(file: RemoteFile, options: DownloadOptions): Promise<ArrayBuffer> {
  if (file.sha256 !== undefined && file.bytes === undefined && !crypto.subtle) {
    throw new Error('a page on plain http cannot check its SHA-256; serve the page over https or from localhost');
  }
  const usesCache = file.sha256 && !options.skipCache;
  const cached = usesCache && (await readCache(file, async (entry) => verifyContent(file, await entry.arrayBuffer())));
  if (cached) return cached;

  const content = await fetchVerified(file, options, 'default').catch((error: unknown) => {
    if (!(error instanceof IntegrityError)) throw error;
    // The browser's HTTP cache may have another version under the same URL.
    return fetchVerified(file, options, 'reload');
  });
  if (usesCache) writeCache(file, content);
  return content;
}

/** Rejects with the signal's reason, or with an error that names the file and the cause. Reports final progress. */
export async function downloadFile(file: RemoteFile, options: DownloadOptions = {}): Promise<ArrayBuffer> {
  try {
    const content = await loadFromCacheOrNetwork(file, options);
    options.signal?.throwIfAborted();
    options.onProgress?.({ name: file.name, loaded: content.byteLength, total: content.byteLength });
    return content;
  } catch (cause) {
    options.signal?.throwIfAborted();
    throw createLoadError(file, cause);
  }
}

/** Rethrows `error`, adding hosting instructions to a load error. For the package's own assets. */
export function rethrowWithHostingAdvice(error: unknown): never {
  if (error instanceof LoadError) {
    error.message += ' Run `npx pyfence assets DIR` and set assetsUrl to where DIR is served.';
  }
  throw error;
}
