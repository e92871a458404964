import type { Requirements } from '../../pool/lease.ts';
import { expectStrings } from '../../support/validate.ts';
import type { SandboxContext } from '../context.ts';
import type { Packages } from './types.ts';

export function parsePackages(packages: unknown): Packages {
  return packages === 'auto' ? packages : expectStrings(packages ?? [], 'packages');
}

/** The modules that `sources` may import, in order. */
export function listImports({ guard }: SandboxContext, sources: readonly string[]): string[] {
  return [
    ...new Set(sources.flatMap((source) => (source.includes('import') ? guard.listImportedModules(source) : []))),
  ];
}

/**
 * `source` has passed the check, so that `'auto'` loads only what the policy lets it import. `testSources` run in the
 * same worker.
 */
export async function resolveRequirements(
  context: SandboxContext,
  packages: Packages,
  source: string,
  testSources: readonly string[] = [],
): Promise<Requirements> {
  const { guard, provider } = context;
  const wheels = await provider.packageResolver.resolve(
    packages === 'auto' ? { imports: guard.importedPackages(source) } : { packages },
  );
  const hasPackages = wheels.length > 0 || provider.hasPackages;
  return { wheels, imports: hasPackages ? listImports(context, [source, ...testSources]) : [] };
}
