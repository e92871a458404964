// Bundles the TypeScript: the worker, the frame's script, the entry points and the command line.
import type { BuildOptions, Plugin } from 'esbuild';
import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { DEFERRED_FILE_NAMES } from '../../js/protocol/deferred-files.ts';
import { runIfChanged } from '../support/toolchain.ts';
import { bundleIfChanged } from './bundle-cache.ts';
import { computeFingerprint, writeXzAsset } from './compress.ts';
import { PYODIDE_WASM_PATH } from './paths.ts';
import { readGuardSources, readSnippetRunner } from './python-sources.ts';
import { listTimeZones } from './time-zones.ts';
import { trimGlue } from './trim-glue.mjs';

const PYTHON_ASSETS = [
  'snapshot.bin',
  'pyodide.bin',
  'runtime.bin',
  'runtime.wasm',
  ...DEFERRED_FILE_NAMES,
  'worker.bin',
  'pyodide-lock.bin',
];
const GLUE_PATH = 'build/js/pyodide.mjs';

const COMMON_OPTIONS: BuildOptions = {
  bundle: true,
  target: 'es2022',
  minify: true,
  logLevel: 'warning',
};

const PYODIDE_OPTIONS: BuildOptions = {
  ...COMMON_OPTIONS,
  alias: { 'pyodide/pyodide.asm.mjs': `./${GLUE_PATH}` },
  external: ['node:*', 'ws'],
  logOverride: { 'direct-eval': 'silent' },
};

export function writeTrimmedGlue(): void {
  const glue = readFileSync('node_modules/pyodide/pyodide.asm.mjs', 'utf8');
  runIfChanged(`${GLUE_PATH}.stamp`, glue + readFileSync('scripts/build/trim-glue.mjs', 'utf8'), () =>
    writeFileSync(GLUE_PATH, trimGlue(glue, new WebAssembly.Module(readFileSync(PYODIDE_WASM_PATH)))),
  );
}

/** Returns the path of the bundle. */
export async function bundleSnapshotScript(): Promise<string> {
  const outfile = 'build/js/snapshot.mjs';
  const entryPoints = ['scripts/build/snapshot.ts'];
  await bundleIfChanged({ ...PYODIDE_OPTIONS, entryPoints, outfile, format: 'esm', minify: false });
  return outfile;
}

export async function bundleWorker(): Promise<void> {
  const outfile = 'build/js/worker.js';
  await bundleIfChanged({
    ...PYODIDE_OPTIONS,
    entryPoints: ['js/worker/main.ts'],
    outfile,
    // A classic script: Chromium starts no module worker from a blob in a sandboxed frame.
    format: 'iife',
    define: { 'import.meta.url': '"file:///"' },
  });
  writeXzAsset('worker.bin', readFileSync(outfile), 1);
}

/**
 * esbuild takes minified names from the source's most frequent letters, so renaming a type could change the frame's hash.
 * This adds a type whose letters outweigh all others, in the order that the published hash has.
 */
const pinMinifiedNames: Plugin = {
  name: 'pin-minified-names',
  setup(bundler) {
    const letters = [...'ertsoniacpymlfudgvbwkA'];
    const weights = letters.map((letter, index) => letter.repeat(2000 * (letters.length - index))).join('');
    bundler.onLoad({ filter: /main\.ts$/ }, ({ path }) => ({
      contents: `${readFileSync(path, 'utf8')}type Weights = '${weights}';`,
      loader: 'ts',
    }));
  },
};

/** Writes dist/csp.json, and returns the constants FRAME_SCRIPT and FRAME_DIRECTIVES. */
async function bundleFrame(): Promise<Record<string, string>> {
  const outfile = 'build/js/frame.js';
  await bundleIfChanged({ ...COMMON_OPTIONS, entryPoints: ['js/frame/main.ts'], outfile, plugins: [pinMinifiedNames] });
  const script = readFileSync(outfile, 'utf8');
  const scriptHash = `'sha256-${hash('sha256', script, 'base64')}'`;
  const directives = { 'script-src': [scriptHash, "'wasm-unsafe-eval'"], 'worker-src': ['blob:'] };
  writeFileSync('dist/csp.json', `${JSON.stringify(directives, null, 2)}\n`);
  const policy = Object.entries(directives).map((directive) => directive.flat().join(' '));
  return { FRAME_SCRIPT: script, FRAME_DIRECTIVES: policy.join('; ') };
}

/** Imports the entry point `entryName` at run time, instead of bundling a second copy of it. */
const markEntryExternal = (entryName: string): Plugin => ({
  name: `external-${entryName}`,
  setup: (bundler) =>
    bundler.onResolve({ filter: new RegExp(`^[./]+/${entryName}\\.ts$`) }, ({ importer }) =>
      importer.includes('node_modules') ? undefined : { path: `./${entryName}.js`, external: true },
    ),
});

/**
 * Removes Emscripten's own loader from the guard's glue: load-guard.ts always passes `instantiateWasm`. The minifier of
 * webpack 5.114.6 turns that loader into a syntax error, by moving an `await` into a function that is not async.
 */
const removeGlueLoader: Plugin = {
  name: 'remove-glue-loader',
  setup(bundler) {
    bundler.onLoad({ filter: /build[\\/]wasm[\\/]guard\.mjs$/ }, ({ path }) => {
      const [glue, condition] = [readFileSync(path, 'utf8'), 'if(Module["instantiateWasm"])'];
      if (!glue.includes(condition)) throw new Error(`${path} does not contain ${condition}`);
      return { contents: glue.replace(condition, 'if(true)') };
    });
  },
};

/** Must run after every asset is written, because the modules contain the size and hash of each. */
export async function bundleModules(): Promise<void> {
  const constants = {
    ...(await bundleFrame()),
    TIME_ZONE_NAMES: listTimeZones().join(' '),
    GUARD_PYTHON_SOURCES: readGuardSources(),
    SNIPPET_RUNNER_SOURCE: readSnippetRunner(),
    GUARD_FINGERPRINT: computeFingerprint('guard.wasm'),
    FINGERPRINTS: Object.fromEntries(PYTHON_ASSETS.map((name) => [name, computeFingerprint(name)])),
  };
  const define = Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]));
  const bundleForBrowser = (entryPoints: string[], externalEntries: string[], options?: BuildOptions): Promise<void> =>
    bundleIfChanged({
      ...COMMON_OPTIONS,
      format: 'esm',
      define,
      entryPoints,
      outdir: 'dist',
      plugins: externalEntries.map(markEntryExternal),
      ...options,
    });
  await bundleForBrowser(['js/guard.ts', 'js/guard/install.ts'], [], {
    entryNames: '[name]',
    plugins: [markEntryExternal('install'), removeGlueLoader],
  });
  // xz-decompress has an AMD branch, whose Node-only dependency webpack would try to resolve.
  await bundleForBrowser(['js/index.ts'], ['guard'], { define: { ...define, define: 'undefined' } });
  await bundleForBrowser(['js/element.ts'], ['index', 'guard'], { loader: { '.css': 'text' } });
  // Two copies of CodeMirror cannot work together, so this one uses the host application's.
  await bundleForBrowser(['js/codemirror.ts'], ['guard'], { external: ['@codemirror/*'] });
  await bundleForBrowser(['e2e/support/internals.ts'], [], { outdir: 'build/js', minify: false });
  await bundleIfChanged({
    ...COMMON_OPTIONS,
    format: 'esm',
    platform: 'node',
    minify: false,
    entryPoints: ['js/cli/main.ts'],
    outfile: 'dist/cli.js',
    plugins: [markEntryExternal('guard')],
  });
}
