// Installs the guard in the host application's own Pyodide, which has no frame isolation and cannot be terminated.
// `pyfence/guard` loads this module only when installGuard is called.
import { loadAsset } from '../assets/load-asset.ts';
import { PYODIDE_VERSION } from '../support/version.ts';
import type { Observation, Policy } from './types.ts';

/** The result of `loadPyodide`. */
export interface PyodideLike {
  version: string;
  runPython(source: string): unknown;
}

export interface InstalledGuard {
  /** Under `learn`: the policy's text with the rules that evaluations so far have needed. */
  learned(): string;
}

interface PyodideInternals {
  FS: { mkdirTree(path: string): void; writeFile(path: string, text: string): void };
  _module: {
    Py_EmscriptenSignalBuffer?: Record<0, number>;
    loadWebAssemblyModule(module: WebAssembly.Module, flags: object, name: string, imports: object): RuntimeExports;
  };
  setInterruptBuffer(buffer: Record<0, number>): void;
}

interface RuntimeExports {
  pyfence_install(): number;
  pyfence_poll(): number;
}

const PACKAGE_DIRECTORY = '/lib/python3.14/site-packages/pyfence';

const linkedInstances = new WeakSet<object>();

function linkRuntime(pyodide: PyodideInternals, module: WebAssembly.Module): void {
  for (const [relativePath, source] of Object.entries(GUARD_PYTHON_SOURCES)) {
    const path = `${PACKAGE_DIRECTORY}/${relativePath}`;
    pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf('/')));
    pyodide.FS.writeFile(path, source);
  }
  const runtime = pyodide._module.loadWebAssemblyModule(module, {}, 'runtime.so', {
    pyfence_now: () => performance.now(),
    pyfence_flush_output_if_due() {},
  });
  if (runtime.pyfence_install() !== 0) throw new Error('installGuard: the runtime did not start; see the console');

  // Python reads index 0 at each poll, so a getter gives a deadline with no shared memory. The host's buffer is read first.
  const hostBuffer = pyodide._module.Py_EmscriptenSignalBuffer;
  pyodide.setInterruptBuffer({
    get 0() {
      return hostBuffer?.[0] || runtime.pyfence_poll();
    },
    set 0(value) {
      if (hostBuffer?.[0]) hostBuffer[0] = value;
    },
  });
}

function expectPyodide(pyodide: PyodideLike): void {
  const version = (Object(pyodide) as Partial<PyodideLike>).version;
  if (version === PYODIDE_VERSION) return;
  const found = typeof version === 'string' ? `not ${version}` : 'the result of loadPyodide()';
  throw new TypeError(`installGuard needs Pyodide ${PYODIDE_VERSION}, ${found}: its runtime is built for that release`);
}

/** `assetsUrl` is a URL in the asset directory, which defaults to the directory of this module. */
export async function install(
  pyodide: PyodideLike,
  policy: Policy,
  learn: boolean,
  assetsUrl?: URL,
): Promise<InstalledGuard> {
  expectPyodide(pyodide);
  const url = assetsUrl ? new URL('runtime.wasm', assetsUrl) : new URL('./runtime.wasm', import.meta.url);
  const runtime = await WebAssembly.compile(
    await loadAsset({ name: 'runtime.wasm', url, ...FINGERPRINTS['runtime.wasm'] }),
  );
  if (!linkedInstances.has(pyodide)) linkRuntime(pyodide as unknown as PyodideInternals, runtime);
  linkedInstances.add(pyodide);
  const profiles = Object.fromEntries(
    ['', ...policy.profiles].map((profile) => [profile, policy.resolve({ profile }).rules]),
  );
  // A JSON string is a valid Python literal. The expression defines no name in the host's globals.
  const settings = `*__import__('json').loads(${JSON.stringify(JSON.stringify([profiles, learn]))})`;
  pyodide.runPython(`__import__('pyfence')._guard.guarded_eval.install(${settings})`);
  const observations: Observation[] = [];
  return {
    learned() {
      const rows = pyodide.runPython("__import__('json').dumps(__import__('_pyfence').take_observations())");
      observations.push(...(JSON.parse(rows as string) as Observation[]));
      return policy.withLearned(observations);
    },
  };
}
