import { parseArgs } from 'node:util';
import { type Guard, loadGuard, presets } from '../guard.ts';
import { type FileResult, processFiles } from './results.ts';

/** Returns the test count. */
function validateNotebook(guard: Guard, text: string): number {
  const { setup, tests } = guard.loadTests(text);
  if (tests.length === 0) throw new TypeError("The notebook has no test cell: start one with '#| test'");
  // Test cells run unguarded, so only a syntax error invalidates them.
  const policy = guard.parsePolicy(presets.python);
  const cells = [
    ...setup.map((source, index) => ({ label: `Setup cell ${index + 1}`, source })),
    ...tests.map(({ source }, index) => ({ label: `Test cell ${index + 1}`, source })),
  ];
  for (const { label, source } of cells) {
    const { status, report } = policy.check(source, { mode: 'exec' });
    if (status === 'syntax-error') throw new TypeError(`${label}: ${report}`);
  }
  return tests.length;
}

function validateText(guard: Guard, text: string, isNotebook: boolean): FileResult & { tests?: number } {
  try {
    const tests = isNotebook ? validateNotebook(guard, text) : guard.validateExercise(text).tests.length;
    return { status: 'ok', report: `ok, ${tests} ${tests === 1 ? 'test' : 'tests'}`, tests };
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return { status: 'invalid', report: error.message };
  }
}

export async function runValidateCommand(args: string[]): Promise<number> {
  const options = { json: { type: 'boolean' }, notebook: { type: 'boolean' } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const guard = await loadGuard();
  return processFiles(positionals, values.json, (text, file) =>
    validateText(guard, text, values.notebook ?? /\.ipynb$/i.test(file)),
  );
}
