// Builds the report of `grade`. This is where errors become text, are truncated, and are redacted for hidden tests.
import { hasPassed, type TestLabel } from '../../guard/test-suite.ts';
import { ABORT_ERROR, type ErrorData } from '../../protocol/errors.ts';
import type { Check, ErrorCause, Report } from './types.ts';
import type { Verdict } from './verdict.ts';

export const NO_RESULT_MESSAGE = 'no check result';
export const STOPPED_MESSAGE = 'the grading was stopped';
const MAX_TEXT_LENGTH = 2000;
const MAX_TYPE_PATTERN = /^\p{XID_Continue}{0,100}/u;

const truncateText = (text: string): string => text.slice(0, MAX_TEXT_LENGTH).replace(/\p{Surrogate}$/u, '');
const formatCause = ({ type, message }: ErrorCause): string => truncateText([type, message].filter(Boolean).join(': '));

function getCause(error: ErrorData): ErrorCause {
  if (error === ABORT_ERROR) return { type: 'KeyboardInterrupt', message: STOPPED_MESSAGE };
  if (error.code === 'crashed') return { type: error.type, message: `${NO_RESULT_MESSAGE} (${error.message})` };
  const cause = { type: MAX_TYPE_PATTERN.exec(error.type)?.[0] ?? '', message: truncateText(error.message) };
  return error.isFromSetup ? { type: 'SetupError', message: formatCause(cause) } : cause;
}

export function createCheck(
  index: number,
  { say, hidden }: TestLabel,
  verdict: Verdict,
  ms: number,
  showsExpected: boolean,
): Check {
  const { status, got = null, expected = null, error } = verdict;
  const cause = error && { ...getCause(error), ...(hidden && { message: '' }) };
  return {
    i: index,
    label: truncateText(say) || `Test ${index + 1}`,
    status,
    got: got === null || (hidden && status !== 'fail') ? null : truncateText(got),
    ...(showsExpected && !hidden && expected !== null && { expected: truncateText(expected) }),
    line: hidden ? null : (error?.line ?? null),
    error: cause ? formatCause(cause) : '',
    ...(cause && { cause }),
    hidden,
    ms: Math.round(ms * 10) / 10,
  };
}

/** The fields of a report that say why it has no checks, or why they ended early. */
export function describeFailure(reason: ErrorData | string): Partial<Report> {
  if (typeof reason === 'string') return { error: reason, cause: { type: '', message: reason }, line: null };
  if (reason.code === 'crashed') return describeFailure(NO_RESULT_MESSAGE);
  const [cause, { line }] = [getCause(reason), reason];
  const error = line === null ? formatCause(cause) : `${formatCause(cause)} (line ${line})`;
  return { error, cause, line, timeout: reason.code === 'timeout' };
}

export function createReport(parts: Partial<Report>): Report {
  const { checks = [], found = false, error = null } = parts;
  return {
    v: 1,
    passed: found && error === null && hasPassed(checks),
    found,
    timeout: checks.some(({ status }) => status === 'timeout'),
    error,
    line: null,
    violations: [],
    stdout: '',
    stderr: '',
    truncated: false,
    checks,
    ...parts,
  };
}
