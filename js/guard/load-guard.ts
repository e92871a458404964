import { resolveDirectoryUrl } from '../support/url.ts';
import { type Bindings, loadBindings } from './bindings.ts';
import { createExerciseTools } from './exercise.ts';
import type { InstalledGuard, PyodideLike } from './install.ts';
import { expectKnownOptions, expectObject, expectString } from '../support/validate.ts';
import { parsePolicy } from './policy.ts';
import type { Guard, ParseOptions, Policy } from './types.ts';

export interface GuardOptions {
  /** The directory that contains guard.wasm. Defaults to the directory of this module. */
  assetsUrl?: string | URL;
}

function createGuard(bindings: Bindings): Guard {
  return {
    parsePolicy: (text, options) => parsePolicy(bindings, text, options),
    importedPackages: (source) =>
      bindings.importedPackages(new TextEncoder().encode(expectString(source, 'The source'))),
    listImportedModules: (source) => bindings.listImportedModules(new TextEncoder().encode(source)),
    ...createExerciseTools(bindings),
  };
}

function resolveWasmUrl(assetsUrl: GuardOptions['assetsUrl']): URL {
  if (assetsUrl === undefined) return new URL('./guard.wasm', import.meta.url);
  const pageUrl =
    typeof document === 'object' ? document.baseURI : typeof location === 'object' ? location.href : undefined;
  const base = pageUrl ?? process.getBuiltinModule('node:url').pathToFileURL('./');
  const directory = assetsUrl instanceof URL ? assetsUrl : expectString(assetsUrl, 'assetsUrl');
  return new URL('guard.wasm', resolveDirectoryUrl(directory, base));
}

const guardsByUrl = new Map<string, Promise<Guard>>();

/** Loads guard.wasm once. After a failure, the next call retries. */
export async function loadGuard(options: GuardOptions = {}): Promise<Guard> {
  expectKnownOptions(options, ['assetsUrl'], 'loadGuard');
  const url = resolveWasmUrl(options.assetsUrl);
  let guard = guardsByUrl.get(url.href);
  if (!guard) {
    guard = loadBindings(url).then(createGuard);
    guardsByUrl.set(url.href, guard);
    guard.catch(() => guardsByUrl.delete(url.href));
  }
  return guard;
}

export interface InstallOptions extends GuardOptions, ParseOptions {
  /** Records missing rules instead of rejecting the code. */
  learn?: boolean;
}

/** Adds `guarded_eval` to your own Pyodide, and guards its `eval`, `exec` and `compile`. There is no frame isolation. */
export async function installGuard(
  pyodide: PyodideLike,
  policy: string | Policy,
  options: InstallOptions = {},
): Promise<InstalledGuard> {
  const { assetsUrl, learn, ...parseOptions } = expectObject(options, 'The options of installGuard') as InstallOptions;
  const parsed =
    typeof policy === 'object' ? policy : (await loadGuard({ assetsUrl })).parsePolicy(policy, parseOptions);
  const { install } = await import('./install.ts');
  return install(pyodide, parsed, learn === true, assetsUrl === undefined ? undefined : resolveWasmUrl(assetsUrl));
}
