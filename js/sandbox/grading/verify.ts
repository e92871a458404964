// Whether an exercise is fit to publish: its solution passes, and its stub does not.
import { expectString } from '../../support/validate.ts';
import type { GradeOptions, Report } from './types.ts';
import { STOPPED_MESSAGE } from './report.ts';

export type SolvedExercise = Omit<GradeOptions, 'source'> & { task?: string; stub: string; solution: string };

export interface Verification {
  ok: boolean;
  /** What is wrong with the exercise; empty when it is `ok`. */
  reason: string;
  solution: Report;
  stub: Report;
}

function findDefect(solution: Report, stub: Report, wasStopped: boolean): string {
  const failedCheck = solution.checks.find(({ status }) => status !== 'pass' && status !== 'skip');
  if (failedCheck) return `the solution does not pass "${failedCheck.label}": ${failedCheck.error}`;
  if (!solution.passed) return `the solution does not pass: ${solution.error ?? 'no test ran'}`;
  if (wasStopped) return STOPPED_MESSAGE;
  return stub.passed ? 'the stub already passes every test' : '';
}

export async function verifyExercise(
  exercise: SolvedExercise,
  grade: (options: GradeOptions) => Promise<Report>,
  closeSignal: AbortSignal,
): Promise<Verification> {
  const [solutionSource, stubSource] = [
    expectString(exercise.solution, 'solution'),
    expectString(exercise.stub, 'stub'),
  ];
  if (!solutionSource.trim()) throw new TypeError('the exercise has no solution to verify');
  const [solution, stub] = await Promise.all([
    grade({ ...exercise, source: solutionSource }),
    grade({ ...exercise, source: stubSource }),
  ]);
  const reason = findDefect(solution, stub, exercise.signal?.aborted === true || closeSignal.aborted);
  return { ok: reason === '', reason, solution, stub };
}
