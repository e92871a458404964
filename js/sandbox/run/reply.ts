// From the reply of a run, or of one item of `map`, to its outcome.
import { decode, DecodeInterruptedError, type DecodeOptions } from '../../protocol/codec/decode.ts';
import { ValueLimitError } from '../../protocol/codec/format.ts';
import { ABORT_ERROR, createError, type ErrorData, MALFORMED_REPLY_ERROR } from '../../protocol/errors.ts';
import { parseValueAndOutputs, type Reply, type Result } from '../../protocol/operations.ts';
import { describeError } from './result.ts';
import type { Outcome } from './types.ts';

// The outputs of a run that failed may take this long to decode, even after a Stop or the deadline.
const FAILED_RUN_DECODING_MS = 1000;

export interface ReplyOptions extends DecodeOptions {
  returnsValue: boolean;
  /** The error for a deadline that the page noticed. */
  createTimeoutError(): ErrorData;
}

function classifyDecodeError(error: unknown, options: ReplyOptions): ErrorData {
  if (error instanceof DecodeInterruptedError)
    return error.reason === 'signal' ? ABORT_ERROR : options.createTimeoutError();
  if (!(error instanceof ValueLimitError)) return MALFORMED_REPLY_ERROR;
  return createError(
    'refused',
    'RuleEvalPermissionError',
    `the result cannot be returned: ${error.message}`,
    'maxValueBytes',
  );
}

export async function readOutcome(
  { result, error }: Reply<Pick<Result<'run'>, 'data' | 'repr' | 'files'>>,
  options: ReplyOptions,
): Promise<Outcome> {
  if (!result) return describeError(error.code === 'timeout' ? options.createTimeoutError() : error);
  const { data, repr, files = {} } = result;
  try {
    const decodeOptions = error ? { deadline: performance.now() + FAILED_RUN_DECODING_MS } : options;
    const [value, outputs] = data ? parseValueAndOutputs(await decode(data, decodeOptions)) : [undefined, {}];
    if (error || repr === undefined) return { ...describeError(error ?? MALFORMED_REPLY_ERROR), outputs, files };
    return { status: 'ok', ...(options.returnsValue && { value }), repr, outputs, files };
  } catch (decodeError) {
    return { ...describeError(error ?? classifyDecodeError(decodeError, options)), files };
  }
}
