// Sends the grading requests directly to one worker, which is restored before each job. That is much faster than a
// worker for each job, and shows what the worker replies before the page adds labels and redacts hidden tests.
import { test as base } from './fixtures.mjs';

export { expect, py, SHORT_TIMEOUT_SECS } from './fixtures.mjs';

async function sendJob({ kind = 'cell', source, fname = [], tests = [], setup = [], policy, seconds = 60, ...job }) {
  const internals = await import('/internals/internals.js');
  const limits = { maxMemoryBytes: 512e6, maxOutputBytes: 1e6, maxValueBytes: 64e6 };
  const providerOptions = { limits, maxLeakedThreads: 4, timeZone: 'UTC', packages: [] };
  window.gradingLease ??= new internals.WorkerProvider(
    new internals.BrowserHost({ assetsUrl: '/dist/' }),
    providerOptions,
  ).createLease({ contents: 'nothing', reuse: 'never' });
  window.gradingLease.client?.restore();
  const { client } = await window.gradingLease.connect();

  const output = { stdout: '', stderr: '' };
  const sendRequest = async (name, request, environment) => {
    const onOutput = (stream, text) => (output[stream] += text);
    const reply = await client.request(name, request, { timeoutMs: 120_000, onOutput, environment });
    if (!reply.result) throw new Error(`${name}: ${JSON.stringify(reply)} ${output.stderr}`);
    return reply;
  };
  const formatVerdict = (verdict) => {
    const {
      status,
      got,
      expected = null,
      line,
      error,
    } = internals.createCheck(0, { say: '', hidden: false }, verdict, 0, true);
    return { status, got, expected, line, error };
  };
  const guard = await window.pyfenceGuard.loadGuard();
  const rules = policy ? guard.parsePolicy(window.pyfenceGuard.presets.python + policy).resolve().rules : null;
  const encodeText = (text) => new TextEncoder().encode(text);
  const files = Object.entries(job.files ?? {}).map(([name, text]) => [name, encodeText(text)]);
  const environment = { stdin: encodeText(job.stdin ?? ''), files };

  if (kind === 'io') {
    const request = {
      ...{ source, rules, isLearning: false, mode: 'exec', filename: '<learner>', timeoutMs: seconds * 1000 },
      ...{ scope: 'submission', input: 'silent', names: internals.encode({}), objectNames: [], tools: [], maxCalls: 1 },
      ...{ outputNames: [], outputFiles: [], returnsValue: false, displaysResult: false, isStoppable: false },
      ...{ maxValueBytes: limits.maxValueBytes, maxReprLength: 1000 },
    };
    const { error } = await sendRequest('run', request, environment);
    return { ...formatVerdict(error ? internals.createSubmissionVerdict(error) : { status: 'pass' }), ...output };
  }

  const [cells, testFile] = kind === 'unittest' ? [[], tests] : [tests, ''];
  const showsExpected = job.showExpected === true;
  const request = { kind, source, fname, rules, cells, testFile, setupCells: setup, showsExpected, seconds: 60 };
  const { result, error } = await sendRequest('loadSubmission', request, environment);
  const found = !error && result.missingNames.length === 0;
  const checks = [];
  for (const index of found ? (job.only ?? (kind === 'unittest' ? result.labels : cells).keys()) : []) {
    const reply = await sendRequest('runTest', { index, seconds });
    const hasFailed = reply.result.status === 'failure';
    checks.push(
      formatVerdict({
        ...reply.result,
        error: reply.error,
        ...(hasFailed && internals.createFailedVerdict(reply.error)),
      }),
    );
  }
  const failure = error ? formatVerdict(internals.createFailedVerdict(error)) : { error: null, line: null };
  const statuses = checks.map(({ status }) => status).join(' ');
  return { found, error: failure.error, line: failure.line, labels: result.labels, checks, statuses, ...output };
}

export const test = base.extend({
  gradeInWorker: ({ app }, use) => use((job) => app.evaluate(sendJob, job)),
});
