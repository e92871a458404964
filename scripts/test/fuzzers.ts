// Runs the libFuzzer targets of tests/fuzz under AddressSanitizer and UBSan.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildPreset, fail, root, runCommand } from '../support/toolchain.ts';

const SHORT_PASS_RUN_COUNT = 3000;
const FUZZER_OPTIONS = [
  '-max_len=2048',
  '-timeout=10',
  '-verbosity=0',
  '-print_funcs=0',
  '-print_final_stats=1',
  '-artifact_prefix=build/',
];

const readText = (path: string): string => readFileSync(join(root, path), 'utf8');

const TEST_CELL = {
  cell_type: 'code',
  source: ['#| test: One\n', '#| hidden\n', 'assert f()'],
  metadata: { abhyasa: { say: 'a' } },
};

const SEEDS: Record<string, (string | Uint8Array)[]> = {
  syntax: [
    ...readText('e2e/corpus/programs.py').split('# %%'),
    ...readText('tests/guard/cases/check.cases').split('\n\n'),
  ],
  rules: [...readText('js/guard/presets.ts').split('`'), ...readText('tests/guard/cases/rules.cases').split('\n\n')],
  documents: [
    JSON.stringify({ nbformat: 4, cells: [TEST_CELL, { cell_type: 'code', source: '#| setup\nx = 1' }] }),
    JSON.stringify({ task: 't', fname: ['f'], stub: '', tests: ['assert f()', { test: 'assert f(1)', hidden: true }] }),
  ],
  values: [Uint8Array.of(15, 11, 3, 0, 0, 0, 16, 0, 0, 0, 0, 14, 1, 0, 0, 0, 7, 1, 0, 0, 0, 97, 2, 12, 1, 0, 0, 0, 0)],
};

/** Without `seconds`, each target gets a short seeded pass. Without `targets`, all of them run. */
export function runFuzzers({ seconds, targets = [] }: { seconds?: number; targets?: string[] } = {}): void {
  const knownTargets = Object.keys(SEEDS);
  const unknownTarget = targets.find((target) => !knownTargets.includes(target));
  if (unknownTarget) fail(`Unknown fuzz target '${unknownTarget}'; expected one of ${knownTargets.join(', ')}.`);
  const selectedTargets = targets.length > 0 ? targets : knownTargets;
  // Optimization takes longer to compile than it saves in a short pass.
  const preset = seconds ? 'fuzz-optimized' : 'fuzz';
  buildPreset(
    preset,
    selectedTargets.map((target) => `fuzz_${target}`),
  );
  for (const target of selectedTargets) {
    const corpusDirectory = join(root, 'build/corpus', seconds ? target : 'short');
    if (!seconds) rmSync(corpusDirectory, { recursive: true, force: true });
    mkdirSync(corpusDirectory, { recursive: true });
    SEEDS[target]?.forEach((seed, index) => writeFileSync(join(corpusDirectory, `seed-${index}`), seed));
    const durationOptions = seconds ? [`-max_total_time=${seconds}`] : [`-runs=${SHORT_PASS_RUN_COUNT}`, '-seed=1'];
    runCommand(`build/${preset}/fuzz_${target}`, [...durationOptions, ...FUZZER_OPTIONS, corpusDirectory], {
      PYTHONHOME: join(root, '.toolchain/science'),
      PYTHONMALLOC: 'malloc',
      // Python is never finalized.
      ASAN_OPTIONS: `detect_leaks=${target === 'values' ? 0 : 1}`,
    });
  }
}
