// The one path by which a source runs: for `run`, a kernel's cell, a submission and an `io` test.
import type { OutputListener } from '../../pool/output-reader.ts';
import type { WorkerClient } from '../../pool/worker-client.ts';
import { createTimeout } from '../../protocol/errors.ts';
import type { Reply, Result, SourceRequest } from '../../protocol/operations.ts';
import type { RequestEnvironment } from '../../protocol/worker-messages.ts';
import { notifyListener } from '../../support/listeners.ts';
import { TextBuffer } from '../../support/text-buffer.ts';
import { HostCallDispatcher } from '../tools/dispatcher.ts';
import type { RunJob } from './job.ts';
import { readOutcome } from './reply.ts';
import { createEmptyOutput } from './result.ts';
import type { CapturedOutput, Outcome } from './types.ts';

// A smaller request is decoded and compiled well within the grace period.
const LARGE_REQUEST_BYTES = 10_000;

export interface RunResponse {
  outcome: Outcome;
  output: CapturedOutput;
  /** Undefined if the worker gave no reply. */
  result: Result<'run'> | undefined;
}

/** The `started` message costs a tenth of a short run, so it is requested only if preparing can take long. */
export function shouldReportStart(client: WorkerClient, { source }: SourceRequest, data: Uint8Array): boolean {
  const wasWarm = client.isWarm;
  client.isWarm = true;
  return !wasWarm || source.length + data.length > LARGE_REQUEST_BYTES;
}

/** Sends the job's request, and serves its tool calls and input. */
export function requestRun(client: WorkerClient, job: RunJob, listener: OutputListener): Promise<Reply<Result<'run'>>> {
  const { request, tools, stdin, files, signal, maxWaitMs } = job;
  const readLine = typeof stdin === 'function' ? stdin : undefined;
  const hostCalls =
    tools.size > 0 || readLine
      ? new HostCallDispatcher(tools, readLine, { maxCalls: request.maxCalls, maxWaitMs })
      : undefined;
  // maxWaitMs stops a run too.
  request.isStoppable ||= tools.size > 0;
  // Each property costs time to clone, and most runs have none of these.
  const environment: RequestEnvironment = {};
  if (typeof stdin === 'string')
    Object.assign(environment, { stdin: new TextEncoder().encode(stdin), discardsStdin: true });
  if (files.length > 0) environment.files = files;
  if (hostCalls || signal) environment.isSuspendable = true;
  if (shouldReportStart(client, request, request.names)) environment.reportsStart = true;
  const isPersistent = request.scope === 'shared' || request.scope === 'kernel';
  return client.request('run', request, {
    ...listener,
    timeoutMs: request.timeoutMs,
    environment,
    hostCalls,
    signal,
    stopsGracefully: true,
    hasState: isPersistent || request.outputNames.length + request.outputFiles.length > 0,
    onOutput(stream, text) {
      if (stream === 'stdout') hostCalls?.recordStdout(text);
      listener.onOutput?.(stream, text);
    },
  });
}

/** Runs the job, collects what it prints, and decodes its value. */
export async function executeRun(client: WorkerClient, job: RunJob): Promise<RunResponse> {
  const { request, signal, onOutput } = job;
  const output = createEmptyOutput();
  const buffers = { stdout: new TextBuffer(), stderr: new TextBuffer() };
  const reply = await requestRun(client, job, {
    onTruncated: () => (output.truncated = true),
    onOutput(stream, text) {
      buffers[stream].append(text);
      notifyListener(onOutput, text, stream);
    },
    onDisplay(display) {
      output.displays.push(display);
      notifyListener(onOutput, display['text/plain'] ?? '', 'display', display);
    },
  });
  output.stdout = buffers.stdout.text;
  output.stderr = buffers.stderr.text;
  const outcome = await readOutcome(reply, {
    returnsValue: request.returnsValue,
    signal,
    deadline: client.lastDeadline,
    createTimeoutError: () => createTimeout(request.timeoutMs),
  });
  if (outcome.status === 'crashed') client.terminate();
  return { outcome, output, result: reply.result };
}
