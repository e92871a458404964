// Runs test commands, and exits on a failure.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { JSONReport } from '@playwright/test/reporter';
import { fail, root, runCommand } from '../support/toolchain.ts';

/** Returns the count of skipped tests. */
export function runNodeTests(pattern = 'tests/**/*.test.{mjs,ts}'): number {
  const reportPath = join(root, 'build/node-tests.tap');
  const reporters = Object.entries({ spec: 'stdout', tap: reportPath }).flatMap(([reporter, destination]) => [
    `--test-reporter=${reporter}`,
    `--test-reporter-destination=${destination}`,
  ]);
  runCommand(process.execPath, ['--test', ...reporters, pattern]);
  const skipCount = /^# skipped (\d+)$/m.exec(readFileSync(reportPath, 'utf8'))?.[1];
  return Number(skipCount ?? fail(`${reportPath} has no count of skipped tests.`));
}

/** Waits for every command, even after one has failed, so that no process is left running. */
export async function runConcurrently(commandLines: [command: string, ...args: string[]][]): Promise<void> {
  const exits = await Promise.all(
    commandLines.map(([command, ...args]) => once(spawn(command, args, { cwd: root, stdio: 'inherit' }), 'exit')),
  );
  const failedLines = commandLines.filter((_, index) => exits[index]?.[0] !== 0);
  if (failedLines.length > 0) fail(failedLines.map((line) => `Failed: ${line.join(' ')}`).join('\n'));
}

export function countSkippedBrowserTests(): number {
  // playwright.config.mjs sets this path.
  return (JSON.parse(readFileSync(join(root, 'build/browser-tests.json'), 'utf8')) as JSONReport).stats.skipped;
}
