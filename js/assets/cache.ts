// Stores files with the Cache API, so that a later visit downloads nothing. Storage may be unavailable, full or
// corrupt; every such error is treated as a cache miss.

export interface CachedFile {
  name: string;
  sha256?: string;
}

const CACHE_NAME = 'pyfence';
// Two, so that two sites on one origin need not share a version.
const MAX_VERSIONS_PER_FILE = 2;
const MAX_CACHE_BYTES = 256_000_000;

// The Cache API needs a URL as its key. It is never fetched.
const getCacheKey = ({ name, sha256 = '' }: CachedFile): string =>
  `https://pyfence.invalid/${encodeURIComponent(name)}?${sha256.toLowerCase()}`;

/** Reads the entry for `file` without verifying it. Returns undefined if there is none or `readBody` rejects. */
export async function readCache<T>(
  file: CachedFile,
  readBody: (response: Response) => Promise<T>,
): Promise<T | undefined> {
  try {
    const response = await caches.match(getCacheKey(file), { cacheName: CACHE_NAME });
    return response && (await readBody(response));
  } catch {
    return undefined;
  }
}

async function evictOldEntries(cache: Cache): Promise<void> {
  const versionCounts = new Map<string, number>();
  let remainingBytes = MAX_CACHE_BYTES;
  for (const key of [...(await cache.keys())].reverse()) {
    const { pathname } = new URL(key.url);
    const newerVersionCount = versionCounts.get(pathname) ?? 0;
    versionCounts.set(pathname, newerVersionCount + 1);
    const size = Number((await cache.match(key))?.headers.get('content-length') ?? 0);
    if (newerVersionCount < MAX_VERSIONS_PER_FILE && size <= remainingBytes) remainingBytes -= size;
    else await cache.delete(key);
  }
}

async function putAndEvict(file: CachedFile, response: Response): Promise<void> {
  const cache = await caches.open(CACHE_NAME);
  await cache.put(getCacheKey(file), response);
  await evictOldEntries(cache);
}

/** Copies `content` synchronously, so the caller may transfer it. */
export function writeCache(file: CachedFile, content: ArrayBuffer): void {
  // WebKit's Response reads a buffer lazily, after it may have been detached.
  const copy = new Blob([content]);
  putAndEvict(file, new Response(copy, { headers: { 'content-length': String(copy.size) } })).catch(() => undefined);
}
