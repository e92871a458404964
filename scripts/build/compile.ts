// Compiles the C++ to build/wasm, or copies the result from PYFENCE_CACHE if the same sources were compiled before.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, globSync, mkdtempSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { buildPreset, cacheDirectory } from '../support/toolchain.ts';

const OUTPUT_DIRECTORY = 'build/wasm';
const PRODUCTS = ['guard.mjs', 'guard.wasm', 'runtime.so'];
const INPUT_PATTERNS = [
  '{CMakeLists.txt,CMakePresets.json,package-lock.json}',
  'wasm/**/*.{h,cpp,def,inc,txt}',
  'scripts/{generate,support}/*.{ts,py}',
];

function hashInputs(): string {
  const hash = createHash('sha256');
  for (const path of globSync(INPUT_PATTERNS).sort()) hash.update(`\0${path}\0`).update(readFileSync(path));
  return hash.digest('hex');
}

function copyProducts(sourceDirectory: string, targetDirectory: string): void {
  for (const name of PRODUCTS) cpSync(join(sourceDirectory, name), join(targetDirectory, name));
}

const getCacheEntry = (directory: string): string => join(directory, `compiled-${hashInputs()}`);

/** Copies the present build into the cache `directory`, unless it is there already. */
export function storeProducts(directory: string): void {
  const cacheEntry = getCacheEntry(directory);
  if (existsSync(cacheEntry)) return;
  // The rename is atomic, so a concurrent build never reads a partial entry.
  const temporaryDirectory = mkdtempSync(`${cacheEntry}-`);
  copyProducts(OUTPUT_DIRECTORY, temporaryDirectory);
  renameSync(temporaryDirectory, cacheEntry);
}

export function compileCpp(): void {
  if (!cacheDirectory) return buildPreset('wasm');
  const cacheEntry = getCacheEntry(cacheDirectory);
  // Ninja would not detect that its outputs had been replaced.
  if (existsSync(cacheEntry) && !existsSync(join(OUTPUT_DIRECTORY, 'build.ninja'))) {
    return copyProducts(cacheEntry, OUTPUT_DIRECTORY);
  }
  buildPreset('wasm');
  storeProducts(cacheDirectory);
}
