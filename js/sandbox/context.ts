import type { Guard } from '../guard/types.ts';
import type { WorkerProvider } from '../pool/provider.ts';
import type { SizeLimits } from '../protocol/limits.ts';
import type { PolicyChecker } from './policy-checker.ts';

/** What the parts of one sandbox share. */
export interface SandboxContext {
  guard: Guard;
  checker: PolicyChecker;
  provider: WorkerProvider;
  sizeLimits: SizeLimits;
  /** How many workers can run in parallel. */
  concurrency: number;
  /** Throws unless `setup` defines each of these. */
  assertObjectsExist(names: readonly string[]): void;
}
