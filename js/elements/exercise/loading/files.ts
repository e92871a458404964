// Fetches the files that an exercise's attributes name.
import { fetchBytes } from '../../../assets/fetch-bytes.ts';
import { getErrorMessage } from '../../../support/errors.ts';

/** The size limit of a file in the working directory. */
export const MAX_FILE_BYTES = 64_000_000;
const MAX_TEXT_BYTES = 32_000_000;

async function fetchFile(path: string, maxBytes: number): Promise<Uint8Array> {
  try {
    // `no-cache` revalidates, so that a corrected file replaces a cached copy.
    return await fetchBytes(path, { maxBytes, cache: 'no-cache', allowHtml: /\.html?([?#]|$)/i.test(path) });
  } catch (cause) {
    throw new Error(`${path} did not load: ${getErrorMessage(cause)}`, { cause });
  }
}

export async function fetchText(path: string): Promise<string> {
  const bytes = await fetchFile(path, MAX_TEXT_BYTES);
  try {
    if (bytes.includes(0)) throw new TypeError('the file contains a NUL byte');
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (cause) {
    throw new Error(`${path} is not UTF-8 text: save it again as UTF-8`, { cause });
  }
}

/** Returns `path` relative to `baseDirectory`, or its base name if it is outside that directory. */
function getDestinationPath(path: string, baseDirectory: URL): string {
  const { pathname } = new URL(path, document.baseURI);
  const start = pathname.startsWith(baseDirectory.pathname)
    ? baseDirectory.pathname.length
    : pathname.lastIndexOf('/') + 1;
  return decodeURIComponent(pathname.slice(start));
}

/** `filesAttribute` lists URLs, each with an optional `name=` prefix. */
export function fetchFiles(
  filesAttribute: string,
  exerciseUrl: string,
): Promise<[name: string, content: Uint8Array][]> {
  const baseDirectory = new URL('.', new URL(exerciseUrl, document.baseURI));
  return Promise.all(
    (filesAttribute.match(/[^\s,]+/g) ?? []).map(async (entry): Promise<[string, Uint8Array]> => {
      const [, name, path = entry] = /^([^=?]+)=(.+)/.exec(entry) ?? [];
      return [name ?? getDestinationPath(path, baseDirectory), await fetchFile(path, MAX_FILE_BYTES)];
    }),
  );
}
