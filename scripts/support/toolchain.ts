// Installs the pinned tools on first use and runs commands with them. Imports nothing from npm, because it installs
// the npm packages.
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';

export const root = join(import.meta.dirname, '../../');
/** A directory for the tools and the compiled C++, which checkouts and installs from git can share. */
export const cacheDirectory = process.env.PYFENCE_CACHE && resolve(process.env.PYFENCE_CACHE);

/** The latest on conda-forge. CMakePresets.json names it too. */
export const EMSCRIPTEN_VERSION = '4.0.9';

// Separate environments, because conda-forge's mypy needs another Python than the one whose headers we build with.
const ENVIRONMENTS = {
  build: [
    `emscripten=${EMSCRIPTEN_VERSION}`,
    // The version of Pyodide's Python.
    'python=3.14',
    'nodejs=26',
    'cmake=4.4.4',
    'ninja=1.13.2',
    'catch2=3.16.0',
    'nlohmann_json=3.12.0',
  ],
  lint: ['clang-tools=22.1.0', 'ruff=0.16.9', 'mypy=2.3.0'],
  // For the native runtime's tests, and for wheels to test with.
  science: ['python=3.14', 'pandas=3', 'matplotlib-base=3', 'sympy=1.14.0'],
  mkdocs: ['mkdocs=1.6.1'],
};

type Environment = keyof typeof ENVIRONMENTS;

export function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

export function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, program))
    .find(existsSync);
}

export const getToolPath = (environment: Environment, program: string): string =>
  join(root, '.toolchain', environment, 'bin', program);

/** Runs a command in the project's root, and exits if it fails. */
export function runCommand(command: string, args: string[], env: NodeJS.ProcessEnv = {}): void {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: 'inherit', env: { ...process.env, ...env } });
  if (status !== 0) fail(`Failed: ${command} ${args.join(' ').slice(0, 200)}${error ? ` (${error.message})` : ''}`);
}

/** Runs `step` unless the file at `stampPath` records that it ran for the same `inputs`. */
export function runIfChanged(stampPath: string, inputs: string, step: () => void): void {
  const digest = hash('sha256', inputs);
  if (existsSync(stampPath) && readFileSync(stampPath, 'utf8') === digest) return;
  step();
  mkdirSync(dirname(stampPath), { recursive: true });
  writeFileSync(stampPath, digest);
}

export function installPackages(): void {
  const lockfile = readFileSync(join(root, 'package-lock.json'), 'utf8');
  runIfChanged(join(root, 'node_modules', '.lockfile.stamp'), lockfile, () => {
    // npm runs the prepare script after it has installed the packages itself.
    if (!['install', 'ci'].includes(process.env.npm_command ?? '')) runCommand('npm', ['ci', '--ignore-scripts']);
  });
}

export function installTools(environment: Environment): void {
  const toolchainDirectory = join(root, '.toolchain');
  if (cacheDirectory && !existsSync(toolchainDirectory)) {
    mkdirSync(cacheDirectory, { recursive: true });
    symlinkSync(cacheDirectory, toolchainDirectory);
  }
  mkdirSync(toolchainDirectory, { recursive: true });
  // An environment records its absolute path, and a symbolic link to it may not exist at the next build.
  const prefix = join(realpathSync(toolchainDirectory), environment);
  const packages = ENVIRONMENTS[environment];
  runIfChanged(join(prefix, '.installed'), packages.join(), () => {
    if (!findOnPath('micromamba')) fail('Install micromamba (https://mamba.readthedocs.io) and put it on PATH.');
    rmSync(prefix, { recursive: true, force: true });
    runCommand('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', '--override-channels', ...packages]);
  });
}

/** The environment for running emcc outside CMake. The wasm preset sets the same variables. */
export function getCompilerEnvironment(): NodeJS.ProcessEnv {
  return {
    PATH: `${getToolPath('build', '')}${delimiter}${process.env.PATH}`,
    // conda-forge's own binaryen is too old for this Emscripten at -O2.
    EM_BINARYEN_ROOT: join(root, 'node_modules', 'binaryen'),
    EM_NODE_JS: getToolPath('build', 'node'),
  };
}

/** Configures and builds a preset of CMakePresets.json in `build/<preset>`. */
export function buildPreset(preset: 'wasm' | 'native' | 'fuzz' | 'fuzz-optimized', targets: string[] = []): void {
  installPackages();
  installTools('build');
  if (preset !== 'wasm') installTools('science');
  const cmake = getToolPath('build', 'cmake');
  const presets = readFileSync(join(root, 'CMakePresets.json'), 'utf8');
  runIfChanged(join(root, 'build', preset, 'presets.stamp'), presets, () =>
    runCommand(cmake, ['--preset', preset, '--fresh', '--log-level=WARNING']),
  );
  const targetOptions = targets.flatMap((target) => ['--target', target]);
  runCommand(cmake, ['--build', '--preset', preset, ...targetOptions, '--', '--quiet', '-k', '0']);
}
