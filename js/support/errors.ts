export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A file could not be downloaded or used. */
export class LoadError extends Error {}

export function createLoadError({ name, url }: { name: string; url: URL }, cause: unknown, advice = ''): Error {
  const message = `Cannot load ${name} from ${url.href} (${getErrorMessage(cause)}). ${advice}`;
  return new LoadError(message.trimEnd(), { cause });
}
