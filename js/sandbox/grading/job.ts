// From the options of `grade` to a job. Everything is validated and copied at the call, before any waiting.
import type { TestSuite } from '../../guard/test-suite.ts';
import { createError } from '../../protocol/errors.ts';
import type { FileEntry } from '../../protocol/worker-messages.ts';
import { stripBom } from '../../support/text.ts';
import {
  expectCallback,
  expectKnownOptions,
  expectPositive,
  expectSeconds,
  expectSignal,
  expectString,
} from '../../support/validate.ts';
import type { SandboxContext } from '../context.ts';
import { parseFiles } from '../files.ts';
import { parsePackages } from '../run/packages.ts';
import type { PolicyChecker } from '../policy-checker.ts';
import type { Packages } from '../run/types.ts';
import { parseTimeZone } from '../time-zone.ts';
import { describeFailure } from './report.ts';
import { createSubmissionChecker } from './submission.ts';
import type { GradeOptions, Report } from './types.ts';

export interface GradeJob extends TestSuite, Pick<GradeOptions, 'onCheck' | 'signal'> {
  source: string;
  checker: PolicyChecker;
  files: FileEntry[];
  packages: Packages;
  stdin: string;
  timeZone: string;
  testSeconds: number;
  totalSeconds: number;
  maxFileBytes: number;
  showsExpected: boolean;
}

const GRADE_OPTIONS = [
  ...['kind', 'fname', 'source', 'tests', 'setup', 'files', 'stdin', 'secs', 'total', 'maxFileBytes', 'policy'],
  ...['packages', 'timeZone', 'showExpected', 'onCheck', 'signal'],
  // So that a whole exercise can be spread into the options.
  ...['task', 'stub', 'solution'],
];

/** Throws for the caller's mistakes. */
export function createGradeJob(context: SandboxContext, options: GradeOptions): GradeJob {
  expectKnownOptions(options, GRADE_OPTIONS, 'grade');
  const { secs = 2, total = 10, maxFileBytes = 10_000_000 } = options;
  return {
    ...context.guard.validateTests(options),
    source: stripBom(expectString(options.source, 'source')),
    files: parseFiles(options.files),
    packages: parsePackages(options.packages),
    stdin: expectString(options.stdin ?? '', 'stdin'),
    timeZone: parseTimeZone(options.timeZone ?? 'UTC'),
    testSeconds: expectSeconds(secs, 'secs'),
    totalSeconds: expectSeconds(total, 'total'),
    maxFileBytes: expectPositive(maxFileBytes, 'maxFileBytes'),
    showsExpected: options.showExpected === true,
    onCheck: expectCallback(options.onCheck, 'onCheck'),
    signal: expectSignal(options.signal),
    checker: createSubmissionChecker(context, options.policy),
  };
}

/** Returns the report's fields for a source that may not run. */
export function checkSubmission({ checker, source }: GradeJob): Partial<Report> | undefined {
  const rejection = checker.check(source, { mode: 'exec' });
  if (!rejection) return undefined;
  const { type, report, violations, rule } = rejection;
  const [first] = violations;
  if (!first || rule === 'maxSourceBytes') return describeFailure(first?.message ?? report);
  return { ...describeFailure({ ...createError('refused', type, first.message), line: first.line }), violations };
}
