// Runs the samples of the README and the guides. A line that ends in `// → value` must have that value.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { serve } from '../../scripts/support/static-server.ts';
import { root } from '../../scripts/support/toolchain.ts';
import { expect, MOUNTS, test } from '../support/fixtures.mjs';

const PAGES = [
  'README.md',
  'docs/agents.md',
  'docs/notebooks.md',
  'docs/exercises.md',
  'docs/python.md',
  'docs/writing-tests.md',
];
const MODULES = { pyfence: '/dist/index.js', 'pyfence/guard': '/dist/guard.js', pyodide: '/pyodide/pyodide.mjs' };

const readSamples = (path, language) =>
  [...readFileSync(join(root, path), 'utf8').matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, 'gm'))].map(
    ([, text]) => text,
  );

// Runs in the page. The reader's own kernel in docs/writing-tests.md, in which a learner has defined `double`.
async function runInKernel(source) {
  const sandbox = await getSandbox({ policy: pyfence.presets.unguarded });
  return (await sandbox.run(`def double(n): return n * 2\n${source}`)).stdout;
}

for (const path of PAGES) {
  test(`the samples of ${path}`, async ({ page }) => {
    using site = await serve({ '/pyodide/': join(root, 'node_modules/pyodide'), ...MOUNTS });
    expect(readSamples(path, 'js')).not.toEqual([]);
    for (const sample of readSamples(path, 'js')) {
      const body = sample
        .replace(
          /^import (\{.*\}) from '(.*)';$/gm,
          (_, names, name) => `const ${names} = await import('${MODULES[name]}');`,
        )
        .replace(/^(.*); \/\/ → (.*)$/gm, 'claims.push([$1, $2]);');
      await page.goto(site.url);
      const claims = await page.evaluate(
        `(async (claims) => {\nawait loaded;\n${runInKernel}\n${body}\nreturn claims; })([])`,
      );
      expect(claims.length, sample).toBeGreaterThan(0);
      for (const [actual, expected] of claims) expect(actual, sample).toEqual(expected);
    }
  });
}

test('the exercise in docs/exercises.md can be solved', async ({ page, site }) => {
  const [html] = readSamples('docs/exercises.md', 'html');
  await page.goto(site.url);
  await page.evaluate(async (text) => {
    document.body.innerHTML = text.replace('return 0', 'return sum(numbers) / len(numbers)');
    await import('/dist/element.js');
  }, html);
  await page.getByRole('button', { name: 'Check' }).click();
  await expect(page.getByText('All 2 tests passed.')).toBeVisible();
});
