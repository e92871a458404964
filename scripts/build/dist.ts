// The steps that write dist/, in order. Each skips its work if its inputs are unchanged.
import { copyFileSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { getToolPath, installPackages, installTools, root, runCommand, runIfChanged } from '../support/toolchain.ts';
import { compileRuntimePython, writeStdlibBytecode } from './bytecode.ts';
import { checkRuntimeImports } from './check-imports.ts';
import { listCjkTables, writeCjkTables } from './cjk-tables.ts';
import { compileCpp } from './compile.ts';
import { writeXzAsset } from './compress.ts';
import { PYODIDE_WASM_PATH, SNAPSHOT_PATH, SNAPSHOT_START_PATH, STDLIB_BYTECODE_PATH } from './paths.ts';
import { readStaticData, stripData } from './strip-data.ts';
import { TIME_ZONE_SOURCE } from './time-zones.ts';

const COPIED_FILES = {
  'guard.wasm': 'build/wasm/guard.wasm',
  // Not named .so, which the usual Python .gitignore excludes.
  'runtime.wasm': 'build/wasm/runtime.so',
  'python_stdlib.zip': 'node_modules/pyodide/python_stdlib.zip',
};

// The variables of the C library, which is linked last. A worker calls it before it restores the snapshot.
const STARTUP_DATA_BYTES = 32_768;

function writeSnapshot(scriptPath: string): void {
  const stampPath = 'build/snapshot.stamp';
  const inputs = [
    'dist/runtime.wasm',
    scriptPath,
    'package-lock.json',
    TIME_ZONE_SOURCE,
    `${STDLIB_BYTECODE_PATH}.stamp`,
    ...globSync('wasm/runtime/python/**/*.py').sort(),
  ];
  if (!existsSync(SNAPSHOT_PATH)) rmSync(stampPath, { force: true });
  // The toolchain's Node has WasmGC, as browsers do. Without it Pyodide lays out its function table differently.
  runIfChanged(stampPath, inputs.map((path) => path + readFileSync(path, 'latin1')).join(), () => {
    compileRuntimePython();
    runCommand(getToolPath('build', 'node'), [scriptPath]);
  });
  writeXzAsset('snapshot.bin', readFileSync(SNAPSHOT_PATH), 4);
}

/** Without the variables that the snapshot overwrites, and with the CJK tables in an asset of their own. */
function writePyodide(): void {
  const wasm = readFileSync(PYODIDE_WASM_PATH);
  const snapshotStart = Number(readFileSync(SNAPSHOT_START_PATH, 'utf8'));
  const staticData = readStaticData(wasm);
  const cjkTables = listCjkTables(staticData);
  const startupDataStart = staticData.length - STARTUP_DATA_BYTES;
  writeCjkTables(staticData, cjkTables);
  writeXzAsset('pyodide.bin', stripData(wasm, [...cjkTables, [snapshotStart, startupDataStart]]), 1);
}

/** `isPackage` removes the files of earlier builds and adds the type declarations. */
export async function buildDist({ isPackage = false } = {}): Promise<void> {
  process.chdir(root);
  installPackages();
  installTools('build');
  // Imported late, because it needs the installed packages.
  const { bundleModules, bundleSnapshotScript, bundleWorker, writeTrimmedGlue } = await import('./bundle.ts');

  compileCpp();
  if (isPackage) rmSync('dist', { recursive: true, force: true });
  for (const directory of ['dist', 'build/js']) mkdirSync(directory, { recursive: true });
  for (const [name, source] of Object.entries(COPIED_FILES)) copyFileSync(source, join('dist', name));
  // Gzipped, so that no line-ending conversion changes its hash.
  writeFileSync('dist/pyodide-lock.bin', gzipSync(readFileSync('node_modules/pyodide/pyodide-lock.json')));
  // For workers. installGuard loads runtime.wasm, so that it needs no decompressor.
  writeXzAsset('runtime.bin', readFileSync('dist/runtime.wasm'), 1);
  checkRuntimeImports();
  writeTrimmedGlue();
  await bundleWorker();
  writeStdlibBytecode();
  writeSnapshot(await bundleSnapshotScript());
  writePyodide();
  await bundleModules();
  if (isPackage) runCommand('node_modules/.bin/tsc', ['-p', 'tsconfig.types.json']);
}
