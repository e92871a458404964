// Validates the tests of an exercise, for `grade`, `snippet` and <py-exercise>.
import { stripBom } from '../support/text.ts';
import { expectArray, expectKnownOptions, expectObject, expectString, expectStrings } from '../support/validate.ts';

export const MAX_TEST_COUNT = 1000;
const KINDS = ['assert', 'io', 'cell', 'unittest'] as const;
const IDENTIFIER = /^[\p{XID_Start}_]\p{XID_Continue}*$/u;

export type Kind = (typeof KINDS)[number];

/** The name of the function under test, or of several. */
export type FunctionNames = string | readonly string[];

export type TestText = string | (({ test: string } | { source: string }) & { say?: string; hidden?: boolean });

export interface IoTest {
  stdin?: string;
  stdout: string;
  say?: string;
  hidden?: boolean;
}

export interface TestOptions {
  /** Default `'assert'`. */
  kind?: Kind;
  /** The names under test. For `unittest`, the name under which the source is imported. */
  fname?: FunctionNames;
  /** For `unittest`, the text of the test file. */
  tests: readonly TestText[] | readonly IoTest[] | string;
  /** Cells that run before `cell` tests. */
  setup?: readonly string[];
}

export interface TestLabel {
  say: string;
  hidden: boolean;
}

export interface Test extends TestLabel {
  /** The test's source; for `io`, its stdin. */
  source: string;
  stdout?: string;
}

export interface TestSuite {
  kind: Kind;
  fname: string[];
  /** Empty for `unittest`, whose tests are known only after `testFile` has run. */
  tests: Test[];
  testFile: string;
  setup: string[];
}

type WhyUnsafe = (test: string, fname: FunctionNames) => string;

export class InvalidTestError extends TypeError {
  /** The test's index in `tests`. */
  readonly index: number;
  /** The message without the index. */
  readonly reason: string;

  constructor(index: number, reason: string) {
    super(`tests[${index}]: ${reason}`);
    this.index = index;
    this.reason = reason;
  }
}

export function parseFunctionNames(fname: FunctionNames): string[] {
  return [fname].flat().map((name) => expectString(name, 'fname'));
}

function parseLabel({ say = '', hidden = false }: Record<string, unknown>): TestLabel {
  if (typeof hidden !== 'boolean') throw new TypeError('hidden must be true or false');
  return { say: expectString(say, 'say'), hidden };
}

// Unknown keys are errors, because a misspelled `hidden` would reveal the test.
function expectTestObject(test: unknown, knownKeys: readonly string[]): Record<string, unknown> {
  expectKnownOptions(expectObject(test, 'the test'), knownKeys, 'invalid test object');
  return test as Record<string, unknown>;
}

export function parseCodeTest(test: unknown): Test {
  const fields = expectTestObject(typeof test === 'string' ? { test } : test, ['test', 'source', 'say', 'hidden']);
  return { source: expectString(fields.test ?? fields.source, 'test or source'), ...parseLabel(fields) };
}

function parseIoTest(test: unknown): Test {
  const fields = expectTestObject(test, ['stdin', 'stdout', 'say', 'hidden']);
  const { stdin = '', stdout } = fields;
  return {
    source: stripBom(expectString(stdin, 'stdin')),
    stdout: stripBom(expectString(stdout, 'stdout')),
    ...parseLabel(fields),
  };
}

/** Rethrows a TypeError from `parseTest` as an InvalidTestError. */
export function parseEachTest(tests: unknown, parseTest: (test: unknown) => Test): Test[] {
  return expectArray(tests, 'tests').map((test, index) => {
    try {
      return parseTest(test);
    } catch (error) {
      throw error instanceof TypeError ? new InvalidTestError(index, error.message) : error;
    }
  });
}

function parseNamesUnderTest(kind: Kind, fname: FunctionNames = []): string[] {
  const names = parseFunctionNames(fname).map((name) => name.normalize('NFKC'));
  if (kind === 'io') return [];
  if (kind === 'unittest' && names.length !== 1)
    throw new TypeError('fname must name the module that the tests import');
  if (kind === 'assert' && names.length === 0) throw new TypeError('fname must name the function under test');
  return names.map((name) => {
    const identifier = kind === 'unittest' ? name.replace(/\.py$/, '') : name;
    if (!IDENTIFIER.test(identifier)) throw new TypeError(`fname: ${JSON.stringify(name)} is not a Python name`);
    return identifier;
  });
}

function parseTestList(kind: Kind, tests: unknown, fname: string[], whyUnsafe: WhyUnsafe): Test[] {
  if (expectArray(tests, 'tests').length > MAX_TEST_COUNT) {
    throw new RangeError(`tests: at most ${MAX_TEST_COUNT} can be graded at once`);
  }
  if (kind === 'io') return parseEachTest(tests, parseIoTest);
  return parseEachTest(tests, (value) => {
    const test = parseCodeTest(value);
    const reason = kind === 'assert' && whyUnsafe(test.source, fname);
    if (reason) throw new TypeError(`not one plain assert: ${reason}. Other code needs kind 'cell'`);
    return test;
  });
}

export function validateTests(options: TestOptions, whyUnsafe: WhyUnsafe): TestSuite {
  const { kind = 'assert', tests } = options;
  if (!KINDS.includes(kind)) throw new TypeError(`kind must be one of ${KINDS.join(', ')}`);
  const fname = parseNamesUnderTest(kind, options.fname);
  const setup = expectStrings(options.setup ?? [], 'setup');
  if (setup.length > 0 && kind !== 'cell') throw new TypeError("setup needs kind 'cell'");
  return kind === 'unittest'
    ? { kind, fname, setup, tests: [], testFile: expectString(tests, "For kind 'unittest', tests") }
    : { kind, fname, setup, tests: parseTestList(kind, tests, fname, whyUnsafe), testFile: '' };
}

/** Whether at least one check passed, and all others were skipped. */
export function hasPassed(checks: readonly { status: string }[]): boolean {
  const executedChecks = checks.filter(({ status }) => status !== 'skip');
  return executedChecks.length > 0 && executedChecks.every(({ status }) => status === 'pass');
}
