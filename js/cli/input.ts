import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { readStream } from '../support/streams.ts';

/** Invalid arguments or input files, as opposed to an internal error. */
export class InputError extends Error {}

// The limit for a notebook, which is the largest input. The guard enforces the smaller limits.
const MAX_FILE_BYTES = 32_000_000;

export function describeSystemError(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

/** `-` is standard input. */
export async function readText(path: string): Promise<string> {
  const stream = Readable.toWeb(path === '-' ? process.stdin : createReadStream(path)) as ReadableStream<Uint8Array>;
  const bytes = await readStream(stream, MAX_FILE_BYTES).catch((error: unknown) => {
    throw new InputError(`cannot read ${path}: ${describeSystemError(error)}`);
  });
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new InputError(`cannot read ${path}: its encoding is not UTF-8; save it as UTF-8`);
  }
}
