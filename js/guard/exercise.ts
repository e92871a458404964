import { unwrap, type Bindings } from './bindings.ts';
import { expectString } from '../support/validate.ts';
import { parsePolicy } from './policy.ts';
import { presets } from './presets.ts';
import { type FunctionNames, parseFunctionNames, validateTests } from './test-suite.ts';
import type { Exercise, ExerciseTools, NotebookExercise, NotebookTests } from './types.ts';

const encodeText = (text: unknown, parameter: string): Uint8Array =>
  new TextEncoder().encode(expectString(text, parameter));

function encodeJson(document: unknown): Uint8Array {
  return new TextEncoder().encode(typeof document === 'string' ? document : JSON.stringify(document ?? null));
}

export function createExerciseTools(bindings: Bindings): ExerciseTools {
  const whyUnsafe = (test: unknown, fname: FunctionNames): string => {
    const names = parseFunctionNames(fname);
    if (typeof test !== 'string') return 'it is not a string';
    if (!test.isWellFormed()) return 'it holds a lone surrogate';
    return unwrap(bindings.whyUnsafe(new TextEncoder().encode(test), names));
  };
  return {
    whyUnsafe,
    safeTest: (test, fname) => whyUnsafe(test, fname) === '',
    validateExercise: (exercise) => JSON.parse(unwrap(bindings.validateExercise(encodeJson(exercise)))) as Exercise,
    loadTests: (notebook) => JSON.parse(unwrap(bindings.loadTests(encodeJson(notebook)))) as NotebookTests,
    loadNotebook: (notebook) => JSON.parse(unwrap(bindings.loadNotebook(encodeJson(notebook)))) as NotebookExercise,
    validateTests: (options) => validateTests(options, whyUnsafe),
    parseExercisePolicy(text) {
      const narrowsPreset = bindings.hasOnlyDenyRules(encodeText(text, 'policy'));
      // The preset is appended, so that errors in `text` keep their line numbers.
      return parsePolicy(bindings, narrowsPreset ? `${text}\n${presets.python}` : text);
    },
    readDirectives: (source) => unwrap(bindings.readDirectives(encodeText(source, 'source'))),
    outlineSource: (source) => bindings.outlineSource(encodeText(source, 'source')),
  };
}
