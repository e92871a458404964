// Errors as data. They become text only in a RunResult or a Report.
import * as v from 'valibot';

const position = v.nullable(v.pipe(v.number(), v.integer()));

export const WorkerErrorSchema = v.object({
  /** `syntax` means that nothing ran. `timeout` is the request's own deadline, and `interrupted` any other stop. */
  code: v.picklist(['exception', 'assertion', 'syntax', 'refused', 'interrupted', 'timeout']),
  /** The exception's class. */
  type: v.string(),
  message: v.string(),
  /** The innermost line of the guest's source. */
  line: position,
  /** The key or option responsible. */
  rule: v.optional(v.string()),
  traceback: v.optional(v.string()),
  /** The rest of a syntax error's range, as SyntaxError has it, and the whole report. */
  syntax: v.optional(v.object({ offset: position, endLine: position, endOffset: position, report: v.string() })),
  /** Whether a test's setup cell raised it. */
  isFromSetup: v.optional(v.boolean()),
});

type WorkerError = v.InferOutput<typeof WorkerErrorSchema>;

/** Only the page can say `crashed`, so no exception can pass for a crash. */
export type ErrorData = Omit<WorkerError, 'code'> & { code: WorkerError['code'] | 'crashed' };

export function createError(code: ErrorData['code'], type: string, message: string, rule?: string): ErrorData {
  return { code, type, message, line: null, rule };
}

export const createInterruption = (rule: string, message: string): ErrorData =>
  createError('interrupted', 'EvalInterrupted', message, rule);
export const createCrash = (message: string): ErrorData => createError('crashed', 'Crashed', message);

/** In the words that wasm/runtime uses when the worker notices the deadline itself. */
export function createTimeout(timeoutMs: number): ErrorData {
  const limit = timeoutMs % 1000 === 0 ? `${timeoutMs / 1000}s` : `${Math.round(timeoutMs)}ms`;
  return { ...TIMEOUT_ERROR, message: `eval-timeout=${limit}` };
}

export const ABORT_ERROR = createInterruption('signal', 'the run was stopped');
/** The message depends on the caller's limit, so the caller writes it. */
export const TIMEOUT_ERROR = createError('timeout', 'EvalInterrupted', '', 'eval-timeout');
export const MALFORMED_REPLY_ERROR = createCrash('the worker sent a malformed reply');
