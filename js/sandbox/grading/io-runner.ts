// `io` tests: the worker gets a test's input and never its expected output, which the page compares.
import type { Test } from '../../guard/test-suite.ts';
import { ABORT_ERROR, createError } from '../../protocol/errors.ts';
import { TextBuffer } from '../../support/text-buffer.ts';
import type { SandboxContext } from '../context.ts';
import { requestRun } from '../run/execute.ts';
import { createRunJob } from '../run/job.ts';
import type { GradeJob } from './job.ts';
import type { SubmissionWorker } from './submission-worker.ts';
import { createFailedVerdict, createSubmissionVerdict, type Verdict } from './verdict.ts';

// A request needs a positive timeout.
const MIN_TIMEOUT_MS = 0.001;

function splitComparableLines(output: string): string[] {
  const lines = output.split(/\r\n?|\n/).map((line) => {
    let end = line.length;
    while (line[end - 1] === ' ' || line[end - 1] === '\t') end--;
    return line.slice(0, end);
  });
  while (lines.at(-1) === '') lines.pop();
  return lines;
}

function findDifference(actualOutput: string, expectedOutput: string): string | undefined {
  const [actual, expected] = [splitComparableLines(actualOutput), splitComparableLines(expectedOutput)];
  const index = actual.findIndex((line, lineIndex) => line !== expected[lineIndex]);
  if (index >= 0) return `line ${index + 1} of the output is ${index < expected.length ? 'wrong' : 'one too many'}`;
  return actual.length < expected.length ? `line ${actual.length + 1} of the output is missing` : undefined;
}

/** The worker has run no program since it started or was restored. */
export async function runIoTest(
  context: SandboxContext,
  submission: SubmissionWorker,
  job: GradeJob,
  test: Test,
  seconds: number,
): Promise<Verdict> {
  const { source, checker, files, signal } = job;
  const { client, outputListener } = submission;
  const options = {
    mode: 'exec',
    filename: '<learner>',
    timeoutMs: Math.max(seconds * 1000, MIN_TIMEOUT_MS),
    signal,
  } as const;
  const runJob = createRunJob({ ...context, checker }, source, options, 'submission');
  if (!client || 'status' in runJob) return createFailedVerdict(ABORT_ERROR);
  Object.assign(runJob.request, { input: 'silent', displaysResult: false });
  const stdout = new TextBuffer();
  let isTruncated = false;
  const { error } = await requestRun(
    client,
    { ...runJob, stdin: test.source, files },
    {
      onOutput(stream, text) {
        outputListener.onOutput(stream, text);
        if (stream === 'stdout') stdout.append(text);
      },
      onTruncated() {
        outputListener.onTruncated();
        isTruncated = true;
      },
    },
  );
  // A hidden test's output would reveal its input.
  const comparison = { got: test.hidden ? null : stdout.text, expected: test.stdout };
  if (error) return { ...createSubmissionVerdict(signal?.aborted ? ABORT_ERROR : error), ...comparison };
  const difference = isTruncated
    ? 'the output is larger than maxOutputBytes'
    : findDifference(stdout.text, test.stdout ?? '');
  return {
    ...(difference ? createFailedVerdict(createError('assertion', 'AssertionError', difference)) : { status: 'pass' }),
    ...comparison,
  };
}
