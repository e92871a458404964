// Runs esbuild only if its options, an input file or an output file changed since the last run.
import { build, type BuildOptions, version } from 'esbuild';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';

interface Stamp {
  files: string[];
  digest: string;
}

const STAMP_DIRECTORY = 'build/bundle-stamps';

function computeDigest(options: BuildOptions, files: string[]): string {
  const changeTimes = files.map((file) => statSync(file, { throwIfNoEntry: false })?.ctimeMs);
  const optionsText = JSON.stringify(options, (_key, value: unknown) =>
    typeof value === 'function' ? String(value) : value,
  );
  return hash('sha256', JSON.stringify([version, optionsText, changeTimes]));
}

export async function bundleIfChanged(options: BuildOptions): Promise<void> {
  const stampPath = `${STAMP_DIRECTORY}/${hash('sha256', JSON.stringify(options.entryPoints))}.json`;
  if (existsSync(stampPath)) {
    const { files, digest } = JSON.parse(readFileSync(stampPath, 'utf8')) as Stamp;
    if (digest === computeDigest(options, files)) return;
  }
  const { metafile } = await build({ ...options, metafile: true });
  const files = ['tsconfig.json', ...Object.keys(metafile.inputs), ...Object.keys(metafile.outputs)];
  mkdirSync(STAMP_DIRECTORY, { recursive: true });
  writeFileSync(stampPath, JSON.stringify({ files, digest: computeDigest(options, files) } satisfies Stamp));
}
