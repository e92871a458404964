// Fixtures for the browser tests. `app` is one page shared by all of them, in which `pyfence` and `pyfenceGuard` are
// the package's two modules, and `await getSandbox(options)` is a sandbox that tests with equal options share.
import { test as base } from '@playwright/test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { serve } from '../../scripts/support/static-server.ts';
import { root } from '../../scripts/support/toolchain.ts';
import { SHORT_TIMEOUT_MS } from './site/helpers.mjs';

export { expect } from '@playwright/test';
export * from './site/helpers.mjs';

export const SHORT_TIMEOUT_SECS = SHORT_TIMEOUT_MS / 1000;

export const MOUNTS = {
  '/dist/': join(root, 'dist'),
  '/internals/': join(root, 'build/js'),
  '/': join(root, 'e2e/support/site'),
};

/** Navigates to site/index.html at `url`, and waits until it has defined its globals. */
export async function loadTestPage(page, url) {
  await page.goto(url);
  await page.evaluate(() => window.loaded);
}

export const test = base.extend({
  site: [
    async ({ browserName: _ }, use) => {
      using site = await serve(MOUNTS);
      await use(site);
    },
    { scope: 'worker' },
  ],
  app: [
    async ({ browser, site }, use) => {
      await using page = await browser.newPage();
      await loadTestPage(page, site.url);
      await use(page);
    },
    { scope: 'worker' },
  ],
  // A test of a timeout sets its own `secs` or `total`.
  grade: ({ app }, use) =>
    use((job) =>
      app.evaluate(async (options) => (await getSandbox()).grade(options), { secs: 60, total: 240, ...job }),
    ),
});

/** The text of a file in ../shared. Skips the test where that directory is absent. */
export function readSharedFile(name) {
  const path = join(root, '../shared', name);
  test.skip(!existsSync(path), `../shared/${name} is absent`);
  return readFileSync(path, 'utf8');
}

/** Python written in a template literal, without the literal's own indentation. */
export function py(strings, ...values) {
  const text = String.raw(strings, ...values).replace(/^\n/, '');
  return text.replace(new RegExp(`^${/^ */.exec(text)[0]}`, 'gm'), '').trimEnd() + '\n';
}
