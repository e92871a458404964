// Builds an exercise from the element's markup and the files that it names. Throws if the exercise is invalid.
import { type Guard, InvalidTestError, loadGuard, type Policy, presets } from '../../../guard.ts';
import { type ExerciseDocument, parseExerciseJson, parseNotebook } from './documents.ts';
import { getErrorMessage } from '../../../support/errors.ts';
import { fetchFiles, fetchText } from './files.ts';
import { type Markup, getBlockTexts } from './markup.ts';
import { inferKind, parseTests, type Tests } from './tests.ts';

export interface Exercise {
  /** The task text of a `src` file. An inline task is shown through the slot instead. */
  task: string;
  stub: string;
  fname: string[];
  /** Without tests the element only runs code. */
  tests: Tests | undefined;
  files: Record<string, string | Uint8Array>;
  /** The teacher's rule text, if any. */
  rules: string | undefined;
  policy: Policy;
  secs: number | undefined;
  total: number | undefined;
  packages: string[];
  packagesUrl: string | undefined;
  assetsUrl: string | undefined;
}

const ROLES = ['stub', 'tests', 'setup', 'policy', 'solution', 'file'];

const getBaseName = (path: string): string => decodeURIComponent(/[^/]*$/.exec(path.replace(/[?#].*/, ''))?.[0] ?? '');
const isNotebook = (path: string): boolean => /\.ipynb$/i.test(getBaseName(path));

async function fetchAndParse<T>(
  path: string | undefined,
  parse: (text: string, path: string) => T,
): Promise<T | undefined> {
  if (path === undefined) return undefined;
  const text = await fetchText(path);
  try {
    return parse(text, path);
  } catch (cause) {
    throw new Error(`${path}: ${getErrorMessage(cause)}`, { cause });
  }
}

function parseSeconds(text: string | undefined, attribute: string): number | undefined {
  if (text === undefined) return undefined;
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw new TypeError(`${attribute} must be a positive number of seconds, not '${text}'`);
}

/** Returns the default for the `fname` attribute. */
function inferNames(guard: Guard, tests: Tests | undefined, stub: string, stubPath: string | undefined): string[] {
  if (!tests || tests.kind === 'io') return [];
  if (tests.kind === 'unittest') return stubPath ? [getBaseName(stubPath).replace(/\.py$/, '')] : [];
  const usedNames = new Set(tests.tests.flatMap(({ source }) => guard.outlineSource(source).names));
  const definedNames = guard
    .outlineSource(stub)
    .statements.flatMap(({ kind, names }) => (kind === 'def' || kind === 'class' ? names.slice(0, 1) : []));
  return [...new Set(definedNames)].filter((name) => !name.startsWith('_') && usedNames.has(name));
}

function prependSetup(tests: Tests | undefined, setup: string[]): Tests | undefined {
  if (setup.length === 0) return tests;
  if (tests?.kind !== 'cell') throw new TypeError('a setup block needs tests of kind="cell"');
  return { ...tests, setup: [...setup, ...tests.setup] };
}

function validateTests(guard: Guard, tests: Tests, fname: string[]): void {
  if (tests.tests.length === 0) throw new TypeError('its tests are empty');
  try {
    guard.validateTests({ ...tests, fname });
  } catch (cause) {
    // The author wrote no array, so tests are numbered from 1, as in the result rows.
    throw cause instanceof InvalidTestError
      ? new TypeError(`test ${cause.index + 1}: ${cause.reason}`, { cause })
      : cause;
  }
}

export async function loadExercise(markup: Markup): Promise<Exercise> {
  const { attributes, blocks } = markup;
  if (markup.isClosedByParagraph)
    throw new TypeError('its blocks are outside it. In Markdown, put a <div> around <py-exercise>');
  const unknownBlock = blocks.find(({ role }) => !ROLES.includes(role));
  if (unknownBlock)
    throw new TypeError(`data-role must be stub, tests, setup, policy or solution, not '${unknownBlock.role}'`);
  const assetsUrl = attributes['assets-url'];
  const guard = await loadGuard({ assetsUrl });
  const setup = getBlockTexts(markup, 'setup');
  const parseTestTexts = (texts: string[], path = ''): Tests => {
    const inferredKind = inferKind(guard, texts.join('\n'), getBaseName(path));
    return parseTests(
      guard,
      attributes.kind ?? (inferredKind === 'assert' && setup.length > 0 ? 'cell' : inferredKind),
      texts,
    );
  };

  const [exerciseDocument, stubFile, testsFile, files] = await Promise.all([
    fetchAndParse<ExerciseDocument>(attributes.src, (text, path) =>
      (isNotebook(path) ? parseNotebook : parseExerciseJson)(guard, text),
    ),
    fetchAndParse(attributes.stub, (text) => text),
    fetchAndParse(attributes.tests, (text, path) =>
      isNotebook(path) ? parseNotebook(guard, text).tests : parseTestTexts([text], path),
    ),
    fetchFiles(attributes.files ?? '', attributes.src ?? attributes.stub ?? attributes.tests ?? ''),
  ]);
  const [inlineStub, inlineTests] = [getBlockTexts(markup, 'stub'), getBlockTexts(markup, 'tests')];
  if (testsFile && inlineTests.length > 0) throw new TypeError('it has both a tests attribute and a block of tests');
  const stub = stubFile ?? (inlineStub.length > 0 ? inlineStub.join('\n') : (exerciseDocument?.stub ?? ''));
  const tests = prependSetup(
    testsFile ?? (inlineTests.length > 0 ? parseTestTexts(inlineTests) : exerciseDocument?.tests),
    setup,
  );
  const ruleText = [attributes.policy ?? [], getBlockTexts(markup, 'policy')].flat().join('\n');
  const inlineFiles = blocks.filter(({ role }) => role === 'file').map(({ file, text }) => [file, text] as const);
  const exercise: Exercise = {
    task: exerciseDocument?.task ?? '',
    stub: stub.replace(/\r\n?/g, '\n'),
    fname:
      attributes.fname?.match(/[^\s,]+/g) ?? exerciseDocument?.fname ?? inferNames(guard, tests, stub, attributes.stub),
    tests,
    files: Object.fromEntries<string | Uint8Array>([...files, ...inlineFiles]),
    rules: ruleText || undefined,
    policy: ruleText ? guard.parseExercisePolicy(ruleText) : guard.parsePolicy(presets.unguarded),
    secs: parseSeconds(attributes.secs, 'secs'),
    total: parseSeconds(attributes.total, 'total'),
    packages: attributes.packages?.match(/[^\s,]+/g) ?? [],
    packagesUrl: attributes['packages-url'],
    assetsUrl,
  };
  if (tests) validateTests(guard, tests, exercise.fname);
  return exercise;
}
