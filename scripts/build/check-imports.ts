import { readFileSync } from 'node:fs';
import { fail } from '../support/toolchain.ts';
import { PYODIDE_WASM_PATH } from './paths.ts';

/** A side module links with undefined symbols, and would otherwise fail only when it first calls one. */
export function checkRuntimeImports(): void {
  const pyodide = new WebAssembly.Module(readFileSync(PYODIDE_WASM_PATH));
  const runtime = new WebAssembly.Module(readFileSync('dist/runtime.wasm'));
  const symbols = [
    ...WebAssembly.Module.exports(pyodide),
    ...WebAssembly.Module.imports(pyodide),
    ...WebAssembly.Module.exports(runtime),
  ];
  const definedNames = new Set(['__memory_base', '__table_base', ...symbols.map(({ name }) => name)]);
  const undefinedNames = WebAssembly.Module.imports(runtime)
    .map(({ name }) => name)
    .filter((name) => !definedNames.has(name) && !name.startsWith('pyfence_'));
  if (undefinedNames.length > 0) {
    fail(`runtime.wasm imports symbols that Pyodide does not define: ${undefinedNames.join(', ')}`);
  }
}
