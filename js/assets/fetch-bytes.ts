import { readStream } from '../support/streams.ts';

export interface FetchOptions {
  maxBytes: number;
  cache: RequestCache;
  signal?: AbortSignal;
  /** Whether a text/html response is the requested file rather than an error page. */
  allowHtml?: boolean;
  /** `contentLength` is 0 if the response has no such header. */
  onProgress?: (loadedBytes: number, contentLength: number) => void;
  /** Called with a copy of the body as it arrives, which is truncated if the download fails. */
  onBody?: (body: ReadableStream<Uint8Array>) => void;
}

/** Rejects with an error that states the cause but not the URL; with a SizeLimitError above `maxBytes`. */
export async function fetchBytes(url: string | URL, options: FetchOptions): Promise<Uint8Array<ArrayBuffer>> {
  const { maxBytes, cache, signal, allowHtml, onProgress, onBody } = options;
  const response = await fetch(url, { signal, cache }).catch((cause: unknown) => {
    // Browsers do not expose which of these applies.
    throw new Error("the request failed: no network, no CORS header, or not allowed by the CSP's connect-src", {
      cause,
    });
  });
  if (!response.ok || !response.body) throw new Error(`HTTP status ${response.status}`);
  // Hosts of single-page applications respond to a missing file with their index page.
  if (!allowHtml && response.headers.get('content-type')?.includes('text/html')) {
    throw new Error('the server sent a web page');
  }
  const contentLength = Number(response.headers.get('content-length'));
  // Not `tee`, whose branches can only be cancelled together.
  const copy = onBody && new TransformStream<Uint8Array, Uint8Array>();
  const writer = copy?.writable.getWriter();
  if (copy) onBody(copy.readable);
  try {
    return await readStream(response.body, maxBytes, (chunk, loadedBytes) => {
      // Both calls of `writer` reject if the copy's reader has cancelled it.
      writer?.write(chunk).catch(() => undefined);
      onProgress?.(loadedBytes, contentLength);
    });
  } finally {
    writer?.close().catch(() => undefined);
  }
}
