// Builds a RunResult, and words errors for it.
import { ValueLimitError } from '../../protocol/codec/format.ts';
import { ABORT_ERROR, type ErrorData } from '../../protocol/errors.ts';
import type { Rejection } from '../policy-checker.ts';
import { summarizeResult } from './summary.ts';
import type { CapturedOutput, Outcome, RunResult, StateChange, Status } from './types.ts';

const STATUS_BY_CODE: Record<ErrorData['code'], Status> = {
  exception: 'error',
  assertion: 'error',
  syntax: 'rejected',
  refused: 'refused',
  interrupted: 'interrupted',
  timeout: 'interrupted',
  crashed: 'crashed',
};

export const createEmptyOutput = (): CapturedOutput => ({ stdout: '', stderr: '', displays: [], truncated: false });

const NO_STATE_CHANGE: StateChange = { stateLost: false, rolledBack: false };

export function createResult(outcome: Outcome, output = createEmptyOutput(), stateChange = NO_STATE_CHANGE): RunResult {
  const text = summarizeResult(outcome, output, stateChange);
  const { stateLost, rolledBack } = stateChange;
  return Object.assign({ outputs: {}, files: {}, stateLost, rolledBack, text }, outcome, output);
}

// Shared by the results below, whose garbage collection would otherwise take most of a large map's time.
const NO_ENTRIES = Object.freeze({});
const NO_DISPLAYS = Object.freeze([]) as never[];

/** The same as `createResult` for a short value and nothing else, at the speed that `map` needs. */
export function createPlainResult(value: unknown, repr: string): RunResult {
  // prettier-ignore
  return {
    outputs: NO_ENTRIES, files: NO_ENTRIES, status: 'ok', value, repr, stdout: '', stderr: '', displays: NO_DISPLAYS,
    truncated: false, stateLost: false, rolledBack: false, text: repr,
  };
}

export const createAbortedResult = (): RunResult => createResult(describeError(ABORT_ERROR));

export function describeRejection({ type, report, violations, rule }: Rejection): Outcome {
  return { status: 'rejected', error: { type, message: report, violations, ...(rule && { rule }) } };
}

/** The outcome for input that is too large to send. Rethrows any other error. */
export function describeOversizedInput(error: unknown): Outcome {
  if (!(error instanceof ValueLimitError)) throw error;
  const type = 'EvalSyntaxRejected';
  const report = `${type}: the input cannot be sent: ${error.message}`;
  return describeRejection({ type, report, violations: [], rule: 'maxValueBytes' });
}

/** For what only CPython's compiler rejects. */
function describeSyntaxError({ message, line, syntax }: ErrorData): Outcome {
  const [startLine = 1, offset = 1, endLine = startLine, endOffset = offset] = [
    line,
    syntax?.offset,
    syntax?.endLine,
    syntax?.endOffset,
  ].map((position) => (position && position > 0 ? position : undefined));
  const violations = [{ line: startLine, column: offset - 1, endLine, endColumn: endOffset - 1, message }];
  return describeRejection({ type: 'SyntaxError', report: syntax?.report ?? message, violations });
}

export function describeError(error: ErrorData): Outcome {
  const { code, type, rule, traceback } = error;
  if (code === 'syntax') return describeSyntaxError(error);
  const message = code === 'crashed' ? `the interpreter died (${error.message})` : error.message;
  return {
    status: STATUS_BY_CODE[code],
    error: { type, message, ...(traceback !== undefined && { traceback }), ...(rule && { rule }) },
  };
}
