// The options and the report of `sandbox.grade`, and the options of `sandbox.runSubmission`.
import type { TestOptions } from '../../guard/test-suite.ts';
import type { Violation } from '../../guard/types.ts';
import type { FileMap } from '../files.ts';
import type { Packages, RunOptions } from '../run/types.ts';

export interface GradeOptions extends TestOptions {
  source: string;
  files?: FileMap;
  /** What `input()` reads. Each `io` test has its own. */
  stdin?: string;
  /** Seconds for each test. Default 2. */
  secs?: number;
  /** Seconds for loading and all tests. Default 10. */
  total?: number;
  /** Default 10,000,000. */
  maxFileBytes?: number;
  /** Rule text for the source. Text that holds only `DENY:` lines narrows `presets.python`. */
  policy?: string;
  packages?: Packages;
  /** Python's local time, as an IANA name. Default `'UTC'`. */
  timeZone?: string;
  /** Adds `expected` to the visible checks. */
  showExpected?: boolean;
  onCheck?: (check: Check) => void;
  signal?: AbortSignal;
}

export interface SubmissionOptions extends Pick<
  RunOptions,
  'filename' | 'files' | 'stdin' | 'packages' | 'onOutput' | 'timeoutMs' | 'signal'
> {
  /** As for `grade`. */
  policy?: string;
  /** As for `grade`: `'UTC'` by default. */
  timeZone?: string;
}

export type CheckStatus = 'pass' | 'fail' | 'error' | 'timeout' | 'skip';

/** The parts of an `error` text. */
export interface ErrorCause {
  /** The exception's class. Empty if the failure is no exception. */
  type: string;
  message: string;
}

export interface Check {
  i: number;
  label: string;
  status: CheckStatus;
  /** The repr of the actual value; for `io`, what was printed. */
  got: string | null;
  /** Only for a visible check, under `showExpected`. */
  expected?: string;
  /** The line of the submission at which it failed. */
  line: number | null;
  /** `Class: message`, or empty. */
  error: string;
  /** Present if `error` is not empty. */
  cause?: ErrorCause;
  hidden: boolean;
  ms: number;
}

export interface Report {
  v: 1;
  /** At least one check passed, and all others were skipped. */
  passed: boolean;
  /** The source loaded and defines every name of `fname`. */
  found: boolean;
  timeout: boolean;
  /** Why there are no checks, or why they ended early. */
  error: string | null;
  /** Present if `error` is. */
  cause?: ErrorCause;
  /** The submission's line for `error`. */
  line: number | null;
  /** Where the source breaks `policy`. */
  violations: Violation[];
  stdout: string;
  stderr: string;
  /** Whether output was dropped. */
  truncated: boolean;
  checks: Check[];
}
