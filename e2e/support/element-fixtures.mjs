// Fixtures for <py-exercise>. `course` serves pages and files that a test writes, under a strict CSP and a sub-path.
// `lesson` is one such page, shared so that Python loads once; `showExercise(html)` fills it and returns its first
// exercise.
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serve } from '../../scripts/support/static-server.ts';
import { writeFiles } from '../../tests/support/files.mjs';
import { MOUNTS, test as base } from './fixtures.mjs';

export { expect } from './fixtures.mjs';

function createStrictCsp() {
  const requiredSources = JSON.parse(readFileSync(join(MOUNTS['/dist/'], 'csp.json'), 'utf8'));
  const directives = Object.entries(requiredSources).map(([name, sources]) => `${name} 'self' ${sources.join(' ')}`);
  return ["default-src 'none'", "connect-src 'self'", "img-src 'self' data:", ...directives].join('; ');
}

export const createPageHtml = (html) => `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Lesson</title>
<link rel="icon" href="data:,"><script type="module" src="/dist/element.js"></script>
<main><h1>Lesson</h1><div id="here">${html}</div></main>`;

export const createScriptHtml = (text, attributes = '') => `<script type="text/python" ${attributes}>${text}</script>`;
export const createExerciseHtml = (attributes, ...blocks) =>
  `<py-exercise ${attributes}>${blocks.map((text) => (text.startsWith('<') ? text : createScriptHtml(text))).join('')}</py-exercise>`;

export const waitForExercises = (page) =>
  page.evaluate(async () => {
    await customElements.whenDefined('py-exercise');
    await Promise.allSettled([...document.querySelectorAll('py-exercise')].map((element) => element.ready));
  });
export const getSource = (element) => element.evaluate((element) => element.source);
export const setSource = (element, source) => element.evaluate((element, text) => (element.source = text), source);
export const getButton = (element, name) => element.getByRole('button', { name, exact: true });
export const getStatus = (element) => element.getByRole('status');

/** Calls `run` or `check`, after writing `source` if given, and returns the status line. */
export async function performAction(element, action, source) {
  if (source !== undefined) await setSource(element, source);
  await element.evaluate((element, name) => element[name](), action);
  return getStatus(element).textContent();
}

export const test = base.extend({
  course: [
    async ({ browserName: _ }, use) => {
      using directory = mkdtempDisposableSync(join(tmpdir(), 'pyfence-course-'));
      const mounts = { '/dist/': MOUNTS['/dist/'], '/course/': directory.path };
      using site = await serve(mounts, { headers: { 'content-security-policy': createStrictCsp() } });
      const requests = [];
      site.server.on('request', ({ url }) => requests.push(url));
      const addFile = (name, content) => {
        writeFiles(directory.path, { [name]: content });
        return `${site.url}/course/${name}`;
      };
      await use({ addFile, requests, url: site.url });
    },
    { scope: 'worker' },
  ],
  lesson: [
    async ({ browser, course }, use) => {
      await using context = await browser.newContext();
      const page = await context.newPage();
      await page.goto(course.addFile('lesson.html', createPageHtml('')));
      await page.evaluate(() => {
        window.cspViolations = [];
        addEventListener('securitypolicyviolation', (event) => window.cspViolations.push(event.violatedDirective));
      });
      await use(page);
    },
    { scope: 'worker' },
  ],
  showExercise: ({ lesson }, use) =>
    use(async (html) => {
      await lesson.evaluate((markup) => {
        localStorage.clear();
        document.querySelector('#here').innerHTML = markup;
      }, html);
      await waitForExercises(lesson);
      return lesson.locator('py-exercise').first();
    }),
});
