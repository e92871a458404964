// Injects a test's JavaScript at the top of each worker's script, which simulates a compromised worker.
import { loadTestPage } from './fixtures.mjs';

const WORKER_HELPERS = `const onWorkerPort = (use) => addEventListener('message', ({ data }) => use(data.port ?? self), { once: true });
  const createOutputMessage = (channel, text) => {
    const body = new TextEncoder().encode('.....' + text);
    body[0] = channel;
    new DataView(body.buffer).setUint32(1, body.length - 5, true);
    return { type: 'output', body };
  };`;

/**
 * Returns a new page whose workers first call `script`, a function or its source text. `script` can call `onWorkerPort`
 * to get its channel to the page, and `createOutputMessage` to build a message of one chunk.
 */
export async function openPageWithWorkerScript(browser, url, script) {
  const page = await browser.newPage();
  await page.addInitScript((text) => {
    if (window === top) return;
    window.Blob = class extends Blob {
      constructor(parts, options) {
        super(options?.type === 'text/javascript' ? [text, ...parts] : parts, options);
      }
    };
  }, `{ ${WORKER_HELPERS} (${script})(); }\n`);
  await loadTestPage(page, url);
  return page;
}
