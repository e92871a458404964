// `sandbox.map`: one source over many sets of names, in batches on one or two workers.
import type { SandboxContext } from '../context.ts';
import { resolveRequirements } from '../run/packages.ts';
import { createIsolatedSpec } from '../run/run.ts';
import type { RunResult } from '../run/types.ts';
import type { BeginTask } from '../task-queue.ts';
import { BatchRunner } from './batch-runner.ts';
import type { MapJob } from './job.ts';

const MAX_WORKER_COUNT = 2;

export async function runMap(context: SandboxContext, job: MapJob, begin: BeginTask): Promise<RunResult[]> {
  const { provider, sizeLimits, concurrency } = context;
  const requirements = await resolveRequirements(context, job.packages, job.request.source);
  // Use one worker when `packages` or `setup` is set: preparing a second costs more than it saves.
  const maxWorkerCount =
    requirements.wheels.length > 0 || provider.needsPreparation ? 1 : Math.min(MAX_WORKER_COUNT, concurrency);
  const workerCount = Math.min(job.batches.length, maxWorkerCount);
  const resultsByBatch: RunResult[][] = [];
  const remainingBatches = job.batches.entries();
  const runBatches = async (): Promise<void> => {
    using lease = provider.createLease(createIsolatedSpec(job, requirements));
    await lease.connect();
    begin();
    const runner = new BatchRunner(context, lease, job, sizeLimits.maxOutputBytes / workerCount);
    for (const [index, batch] of remainingBatches) resultsByBatch[index] = await runner.run(batch);
  };
  await Promise.all(Array.from({ length: workerCount }, runBatches));
  return ([] as RunResult[]).concat(...resultsByBatch);
}
