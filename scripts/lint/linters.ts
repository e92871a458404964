// The formatters and static checks. Each function exits on a finding.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import {
  buildPreset,
  EMSCRIPTEN_VERSION,
  getToolPath,
  installPackages,
  installTools,
  root,
  runCommand,
} from '../support/toolchain.ts';

function listFiles(...patterns: string[]): string[] {
  const args = ['ls-files', '--cached', '--others', '--exclude-standard', ...patterns];
  return execFileSync('git', args, { cwd: root, encoding: 'utf8' }).trim().split('\n');
}

const runPackageBinary = (name: string, ...args: string[]): void =>
  runCommand(join(root, 'node_modules/.bin', name), args);

export function runFormatters({ shouldWrite }: { shouldWrite: boolean }): void {
  installPackages();
  installTools('lint');
  const clangFormatOptions = shouldWrite ? ['-i'] : ['--dry-run', '--Werror'];
  runCommand(getToolPath('lint', 'clang-format'), [...clangFormatOptions, ...listFiles('*.cpp', '*.h')]);
  runCommand(getToolPath('lint', 'ruff'), ['format', '--quiet', ...(shouldWrite ? [] : ['--check'])]);
  const prettierFiles = listFiles('*.ts', '*.mts', '*.mjs', '*.css', '*.html', '*.md');
  runPackageBinary('prettier', shouldWrite ? '--write' : '--check', '--log-level=warn', ...prettierFiles);
}

/** Checks the files of `preset` whose path matches the regular expression `pathPattern`. */
export function runClangTidy(preset: 'wasm' | 'fuzz', pathPattern: string): void {
  installTools('build');
  // For the generated headers.
  buildPreset(preset, ['policy']);
  const sysroot = join(root, `.toolchain/build/lib/emscripten-${EMSCRIPTEN_VERSION}/cache/sysroot`);
  const wasmFlags = ['--target=wasm32-unknown-emscripten', `--sysroot=${sysroot}`, `-isystem${sysroot}/include/compat`];
  const resourceDirectory = execFileSync(getToolPath('build', 'clang++'), ['-print-resource-dir']).toString().trim();
  const flags = [`-resource-dir=${resourceDirectory}`, ...(preset === 'wasm' ? wasmFlags : [])];
  runCommand(getToolPath('build', 'python'), [
    getToolPath('lint', 'run-clang-tidy'),
    ...['-quiet', '-hide-progress', '-clang-tidy-binary', getToolPath('lint', 'clang-tidy'), '-p', `build/${preset}`],
    ...flags.map((flag) => `-extra-arg=${flag}`),
    pathPattern,
  ]);
}

export function runLinters(): void {
  runFormatters({ shouldWrite: false });
  runCommand(process.execPath, ['scripts/lint/check-layers.ts']);
  runCommand(getToolPath('lint', 'ruff'), ['check', '--quiet']);
  runCommand(getToolPath('lint', 'mypy'), ['--no-error-summary']);
  runPackageBinary('tsc');
  for (const environment of ['portable', 'worker', 'browser'])
    runPackageBinary('tsc', '-p', `tsconfig.${environment}.json`);
  runPackageBinary('eslint', '--max-warnings=0');
  runClangTidy('wasm', '.');
  runClangTidy('fuzz', '/tests/');
}
