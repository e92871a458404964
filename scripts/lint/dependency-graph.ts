// Reads the includes and imports of js/ and wasm/. A unit is a .h/.cpp pair, a TypeScript module or a Python module.
import { execFileSync } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import ts from 'typescript';
import { installTools, getToolPath } from '../support/toolchain.ts';

/** The units that each unit depends on. A unit is identified by its path without the extension. */
export type DependencyGraph = Map<string, Set<string>>;

/** For each file, its dependencies, each as the candidate units in the order of lookup. */
type References = Map<string, string[][]>;

interface PythonImport {
  level: number;
  module: string;
  name: string;
}

const CPP_INCLUDE_DIRECTORY = 'wasm';
const PYTHON_PATH = 'wasm/runtime/python';

const getUnit = (path: string): string => path.replace(/(\.d)?\.(h|cpp|def|m?[jt]s|py)$/, '');

function readIncludes(root: string): References {
  const files = globSync('wasm/**/*.{h,cpp,def}', { cwd: root });
  return new Map(
    files.map((file) => {
      const includes = readFileSync(join(root, file), 'utf8').matchAll(/^\s*#\s*include\s*(["<])(.+?)[">]/gm);
      const candidates = Array.from(includes, ([, delimiter, path = '']) => {
        const directories = [...(delimiter === '"' ? [posix.dirname(file)] : []), CPP_INCLUDE_DIRECTORY];
        return directories.map((directory) => getUnit(posix.join(directory, path)));
      });
      return [file, candidates];
    }),
  );
}

function readTypeScriptImports(root: string): References {
  const files = globSync('js/**/*.{ts,mts,mjs}', { cwd: root });
  return new Map(
    files.map((file) => {
      const { importedFiles } = ts.preProcessFile(readFileSync(join(root, file), 'utf8'));
      const paths = importedFiles.map(({ fileName }) => fileName).filter((path) => path.startsWith('.'));
      return [file, paths.map((path) => [getUnit(posix.join(posix.dirname(file), path))])];
    }),
  );
}

function readPythonImports(root: string): References {
  installTools('build');
  const files = globSync(`${PYTHON_PATH}/**/*.py`, { cwd: root });
  const args = [join(import.meta.dirname, 'list_imports.py'), ...files];
  const output = execFileSync(getToolPath('build', 'python'), args, { cwd: root, encoding: 'utf8' });
  return new Map(
    Object.entries(JSON.parse(output) as Record<string, PythonImport[]>).map(([file, imports]) => [
      file,
      imports.map(({ level, module, name }) => {
        const base = level === 0 ? PYTHON_PATH : posix.join(file, '../'.repeat(level));
        const modulePath = posix.join(base, ...module.split('.'), '.');
        // `name` is a submodule if one exists, and otherwise an attribute of `module`.
        return [posix.join(modulePath, name), modulePath].flatMap((path) => [`${path}/__init__`, path]);
      }),
    ]),
  );
}

/** Omits dependencies on anything that is not a unit of the same language, such as a library. */
export function readDependencyGraph(root: string): DependencyGraph {
  const graph: DependencyGraph = new Map();
  for (const references of [readIncludes(root), readTypeScriptImports(root), readPythonImports(root)]) {
    const units = new Set(references.keys().map(getUnit));
    for (const [file, dependencies] of references) {
      const unit = getUnit(file);
      const targets = dependencies.flatMap((candidates) => candidates.find((candidate) => units.has(candidate)) ?? []);
      graph.set(unit, new Set([...(graph.get(unit) ?? []), ...targets.filter((target) => target !== unit)]));
    }
  }
  return graph;
}
