/** Resolves `directory` against `base`, with a trailing slash so that file names resolve inside it. */
export function resolveDirectoryUrl(directory: string | URL, base: string | URL): URL {
  const url = new URL(directory, base);
  url.pathname = url.pathname.replace(/\/?$/, '/');
  return url;
}
