// The constants that scripts/build/bundle.ts fills in.
interface Fingerprint {
  bytes: number;
  sha256: string;
  /** Set if the file is compressed. */
  unpacked?: { format: 'gzip' | 'xz'; bytes: number; sha256: string };
}
type PythonFile =
  | 'cjk-tables.bin'
  | 'stdlib-bytecode.bin'
  | 'pyodide-lock.bin'
  | 'pyodide.bin'
  | 'python_stdlib.zip'
  | 'runtime.bin'
  | 'runtime.wasm'
  | 'snapshot.bin'
  | 'worker.bin';

declare const GUARD_FINGERPRINT: Fingerprint;
declare const FINGERPRINTS: Record<PythonFile, Fingerprint>;
/** js/frame/main.ts, bundled, and the CSP directives that let it run. */
declare const FRAME_SCRIPT: string;
declare const FRAME_DIRECTIVES: string;
/** The zones in the snapshot's database, separated by spaces. */
declare const TIME_ZONE_NAMES: string;
/** The Python files that installGuard writes, by path within the package. */
declare const GUARD_PYTHON_SOURCES: Record<string, string>;
/** pyfence/_checks as one standalone module. */
declare const SNIPPET_RUNNER_SOURCE: string;
