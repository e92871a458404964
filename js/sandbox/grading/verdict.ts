// How one test ended, as data.
import { createError, type ErrorData, MALFORMED_REPLY_ERROR } from '../../protocol/errors.ts';
import type { CheckStatus } from './types.ts';

export interface Verdict {
  status: CheckStatus;
  got?: string | null;
  expected?: string | null;
  error?: ErrorData;
}

export const createTestTimeout = (seconds: number, line: number | null = null): ErrorData => ({
  ...createError('timeout', 'TimeoutError', `no result after ${+seconds.toPrecision(3)} s`),
  line,
});

/** A reply that has neither a result nor an error counts as a crash. */
export function createFailedVerdict(error: ErrorData | null): Verdict {
  error ??= MALFORMED_REPLY_ERROR;
  return { status: error.code === 'timeout' ? 'timeout' : error.code === 'assertion' ? 'fail' : 'error', error };
}

/** For an error of the submission itself, which is no failed assertion of a test. */
export function createSubmissionVerdict(error: ErrorData | null): Verdict {
  return createFailedVerdict(error?.code === 'assertion' ? { ...error, code: 'exception' } : error);
}
