// The options and the result of a run.
import type { Limits, Mode, Violation } from '../../guard/types.ts';
import type { Display } from '../../protocol/display.ts';
import type { Stream } from '../../protocol/worker-messages.ts';
import type { FileMap } from '../files.ts';
import type { ReadLine, Tool } from '../tools/declarations.ts';

/** Names in Pyodide's lock file or URLs of wheels; or `'auto'`, for whatever the source imports. */
export type Packages = readonly string[] | 'auto';

/** What `run`, `map` and a kernel's `run` all take. */
export interface SourceOptions {
  profile?: string;
  /** Default `'auto'`: statements, and the value of a final expression. */
  mode?: Mode;
  /** Variables to read back. */
  outputs?: readonly string[];
  /** With `false`, the result has the value's `repr` but no copy of it. */
  value?: boolean;
  /** The source's name in tracebacks. */
  filename?: string;
  packages?: Packages;
  signal?: AbortSignal;
  /** Overrides `eval-timeout`. May be `Infinity`. */
  timeoutMs?: number;
  /** Overrides the policy's scalar keys, and the sandbox's `limits`. */
  limits?: Limits;
}

export interface RunOptions extends SourceOptions {
  /** Variables for the code. It gets copies. */
  names?: Record<string, unknown>;
  /** Variables of `setup` that the code gets by reference. */
  objects?: readonly string[];
  functions?: Record<string, Tool>;
  /** How often the code may call `functions`. Default 1,000. */
  maxCalls?: number;
  /** How long `functions` may take in total. Default five minutes. */
  maxWaitMs?: number;
  stdin?: string | ReadLine;
  files?: FileMap;
  /** Files to read back. */
  outputFiles?: readonly string[];
  /** For a display, `text` is its plain text. */
  onOutput?: (text: string, stream: Stream | 'display', display?: Display) => void;
}

export interface MapOptions extends SourceOptions {
  /** For all items together. Default one minute, or one item's timeout if that is longer. */
  totalMs?: number;
}

export type Status = 'ok' | 'rejected' | 'refused' | 'interrupted' | 'error' | 'crashed';

export interface RunError {
  /** The exception's class, such as `ZeroDivisionError` or `EvalInterrupted`. */
  type: string;
  /** For a rejection, the whole report. */
  message: string;
  /** The key or option responsible, such as `eval-max-alloc`. */
  rule?: string;
  violations?: Violation[];
  traceback?: string;
}

export interface CapturedOutput {
  stdout: string;
  stderr: string;
  displays: Display[];
  /** Whether output or displays were dropped. */
  truncated: boolean;
}

export interface RunResult extends CapturedOutput {
  status: Status;
  /** The value of the final expression. Set when the status is `ok`. */
  value?: unknown;
  repr?: string;
  /** A summary of at most a few thousand characters, for a model. */
  text: string;
  outputs: Record<string, unknown>;
  files: Record<string, Uint8Array>;
  /** Whether a kernel's variables, or the objects of `setup`, were lost with their worker. */
  stateLost: boolean;
  /** Whether a kernel's worker ended during this cell, and the kernel has the state that it had before the cell. */
  rolledBack: boolean;
  error?: RunError;
}

/** What became of the state of a kernel, or of the objects of `setup`. */
export type StateChange = Pick<RunResult, 'stateLost' | 'rolledBack'>;

/** How a run ended: a result without its output and its summary. */
export type Outcome = Pick<RunResult, 'status'> &
  Partial<Pick<RunResult, 'value' | 'repr' | 'outputs' | 'files' | 'error'>>;
