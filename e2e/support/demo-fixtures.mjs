// Fixtures for the demo site, which is served under a sub-path. `visitPage(name)` navigates one shared page.
import { join } from 'node:path';
import { serve } from '../../scripts/support/static-server.ts';
import { buildSite } from '../../scripts/build/site.ts';
import { root } from '../../scripts/support/toolchain.ts';
import { findAccessibilityViolations } from './accessibility.mjs';
import { expect, test as base } from './fixtures.mjs';

export { expect };

export const test = base.extend({
  demo: [
    async ({ browser }, use, { parallelIndex }) => {
      const siteMounts = await buildSite(join(root, `build/site-${parallelIndex}`));
      const mounts = Object.entries(siteMounts).map(([path, directory]) => [`/demo${path}`, directory]);
      using site = await serve(Object.fromEntries(mounts));
      await using page = await browser.newPage();
      await use({ page, url: `${site.url}/demo/` });
    },
    { scope: 'worker' },
  ],
  visitPage: async ({ demo: { page, url } }, use) => {
    const errors = [];
    const recordError = ({ message }) => errors.push(message);
    page.on('pageerror', recordError);
    await use(async (name) => {
      await page.goto(url + name);
      return page;
    });
    page.off('pageerror', recordError);
    expect(errors).toEqual([]);
  },
});

/** Replaces the text of the CodeMirror editor in `container`. */
export async function replaceEditorText(container, text) {
  const editor = container.getByRole('textbox').first();
  await editor.press('Control+a');
  await editor.evaluate((element, pastedText) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', pastedText);
    element.dispatchEvent(Object.assign(new Event('paste', { bubbles: true, cancelable: true }), { clipboardData }));
  }, text);
}

/** The page must fit a phone's viewport, and have no accessibility violation. */
export async function expectResponsiveAndAccessible(page) {
  const viewportSize = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(360);
  expect(await findAccessibilityViolations(page)).toEqual([]);
  await page.setViewportSize(viewportSize);
}
