// A learner's source as a script: under its own policy and the grader's audit hook, in a fresh worker.
import { presets } from '../../guard/presets.ts';
import { expectKnownOptions } from '../../support/validate.ts';
import type { SandboxContext } from '../context.ts';
import { resolveRequirements } from '../run/packages.ts';
import { PolicyChecker } from '../policy-checker.ts';
import { executeRun } from '../run/execute.ts';
import { checkJob, createRunJob } from '../run/job.ts';
import { createAbortedResult, createResult } from '../run/result.ts';
import type { RunResult } from '../run/types.ts';
import { TaskQueue } from '../task-queue.ts';
import { parseTimeZone } from '../time-zone.ts';
import type { SubmissionOptions } from './types.ts';

const SUBMISSION_OPTIONS = [
  'policy',
  'timeZone',
  'filename',
  'files',
  'stdin',
  'packages',
  'onOutput',
  'timeoutMs',
  'signal',
];
const DEFAULT_TIMEOUT_MS = 30_000;

/** Without a policy, a submission is unguarded. */
export function createSubmissionChecker(
  { guard, sizeLimits }: SandboxContext,
  text: string | undefined,
): PolicyChecker {
  const policy = text === undefined ? guard.parsePolicy(presets.unguarded) : guard.parseExercisePolicy(text);
  return new PolicyChecker(policy, { maxSourceBytes: sizeLimits.maxSourceBytes });
}

export async function runSubmission(
  context: SandboxContext,
  source: string,
  options: SubmissionOptions,
): Promise<RunResult> {
  expectKnownOptions(options, SUBMISSION_OPTIONS, 'runSubmission');
  const {
    policy,
    timeZone: timeZoneName = 'UTC',
    filename = 'main.py',
    timeoutMs = DEFAULT_TIMEOUT_MS,
    ...runOptions
  } = options;
  const timeZone = parseTimeZone(timeZoneName);
  const jobContext = { ...context, checker: createSubmissionChecker(context, policy) };
  const job = createRunJob(jobContext, source, { ...runOptions, filename, timeoutMs, mode: 'exec' }, 'submission');
  if ('status' in job) return createResult(job);
  const rejection = checkJob(jobContext, job, []);
  if (rejection) return createResult(rejection);
  // A queue of its own, so that a program that waits for input delays no other call.
  const queue = new TaskQueue(() => context.provider.closeSignal.throwIfAborted());
  return queue.add(
    async (begin) => {
      const requirements = await resolveRequirements(context, job.packages, job.request.source);
      using lease = context.provider.createLease({ contents: 'packages', reuse: 'never', ...requirements, timeZone });
      const { client } = await lease.connect();
      if (!begin()) return createAbortedResult();
      const { outcome, output } = await executeRun(client, job);
      return createResult(outcome, output);
    },
    [job.signal],
    createAbortedResult,
  );
}
