// Builds, then runs the browser tests beside the native tests and the linters, and then the Node tests.
import { buildDist } from './build/dist.ts';
import { getBrowserOptions } from './support/browsers.ts';
import { installTools } from './support/toolchain.ts';
import { countSkippedBrowserTests, runConcurrently, runNodeTests } from './test/runners.ts';

// Reports a missing browser before the build starts.
getBrowserOptions();
await buildDist();
// Both of the concurrent commands use it.
installTools('science');
await runConcurrently([
  ['node_modules/.bin/playwright', 'test'],
  [process.execPath, 'scripts/test/native-and-lint.ts'],
]);
const nodeSkipCount = runNodeTests();
console.log(
  `Skipped: ${nodeSkipCount} Node tests and ${countSkippedBrowserTests()} browser tests. The reasons are in build/*-tests.*.`,
);
