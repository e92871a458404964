// Renders the result rows and the status line of a Check.
import type { Check, CheckStatus, Report } from '../../index.ts';
import { createElement } from '../shared/dom.ts';
import type { Tests } from './loading/tests.ts';

type MoveCursor = (line: number) => void;

const STATUS_BADGES: Record<CheckStatus, [symbol: string, ariaLabel: string]> = {
  pass: ['✓', 'Passed'],
  fail: ['✗', 'Failed'],
  error: ['!', 'Error'],
  timeout: ['…', 'Too slow'],
  skip: ['–', 'Skipped'],
};

const IMPORT_HINT =
  'Check imports your code to test it. Put the lines that ask for input or exit under: if __name__ == "__main__":';

function renderLineButton(line: number | null, moveCursorToLine: MoveCursor): HTMLElement[] {
  if (line === null) return [];
  const button = createElement('button', { type: 'button', class: 'line' }, `Line ${line}`);
  button.addEventListener('click', () => moveCursorToLine(line));
  return [button];
}

function renderRow(status: CheckStatus, ...content: (Node | string)[]): HTMLLIElement {
  const [symbol, ariaLabel] = STATUS_BADGES[status];
  const badge = createElement('span', { class: 'sign', role: 'img', 'aria-label': ariaLabel }, symbol);
  return createElement(
    'li',
    { 'data-status': status, part: `result ${status}` },
    badge,
    createElement('div', {}, ...content),
  );
}

export function renderCheckRow(check: Check, { kind, tests }: Tests, moveCursorToLine: MoveCursor): HTMLLIElement {
  const { i, status, got, expected, error, cause, line, hidden } = check;
  const isBareAssertion = cause?.type === 'AssertionError' && !cause.message;
  const passed = status === 'pass';
  const source = !hidden && kind === 'assert' ? tests[i]?.source.replace(/^assert\s*/, '') : undefined;
  const hasDefaultLabel = source !== undefined && /^Test \d+$/.test(check.label);
  const details: [string, string | null | undefined][] = [
    ['Test', passed || hasDefaultLabel ? undefined : source],
    ['Input', !hidden && kind === 'io' ? tests[i]?.stdin || undefined : undefined],
    ['Expected', passed ? undefined : expected],
    [kind === 'io' ? 'Printed' : 'Got', got],
    [status === 'skip' ? 'Reason' : 'Problem', error && !isBareAssertion ? error : undefined],
  ];
  const detailNodes = details.flatMap(([name, value]) =>
    typeof value === 'string'
      ? [createElement('dt', {}, name), createElement('dd', {}, value.replace(/\n$/, '') || '(nothing)')]
      : [],
  );
  const label = createElement('p', {}, hasDefaultLabel ? createElement('code', {}, source) : check.label);
  if (hidden) label.append(' ', createElement('small', {}, 'hidden'));
  label.append(...renderLineButton(line, moveCursorToLine));
  return renderRow(status, label, ...(detailNodes.length > 0 ? [createElement('dl', {}, ...detailNodes)] : []));
}

/** Renders the violations or the load error that prevented the tests from running. */
export function renderFailureRows(
  report: Pick<Report, 'cause' | 'line' | 'violations'>,
  moveCursorToLine: MoveCursor,
): HTMLLIElement[] {
  const { cause, line, violations } = report;
  const problems =
    violations.length > 0
      ? violations
      : cause
        ? [{ message: [cause.type, cause.message].filter(Boolean).join(': '), line }]
        : [];
  const needsImportHint = cause?.type === 'EOFError' || cause?.type === 'SystemExit';
  return problems.map(({ message, line }) => {
    const hint = needsImportHint ? [createElement('p', { class: 'hint' }, IMPORT_HINT)] : [];
    return renderRow(
      'error',
      createElement('p', {}, createElement('code', {}, message), ...renderLineButton(line, moveCursorToLine)),
      ...hint,
    );
  });
}

export const POLICY_REJECTION_MESSAGE = 'This exercise does not allow that code.';

export function formatSummary({ passed, checks, violations }: Report): string {
  if (violations.some(({ rule }) => rule)) return POLICY_REJECTION_MESSAGE;
  const executedChecks = checks.filter(({ status }) => status !== 'skip');
  const passedCount = executedChecks.filter(({ status }) => status === 'pass').length;
  if (checks.length === 0) return 'The tests could not run.';
  if (passed) return passedCount === 1 ? 'The test passed.' : `All ${passedCount} tests passed.`;
  return `${passedCount} of ${executedChecks.length} ${executedChecks.length === 1 ? 'test' : 'tests'} passed.`;
}
