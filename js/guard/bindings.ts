// Loads guard.wasm, and declares the types of the exports of wasm/bindings.
import { createLoadError } from '../support/errors.ts';
import { loadAsset } from '../assets/load-asset.ts';
import { createModule } from './glue.mjs';
import type { CheckResult, Directives, Observation, PolicyMessage, Resolved, SourceOutline } from './types.ts';

/** The return value of a binding whose C++ code may throw. */
export type BindingResult<T> = { value: T } | { error: string };
export type Entries = [key: string, value: string][];

/** `rewritten` is present if it was requested and a guarded profile accepts the source. */
export type RewriteResult = CheckResult & { rewritten?: string };

export interface ProfileSelection {
  profile: string;
  limits: Entries;
}

export interface PolicyHandle {
  getSummary(): { errors: PolicyMessage[]; warnings: PolicyMessage[]; profiles: string[] };
  resolve(selection: ProfileSelection): BindingResult<Resolved>;
  check(
    selection: ProfileSelection,
    source: Uint8Array,
    modeIndex: number,
    names: readonly string[],
    rewrite: boolean,
    continues: boolean,
    learn: boolean,
  ): BindingResult<RewriteResult>;
  describe(selection: ProfileSelection): BindingResult<string>;
  withLearned(text: Uint8Array, observed: readonly Observation[], date: string): string;
  reportLoneSurrogate(selection: ProfileSelection, source: Uint8Array, offset: number): BindingResult<CheckResult>;
  delete(): void;
}

export interface Bindings {
  Policy: new (text: Uint8Array, includes: [string, Uint8Array][], variables: [string, Uint8Array][]) => PolicyHandle;
  findClosest: (word: string, candidates: readonly string[]) => string;
  hasOnlyDenyRules(text: Uint8Array): boolean;
  outlineSource(source: Uint8Array): SourceOutline;
  readDirectives(source: Uint8Array): BindingResult<Directives>;
  loadNotebook(json: Uint8Array): BindingResult<string>;
  importedPackages(source: Uint8Array): string[];
  listImportedModules(source: Uint8Array): string[];
  whyUnsafe(test: Uint8Array, functions: readonly string[]): BindingResult<string>;
  validateExercise(json: Uint8Array): BindingResult<string>;
  loadTests(json: Uint8Array): BindingResult<string>;
}

export function unwrap<T>(result: BindingResult<T>): T {
  if ('error' in result) throw new TypeError(result.error);
  return result.value;
}

// Emscripten's default instantiation reports a failure as an unhandled rejection, so `instantiateWasm` replaces it.
function instantiate(bytes: BufferSource): Promise<Bindings> {
  const { promise, resolve, reject } = Promise.withResolvers<Bindings>();
  createModule<Bindings>({
    instantiateWasm(imports, onInstance) {
      WebAssembly.instantiate(bytes, imports).then(({ instance }) => onInstance(instance), reject);
    },
  }).then(resolve, reject);
  return promise;
}

export async function loadBindings(url: URL): Promise<Bindings> {
  const file = { name: 'guard.wasm', url: url, ...GUARD_FINGERPRINT };
  const bytes = await loadAsset(file);
  try {
    return await instantiate(bytes);
  } catch (cause) {
    throw createLoadError(file, cause, "A Content-Security-Policy must have 'wasm-unsafe-eval' in script-src.");
  }
}
