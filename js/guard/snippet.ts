// Runs tests in an external kernel: generates the Python source to send, and parses the report that it prints.
import { expectKnownOptions, expectSeconds, expectString, expectStrings } from '../support/validate.ts';
import {
  type FunctionNames,
  hasPassed,
  parseCodeTest,
  parseEachTest,
  parseFunctionNames,
  type TestText,
} from './test-suite.ts';

export interface SnippetOptions {
  /** Seconds for each test. Default 2. */
  secs?: number;
  /** Seconds for the setup and all tests. Default 10. */
  total?: number;
  setup?: readonly string[];
  /** Random text that the result line repeats, for parseResult. */
  nonce?: string;
}

export interface SnippetCheck {
  i: number;
  label: string;
  status: 'pass' | 'fail' | 'error' | 'timeout';
  got: string | null;
  error: string;
  hidden: boolean;
  ms: number;
}

export interface SnippetReport {
  v: 1;
  passed: boolean;
  found: boolean;
  timeout: boolean;
  checks: SnippetCheck[];
}

const STATUSES: readonly unknown[] = ['pass', 'fail', 'error', 'timeout'];
const REPORT_START = '{"v":';

/**
 * Standalone Python that checks the names in a kernel and prints one line for parseResult. It defines no globals.
 * It does not check that `assert` tests are safe: pass model-written tests through validateExercise first.
 */
export function snippet(
  kind: 'assert' | 'cell',
  fname: FunctionNames,
  tests: readonly TestText[],
  options: SnippetOptions = {},
): string {
  if (!['assert', 'cell'].includes(kind)) throw new TypeError("snippet: kind must be 'assert' or 'cell'");
  expectKnownOptions(options, ['secs', 'total', 'setup', 'nonce'], 'snippet');
  const { secs = 2, total = 10, setup = [], nonce } = options;
  const request = JSON.stringify({
    kind,
    fname: parseFunctionNames(fname),
    tests: parseEachTest(tests, parseCodeTest),
    setup: expectStrings(setup, 'setup'),
    secs: expectSeconds(secs, 'secs'),
    total: expectSeconds(total, 'total'),
    nonce: nonce === undefined ? null : expectString(nonce, 'nonce'),
  }).replace(/[\x7f-\uffff]/g, (codeUnit) => `\\u${codeUnit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  // An ASCII JSON string is a valid Python literal. The kernel may shadow `exec` or `globals`, so neither name is used.
  const program = JSON.stringify(`${SNIPPET_RUNNER_SOURCE}\nprint_report(kernel, request)\n`);
  const names = `{"__name__": "pyfence_snippet", "kernel": (lambda: 0).__globals__, "request": ${JSON.stringify(request)}}`;
  return `__import__("builtins").exec(${program}, ${names})\n`;
}

function isCheck(value: unknown): value is SnippetCheck {
  const { label, status } = Object(value) as Record<string, unknown>;
  return typeof label === 'string' && STATUSES.includes(status);
}

function parseReportLine(line: string, nonce: string | undefined): SnippetReport | undefined {
  let parsed: unknown;
  try {
    parsed = JSON.parse(line);
  } catch {
    // Output without a trailing newline precedes the report on the same line.
    const start = line.lastIndexOf(REPORT_START);
    return start > 0 ? parseReportLine(line.slice(start), nonce) : undefined;
  }
  const { v, found, timeout, checks, nonce: reportedNonce } = Object(parsed) as Record<string, unknown>;
  if (v !== 1 || typeof found !== 'boolean' || typeof timeout !== 'boolean') return undefined;
  if (!Array.isArray(checks) || !checks.every(isCheck) || (nonce !== undefined && reportedNonce !== nonce))
    return undefined;
  const passed = found && hasPassed(checks);
  return { v, passed, found, timeout, checks };
}

/** Returns the last report in a kernel's output. If `nonce` is given, reports without it are ignored. */
export function parseResult(text: string, nonce?: string): SnippetReport | { error: 'no check result' } {
  for (const line of expectString(text, 'The output').split('\n').reverse()) {
    const report = line.includes('"checks"') ? parseReportLine(line, nonce) : undefined;
    if (report) return report;
  }
  return { error: 'no check result' };
}
