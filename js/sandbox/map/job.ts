// From the arguments of `sandbox.map` to a job.
import { type Batch, encodeBatches } from '../../protocol/codec/encode.ts';
import { expectArray, expectKnownOptions, expectObject, expectPositive } from '../../support/validate.ts';
import type { SandboxContext } from '../context.ts';
import { checkJob, createSourceJob, parseSuppliedNames, SOURCE_OPTIONS, type SourceJob } from '../run/job.ts';
import { describeOversizedInput } from '../run/result.ts';
import type { MapOptions, Outcome } from '../run/types.ts';

export interface MapJob extends SourceJob {
  batches: Batch[];
  /** Every name that any item has. */
  names: string[];
  totalMs: number;
}

const MAP_OPTIONS = [...SOURCE_OPTIONS, 'totalMs'];

/** Returns an outcome if no item may run. Throws for the caller's mistakes. */
export function createMapJob(
  context: SandboxContext,
  source: string,
  items: readonly object[],
  options: MapOptions,
): MapJob | Outcome {
  expectKnownOptions(options, MAP_OPTIONS, 'map');
  const job = createSourceJob(context, source, options);
  const totalMs = expectPositive(options.totalMs ?? Math.max(60_000, job.request.timeoutMs), 'totalMs');
  const keys = new Set<string>();
  let previousKey = '';
  for (const item of expectArray(items, 'The items')) {
    for (const key in expectObject(item, 'Each item')) if (key !== previousKey) keys.add((previousKey = key));
  }
  const names = parseSuppliedNames(keys);
  try {
    return (
      checkJob(context, job, names) ?? {
        ...job,
        names,
        totalMs,
        batches: encodeBatches(items, context.sizeLimits.maxValueBytes),
      }
    );
  } catch (error) {
    return describeOversizedInput(error);
  }
}
