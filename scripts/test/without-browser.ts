// The checks that need no browser: Catch2, the fuzzers, the Node tests and the linters.
import { setPriority } from 'node:os';
import { runLinters } from '../lint/linters.ts';
import { buildPreset, runCommand } from '../support/toolchain.ts';
import { runFuzzers } from './fuzzers.ts';
import { runNodeTests } from './runners.ts';

// The browser tests run at the same time, and are the longer of the two.
setPriority(19);
buildPreset('native');
runCommand('build/native/core_tests', []);
runFuzzers();
runNodeTests();
runLinters();
