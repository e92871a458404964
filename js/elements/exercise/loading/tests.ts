// Converts the text of a tests block or file to the `tests` and `setup` options of `grade`.
import type { Directives, Guard, NotebookTests, TopLevelStatement } from '../../../guard.ts';
import type { IoTest, Kind } from '../../../index.ts';
import { getErrorMessage } from '../../../support/errors.ts';

export type CodeTest = NotebookTests['tests'][number];

export type Tests =
  | { kind: 'assert'; tests: CodeTest[] }
  | { kind: 'cell'; tests: CodeTest[]; setup: string[] }
  | { kind: 'io'; tests: IoTest[] }
  | { kind: 'unittest'; tests: string };

const CELL_SEPARATOR = /^#\s*%%/;
/** Matches the directives of any tool. They are never a test's label. */
const DIRECTIVE_COMMENT = /^#\s*\|/;

const isComment = (line: string): boolean => line.startsWith('#');
const hasCode = (text: string): boolean => /^\s*[^#\s]/m.test(text);

function isTestDefinition({ kind, names }: TopLevelStatement): boolean {
  const [definedName = ''] = names;
  if (kind === 'def') return definedName.startsWith('test');
  return kind === 'class' && (definedName.startsWith('Test') || names.some((name) => name.includes('TestCase')));
}

export function inferKind(guard: Guard, text: string, fileName = ''): Kind {
  if (/\.json$/i.test(fileName) || /^\s*\[/.test(text)) return 'io';
  const { statements } = guard.outlineSource(text);
  if (statements.some(isTestDefinition)) return 'unittest';
  return statements.every(({ kind }) => kind === 'assert' || kind === 'string') ? 'assert' : 'cell';
}

/** Starts a section at each line that `isStart` accepts, including the comments above it. Drops those without code. */
function splitSections(lines: string[], isStart: (line: string, index: number) => boolean): string[] {
  const sections: string[][] = [[]];
  for (const [index, line] of lines.entries()) {
    const current = sections.at(-1) ?? [];
    if (isStart(line, index)) sections.push(current.splice(current.findLastIndex((above) => !isComment(above)) + 1));
    sections.at(-1)?.push(line);
  }
  return sections.map((section) => section.join('\n').trim()).filter(hasCode);
}

function readSectionDirectives(guard: Guard, section: string, index: number): Directives {
  try {
    return guard.readDirectives(section);
  } catch (cause) {
    throw new TypeError(`section ${index + 1} of the tests: ${getErrorMessage(cause)}`, { cause });
  }
}

const applyDefaultLabel = (test: CodeTest, index: number): CodeTest => ({
  ...test,
  say: test.say || `Test ${index + 1}`,
});

/** Returns the text of the first comment above the code that is not a directive. */
function findCommentLabel(section: string): string {
  const lines = section.split('\n');
  const codeIndex = lines.findIndex((line) => !isComment(line));
  const comments = lines.slice(0, codeIndex).filter((line) => !DIRECTIVE_COMMENT.test(line));
  return comments.map((line) => line.slice(1).trim()).find(Boolean) ?? '';
}

function parseAsserts(guard: Guard, text: string): CodeTest[] {
  // A directive applies to the next assert even across blank lines, so those are removed.
  const lines: string[] = [];
  for (const line of text.split('\n')) if (line.trim() || !DIRECTIVE_COMMENT.test(lines.at(-1) ?? '')) lines.push(line);
  const { statements } = guard.outlineSource(lines.join('\n'));
  const assertLines = new Set(statements.filter(({ kind }) => kind === 'assert').map(({ line }) => line));
  return splitSections(lines, (_, index) => assertLines.has(index + 1))
    .flatMap((section, index) => {
      const { role, say, hidden } = readSectionDirectives(guard, section, index);
      const source = section.replace(/^(\s*#.*\n)+\s*/, '');
      return role === 'setup' ? [] : { source, say: say || findCommentLabel(section), hidden };
    })
    .map(applyDefaultLabel);
}

/** Each text is one test, unless it has cell markers. In that case the code above the first marker is setup. */
function parseCells(guard: Guard, texts: string[]): NotebookTests {
  const isMarker = (line: string): boolean =>
    CELL_SEPARATOR.test(line) || (isComment(line) && guard.readDirectives(line).role !== null);
  const hasMarker = (text: string): boolean => text.split('\n').some(isMarker);
  const cells = texts.flatMap((text) =>
    splitSections(text.split('\n'), isMarker).map((source, index) => {
      const { role, say, hidden } = readSectionDirectives(guard, source, index);
      const isSetup = role ? role === 'setup' : !hasMarker(source) && hasMarker(text);
      return { isSetup, test: { source, say, hidden } };
    }),
  );
  return {
    setup: cells.filter(({ isSetup }) => isSetup).map(({ test }) => test.source),
    tests: cells.filter(({ isSetup }) => !isSetup).map(({ test }, index) => applyDefaultLabel(test, index)),
  };
}

/** The items are validated later, by `guard.validateTests`. */
function parseIoTests(text: string): IoTest[] {
  try {
    const tests: unknown = JSON.parse(text);
    if (!Array.isArray(tests)) throw new TypeError('the value is not an array');
    return tests as IoTest[];
  } catch (cause) {
    throw new TypeError(`io tests must be a JSON array of { "stdin", "stdout" }: ${getErrorMessage(cause)}`, { cause });
  }
}

export function parseTests(guard: Guard, kind: string, texts: string[]): Tests {
  switch (kind) {
    case 'assert':
      return { kind, tests: parseAsserts(guard, texts.join('\n')) };
    case 'cell':
      return { kind, ...parseCells(guard, texts) };
    case 'io':
      return { kind, tests: texts.flatMap(parseIoTests) };
    case 'unittest':
      return { kind, tests: texts.join('\n') };
    default:
      throw new TypeError(`kind must be assert, io, cell or unittest, not '${kind}'`);
  }
}
