// dist/codemirror.js in a host's own CodeMirror, which an import map supplies.
import { build } from 'esbuild';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serve } from '../../scripts/support/static-server.ts';
import { root } from '../../scripts/support/toolchain.ts';
import { expect, MOUNTS, test } from '../support/fixtures.mjs';

const outputDirectory = join(root, 'build/editor-host');
const PACKAGES = ['lint', 'state', 'view'];
let site, page;

test.beforeAll(async ({ browser }) => {
  mkdirSync(outputDirectory, { recursive: true });
  const entryPoints = Object.fromEntries(PACKAGES.map((name) => [name, `@codemirror/${name}`]));
  await build({
    entryPoints,
    absWorkingDir: root,
    outdir: outputDirectory,
    bundle: true,
    splitting: true,
    format: 'esm',
  });
  const imports = Object.fromEntries(PACKAGES.map((name) => [`@codemirror/${name}`, `./${name}.js`]));
  writeFileSync(
    join(outputDirectory, 'index.html'),
    `<!doctype html><script type="importmap">${JSON.stringify({ imports })}</script>`,
  );
  site = await serve({ '/dist/': MOUNTS['/dist/'], '/': outputDirectory });
  page = await browser.newPage();
  await page.goto(site.url);
  await page.evaluate(async () => {
    const [{ EditorView }, lint, extension] = await Promise.all([
      import('./view.js'),
      import('./lint.js'),
      import('./dist/codemirror.js'),
    ]);
    Object.assign(window, { lint, extension });
    window.openEditor = (doc, options) => {
      window.view?.destroy();
      window.options = options;
      window.view = new EditorView({
        doc,
        parent: document.body,
        extensions: extension.pyfenceLint(() => window.options),
      });
    };
  });
});
test.afterAll(async () => {
  await page.close();
  site.close();
});

const openEditor = (doc, options) => page.evaluate((args) => window.openEditor(...args), [doc, options]);
const getUnderlines = () => page.locator('.cm-lintRange-error');
const getMessages = () =>
  page.evaluate(() => {
    const messages = [];
    window.lint.forEachDiagnostic(window.view.state, ({ message }) => messages.push(message));
    return messages;
  });

test('violations and syntax errors are underlined during typing', async () => {
  await openEditor('', { policy: 'eval-syntax=arith', names: ['given'] });
  await page.getByRole('textbox').pressSequentially('"é😀" + given() + len("a")');
  await expect(getUnderlines()).toHaveText(['len']);
  expect(await getMessages()).toEqual([expect.stringContaining('\nAdd eval-call=len')]);
  await page.keyboard.type(')');
  await expect(getUnderlines()).toHaveText([')']);
  expect(await getMessages()).toEqual([expect.stringContaining("unmatched ')'")]);

  await openEditor('\uFEFFabs(1)\r\n\r\nmin(1)', { policy: 'eval-syntax=arith', showRules: false });
  await expect(getUnderlines()).toHaveText(['abs', 'min']);
  expect((await getMessages()).join()).not.toContain('Add');

  await openEditor('import os\nx = = 1', { policy: 'python-api=ALLOW:dynamic-code' });
  await expect(getUnderlines()).toHaveText(['=']);
});

test('the quick fix passes the rule to onAddRule, and the code is checked again', async () => {
  await openEditor('len("a")', { policy: '' });
  await page.evaluate(() => {
    const { options, extension, view, lint } = window;
    options.onAddRule = (violation) => (options.policy = extension.withRule(options.policy, violation));
    options.onCheck = ({ status }) => (window.lastCheck = status);
    options.policy = 'eval-timeout=1s';
    extension.recheck(view);
    lint.openLintPanel(view);
  });
  await page.getByRole('button', { name: /Add eval-call=len/ }).click();
  await expect.poll(() => page.evaluate(() => window.lastCheck)).toBe('ok');
  await expect(getUnderlines()).toHaveCount(0);
  expect(await page.evaluate(() => window.options.policy)).toBe('eval-timeout=1s\neval-call=len\n');
  const replaced = await page.evaluate(() =>
    window.extension.withRule('eval-max-nodes = 5\r\neval-max-nodes:a=6\r\n', {
      add: 'eval-max-nodes=9',
      replaces: true,
    }),
  );
  expect(replaced).toBe('eval-max-nodes:a=6\r\neval-max-nodes=9\r\n');
});

test('invalid options are reported as a diagnostic', async () => {
  const cases = [
    [{ policy: 'eval-syntax=lop' }, "'loop'"],
    [{ policy: '', profile: 'absent' }, 'absent'],
    [{ policy: '', nams: [] }, "unknown option 'nams'"],
    [{}, 'needs a policy'],
  ];
  for (const [options, cause] of cases) {
    await openEditor('1', options);
    await expect
      .poll(getMessages)
      .toEqual([expect.stringMatching(new RegExp(`^The code cannot be checked: [^]*${cause}`))]);
  }
});
