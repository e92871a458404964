// A project outside the checkout that has installed the package, as a user's project does.
import { execFile } from 'node:child_process';
import { mkdtempDisposableSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { serve } from '../../scripts/support/static-server.ts';
import { root } from '../../scripts/support/toolchain.ts';
import { writeFiles } from '../../tests/support/files.mjs';
import { test as base } from './fixtures.mjs';

// With the checkout's tools as the cache, an install from git compiles nothing that the checkout has compiled.
export const CACHE_DIRECTORY = realpathSync(join(root, '.toolchain'));
const ENVIRONMENT = { ...process.env, PYFENCE_CACHE: CACHE_DIRECTORY };

export async function runProcess(cwd, command, ...args) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env: ENVIRONMENT }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

export async function installPackage(directory, source) {
  writeFiles(directory, { 'package.json': '{ "private": true, "type": "module" }' });
  await runProcess(directory, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', source);
  return directory;
}

/** A script that imports the package from `specifier`, then runs, rejects and grades one source each. */
export const createSmokeTestScript = (specifier) => `
import { createSandbox, presets } from '${specifier}';
window.outcome = createSandbox({ policy: presets.python }).then(async (sandbox) => {
  const { value } = await sandbox.run('sum(rows)', { names: { rows: [40, 2] } });
  const { status } = await sandbox.run('import os');
  const { passed } = await sandbox.grade({ fname: 'f', source: 'def f(): return 1', tests: ['assert f() == 1'] });
  sandbox.close();
  return { value, status, passed };
}).catch((error) => error.message);
`;
export const SMOKE_TEST_OUTCOME = { value: 42, status: 'rejected', passed: true };

export const createPageHtml = (script) =>
  `<!doctype html><title>App</title><script type="module" src="${script}"></script>`;

export async function getOutcome(page, url) {
  await page.goto(url);
  return page.evaluate(() => window.outcome);
}

export const test = base.extend({
  temporaryDirectory: [
    async ({ browserName }, use) => {
      using directory = mkdtempDisposableSync(join(tmpdir(), `pyfence-${browserName}-`));
      await use(realpathSync(directory.path));
    },
    { scope: 'worker' },
  ],
  tarball: [
    async ({ temporaryDirectory }, use) => {
      // Packs the result of `npm run build`. The prepare script would rebuild dist/ while other tests read it.
      const stdout = await runProcess(
        root,
        'npm',
        'pack',
        '--silent',
        '--ignore-scripts',
        '--pack-destination',
        temporaryDirectory,
      );
      await use(join(temporaryDirectory, stdout.trim().split('\n').pop()));
    },
    { scope: 'worker' },
  ],
  project: [
    async ({ temporaryDirectory, tarball }, use) => use(await installPackage(join(temporaryDirectory, 'app'), tarball)),
    { scope: 'worker' },
  ],
  /** Serves `mounts` until the test ends, and returns the server's URL. */
  startServer: async ({ browserName: _ }, use) => {
    using servers = new DisposableStack();
    await use(async (mounts, headers) => servers.use(await serve(mounts, { headers })).url);
  },
});
