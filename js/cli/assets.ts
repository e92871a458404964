import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { InputError, describeSystemError } from './input.ts';
import { collectPackageFiles, splitPackageList } from './packages.ts';
import { EXIT_CODE } from './results.ts';

const OPTIONS = { packages: { type: 'string', multiple: true }, 'packages-url': { type: 'string' } } as const;
const DIST = new URL('./', import.meta.url);
const NODE_ONLY_FILES = ['cli.js', 'types'];
// Not `wheels`, which the usual Python .gitignore excludes.
const PACKAGE_DIRECTORY = 'packages';

/** Returns the content by file name. */
function collectAssetFiles(): Map<string, Uint8Array> {
  const sources = [
    ...readdirSync(DIST)
      .filter((name) => !NODE_ONLY_FILES.includes(name))
      .map((name) => [name, name] as const),
    // Renamed to .txt, so that a static site generator does not render them as pages.
    ['LICENSE.txt', '../LICENSE'],
    ['NOTICES.txt', '../NOTICES.md'],
  ] as const;
  return new Map(sources.map(([name, source]) => [name, readFileSync(new URL(source, DIST))]));
}

function assertNoForeignFiles(directory: string, names: string[]): void {
  const existingNames = names.filter((name) => existsSync(join(directory, name)));
  const isPreviousCopy = existingNames.includes('guard.wasm');
  if (existingNames.length === 0 || isPreviousCopy) return;
  throw new InputError(
    `${directory} already has its own ${existingNames.join(', ')}; name a directory that is only for pyfence`,
  );
}

function writeFiles(directory: string, files: Map<string, Uint8Array>): void {
  try {
    mkdirSync(directory, { recursive: true });
    for (const [name, content] of files) writeFileSync(join(directory, name), content);
  } catch (error) {
    throw new InputError(`cannot write to ${directory}: ${describeSystemError(error)}`);
  }
  console.log(`Copied ${files.size} files to ${directory}`);
}

export async function runAssetsCommand(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const [directory, ...extraArguments] = positionals;
  if (!directory || extraArguments.length > 0)
    throw new InputError('name one directory, as in: pyfence assets public/pyfence');
  const packages = values.packages?.flatMap(splitPackageList);
  if (packages?.length === 0) throw new InputError('--packages needs at least one package');
  if (!packages && values['packages-url'] !== undefined) throw new InputError('--packages-url needs --packages');

  const assetFiles = collectAssetFiles();
  assertNoForeignFiles(directory, [...assetFiles.keys(), ...(packages ? [PACKAGE_DIRECTORY] : [])]);
  // Before anything is written, so that a failed download leaves the directory unchanged.
  const packageFiles = packages && (await collectPackageFiles(packages, values['packages-url']));
  writeFiles(directory, assetFiles);
  if (packageFiles) {
    writeFiles(join(directory, PACKAGE_DIRECTORY), packageFiles);
    console.log(`Set packagesUrl to the URL of ${join(directory, PACKAGE_DIRECTORY)}`);
  }
  return EXIT_CODE.ok;
}
