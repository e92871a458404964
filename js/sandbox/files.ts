import { MAX_FILE_COUNT, MAX_TOTAL_FILE_BYTES } from '../protocol/limits.ts';
import type { FileEntry } from '../protocol/worker-messages.ts';
import { expectObject } from '../support/validate.ts';

/** File names, relative to the working directory, and their contents. */
export type FileMap = Record<string, string | Uint8Array>;

const MAX_SEGMENT_LENGTH = 255;

export function parseFileName(name: string, option: string): string {
  const segments = name.replace(/^\.\//, '').split('/');
  if (
    segments.some((part) => ['', '.', '..'].includes(part) || part.includes('\0') || part.length > MAX_SEGMENT_LENGTH)
  ) {
    throw new TypeError(`${option}: ${JSON.stringify(name)} is not a relative file name such as "data/rows.csv"`);
  }
  return segments.join('/');
}

/** Validates and copies a caller's `files` option. */
export function parseFiles(files: unknown): FileEntry[] {
  if (files === undefined) return [];
  const entries = Object.entries(expectObject(files, 'files')).map(([name, content]: [string, unknown]): FileEntry => {
    const path = parseFileName(name, 'files');
    if (typeof content === 'string') return [path, new TextEncoder().encode(content)];
    if (content instanceof Uint8Array) return [path, new Uint8Array(content)];
    throw new TypeError(`files: ${JSON.stringify(name)} must be a string or a Uint8Array`);
  });
  const directories = new Set(
    entries.flatMap(([path]) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
  );
  const conflict = entries.find(([path]) => directories.has(path));
  if (conflict) throw new TypeError(`files: ${JSON.stringify(conflict[0])} is both a file and a directory`);
  const totalBytes = entries.reduce((sum, [, content]) => sum + content.length, 0);
  if (totalBytes > MAX_TOTAL_FILE_BYTES || entries.length + directories.size > MAX_FILE_COUNT) {
    throw new RangeError(`files: at most ${MAX_FILE_COUNT} files and ${MAX_TOTAL_FILE_BYTES} bytes fit in a worker`);
  }
  return entries;
}
