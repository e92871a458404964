// `sandbox.run`: chooses the worker for a job that has passed the check.
import type { Requirements, WorkerLease, WorkerSpec } from '../../pool/lease.ts';
import type { SandboxContext } from '../context.ts';
import { listImports, resolveRequirements } from './packages.ts';
import type { BeginTask } from '../task-queue.ts';
import { executeRun } from './execute.ts';
import type { RunJob, SourceJob } from './job.ts';
import { createAbortedResult, createResult } from './result.ts';
import type { RunResult } from './types.ts';

/** A worker that holds nothing of any earlier run. */
export function createIsolatedSpec({ request, maxLeakedThreads }: SourceJob, requirements: Requirements): WorkerSpec {
  return {
    contents: 'setup',
    reuse: request.rules === null ? 'before' : 'always',
    ...requirements,
    maxLeakedThreads,
  };
}

export async function runIsolated(context: SandboxContext, job: RunJob, begin: BeginTask): Promise<RunResult> {
  const requirements = await resolveRequirements(context, job.packages, job.request.source);
  using lease = context.provider.createLease(createIsolatedSpec(job, requirements));
  const { client } = await lease.connect();
  lease.isClean = !begin();
  if (lease.isClean) return createAbortedResult();
  const { outcome, output, result } = await executeRun(client, job);
  context.checker.recordObservations(result?.observations);
  lease.isClean = result?.isClean === true && job.files.length === 0;
  return createResult(outcome, output);
}

/** `lease` holds the worker whose objects from `setup` all such runs share. */
export async function runShared(
  context: SandboxContext,
  lease: WorkerLease,
  job: RunJob,
  begin: BeginTask,
): Promise<RunResult> {
  const { source } = job.request;
  const { wheels } = await resolveRequirements(context, job.packages, source);
  const worker = await lease.connect();
  await worker.install(wheels);
  if (worker.hasPackages) await worker.importModules(listImports(context, [source]));
  const { client } = worker;
  if (!begin()) return createAbortedResult();
  const { outcome, output, result } = await executeRun(client, job);
  context.checker.recordObservations(result?.observations);
  return createResult(outcome, output, { stateLost: !client.isAlive, rolledBack: false });
}
