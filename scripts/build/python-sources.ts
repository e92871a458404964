// Reads the Python that the JavaScript bundles contain as text.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_DIRECTORY = 'wasm/runtime/python/pyfence';
/** The public modules, and the packages that they import. */
const GUARD_PATTERNS = ['__init__.py', 'check.py', '_guard/**/*.py', '_checks/**/*.py'];

const MODULE_DOCSTRING = /^""".*?"""\n/s;
const FUTURE_IMPORT = 'from __future__ import annotations\n';
const SIBLING_IMPORT = /^from pyfence\._checks\.(\w+) import (?:\([^)]*\)|.*)\n/gm;
const TOP_LEVEL_NAME = /(?<=^def |^class )\w+|^\w+(?=(?::.*)? = )/gm;

const readSource = (path: string): string => readFileSync(join(PACKAGE_DIRECTORY, path), 'utf8');

/** Returns the files that installGuard writes, by path within the package. */
export function readGuardSources(): Record<string, string> {
  const paths = globSync(GUARD_PATTERNS, { cwd: PACKAGE_DIRECTORY }).sort();
  return Object.fromEntries(paths.map((path) => [path, readSource(path)]));
}

/** Returns the source of `moduleName` and of each sibling that it imports, by name, dependencies first. */
function readChecksModules(moduleName: string, sources = new Map<string, string>()): Map<string, string> {
  if (sources.has(moduleName)) return sources;
  const source = readSource(`_checks/${moduleName}.py`);
  for (const [, dependency = ''] of source.matchAll(SIBLING_IMPORT)) readChecksModules(dependency, sources);
  return sources.set(moduleName, source);
}

function expectDistinctNames(sources: Map<string, string>): void {
  const moduleByName = new Map<string, string>();
  for (const [moduleName, source] of sources) {
    for (const [name] of source.matchAll(TOP_LEVEL_NAME)) {
      const otherModule = moduleByName.get(name) ?? moduleName;
      if (otherModule !== moduleName) throw new Error(`_checks: both ${otherModule} and ${moduleName} define ${name}`);
      moduleByName.set(name, moduleName);
    }
  }
}

/** Joins pyfence/_checks into one module that imports only the standard library. */
export function readSnippetRunner(): string {
  const sources = readChecksModules('report');
  expectDistinctNames(sources);
  const bodies = [...sources.values()].map((source) =>
    source.replace(MODULE_DOCSTRING, '').replace(FUTURE_IMPORT, '').replace(SIBLING_IMPORT, ''),
  );
  return FUTURE_IMPORT + bodies.join('');
}
