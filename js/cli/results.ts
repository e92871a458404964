// Shared by `check` and `validate`: prints one result per file and computes the exit code.
import { InputError, readText } from './input.ts';

export interface FileResult {
  status: string;
  /** The error text, unless `status` is `ok`. */
  report: string;
}

export const EXIT_CODE = { ok: 0, failed: 1, inputError: 2 };

// A report quotes source lines, whose terminal escape sequences must not be executed.
export const replaceControlCharacters = (text: string): string => text.replace(/(?![\t\n])\p{Cc}/gu, '\uFFFD');

/** A file that cannot be read does not stop the others. */
export async function processFiles(
  files: string[],
  json: boolean | undefined,
  processFile: (text: string, file: string) => FileResult,
): Promise<number> {
  if (files.length === 0) throw new InputError('name at least one file, or - for standard input');
  const results: (FileResult & { file: string })[] = [];
  for (const file of files) {
    const result = await readText(file).then(
      (text) => processFile(text, file),
      (error: InputError) => ({ status: 'unreadable', report: error.message }),
    );
    results.push({ file, ...result });
    if (json) continue;
    if (result.status === 'unreadable') console.error(replaceControlCharacters(`pyfence: ${result.report}`));
    else console.log(replaceControlCharacters(`${file}: ${result.report.trimEnd() || 'ok'}`));
  }
  if (json) console.log(JSON.stringify(results, null, 2));
  if (results.some(({ status }) => status === 'unreadable')) return EXIT_CODE.inputError;
  return results.every(({ status }) => status === 'ok') ? EXIT_CODE.ok : EXIT_CODE.failed;
}
