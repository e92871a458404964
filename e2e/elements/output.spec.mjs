// Floods of output, from the worker's message to <py-output>. bench/ measures the length of the tasks.
import { expect, py, SHORT_TIMEOUT_MS, test as base } from '../support/fixtures.mjs';
import { openPageWithWorkerScript } from '../support/inject-worker-script.mjs';

const test = base.extend({
  output: async ({ app }, use) => {
    await app.evaluate(async () => {
      await import('/dist/element.js');
      document.body.append(document.createElement('py-output'));
    });
    await use(app.locator('py-output'));
    await app.locator('py-output').evaluate((element) => element.remove());
  },
});

const writeDisplay = (output, bundle) =>
  output.evaluate((element, bundle) => element.write('fallback', 'display', bundle), bundle);

// Sends one message of 100,000 chunks, which alternate between the streams, before the code starts.
function sendChunks() {
  onWorkerPort((port) =>
    port.addEventListener('message', ({ data: { nonce } }) => {
      if (self.hasSentChunks || !nonce) return;
      self.hasSentChunks = true;
      const body = new Uint8Array(600_000);
      for (let i = 0; i < 100_000; i++) body.set([i % 2, 1, 0, 0, 0, 48 + (i % 10)], i * 6);
      port.postMessage({ nonce, type: 'output', body });
    }),
  );
}

test('a message of 100,000 chunks is delivered over several tasks, before the next call', async ({ browser, site }) => {
  await using page = await openPageWithWorkerScript(browser, site.url, sendChunks);
  const outcome = await page.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    let chunkCount = 0;
    let countAtNextTask;
    function onOutput() {
      if (++chunkCount > 1) return;
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => (countAtNextTask = chunkCount);
      port2.postMessage(null);
      // Longer than a time slice on any machine.
      for (const end = performance.now() + 50; performance.now() < end;);
    }
    const functions = { count: { call: () => chunkCount, async: true } };
    const { value, stdout, stderr } = await sandbox.run('await count()', { onOutput, functions });
    const isComplete = stdout === '02468'.repeat(10_000) && stderr === '13579'.repeat(10_000);
    return { countAtNextTask, countAtCall: value, isComplete };
  });
  expect(outcome.countAtNextTask).toBeLessThan(100_000);
  expect(outcome).toMatchObject({ countAtCall: 100_000, isComplete: true });
});

test('a result waits for a slow listener, whose time does not count against timeoutMs', async ({ app }) => {
  const result = await app.evaluate(async () => {
    let received = '';
    function onOutput(text) {
      received += text;
      for (const end = performance.now() + 11; performance.now() < end;);
    }
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const source = 'import sys\nfor i in range(100): print(i); print(i, file=sys.stderr)';
    await sandbox.run(source);
    return { ...(await sandbox.run(source, { onOutput, timeoutMs: SHORT_TIMEOUT_MS })), received };
  });
  const lines = Array.from({ length: 100 }, (_, i) => `${i}\n`).join('');
  expect(result).toMatchObject({
    status: 'ok',
    stdout: lines,
    stderr: lines,
    received: lines.replace(/.*\n/g, '$&$&'),
  });
});

test("a display's plain text is cut at a million characters", async ({ app }) => {
  const summary = await app.evaluate(async () => {
    const { displays } = await (await getSandbox({ policy: pyfence.presets.python })).run("display('a' * 2_000_000)");
    return { length: displays[0]['text/plain'].length, end: displays[0]['text/plain'].slice(-2) };
  });
  expect(summary).toEqual({ length: 1_000_000, end: 'a…' });
});

test('a display of several megabytes arrives intact', async ({ app }) => {
  const source = py`
    class Large:
        def __repr__(self): return 'short'
        def _repr_html_(self): return 'é"\n😀' * 300_001
    display(Large())`;
  const displays = await app.evaluate(async (source) => {
    const { displays } = await (await getSandbox({ policy: pyfence.presets.python })).run(source);
    return displays.map((forms) => ({ ...forms, 'text/html': forms['text/html'] === 'é"\n😀'.repeat(300_001) }));
  }, source);
  expect(displays).toEqual([{ 'text/plain': 'short', 'text/html': true }]);
});

test('write does not visit the earlier output', async ({ output }) => {
  const readCount = await output.evaluate((element) => {
    let readCount = 0;
    element.write('', 'display', new Proxy({}, { get: () => void readCount++ }));
    readCount = 0;
    for (let i = 0; i < 100; i++) element.write('a\n', i % 2 ? 'stdout' : 'stderr');
    return readCount;
  });
  expect(readCount).toBe(0);
});

test('slow displays are drawn over several frames, in order, and text does not wait for them', async ({ output }) => {
  const firstFrame = await output.evaluate((element) => {
    for (let i = 0; i < 10; i++) element.write('', 'display', { 'text/html': `<b>${i}</b>` });
    element.write('end');
    // Each step of the drawing appears to take 20 ms.
    let time = performance.now();
    performance.now = () => (time += 20);
    element.flush();
    delete performance.now;
    return element.shadowRoot.querySelector('.log').textContent;
  });
  expect(firstFrame).toMatch(/^0?end$/);
  await expect(output.getByRole('log')).toHaveText('0123456789end');
});

test('Stop ends a flood that alternates between the streams, and its end is shown', async ({ app, output }) => {
  await output.evaluate(async (element) => {
    window.controller = new AbortController();
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const source = 'import sys\nwhile True: print("out"); print("err", file=sys.stderr)';
    window.running = sandbox.run(source, {
      onOutput: element.write,
      signal: window.controller.signal,
      timeoutMs: Infinity,
    });
  });
  await expect(output.getByRole('log')).toContainText('Earlier output is not shown.');
  const { error } = await app.evaluate(() => (window.controller.abort(), window.running));
  expect(error.rule).toBe('signal');
  await expect(output.locator('.stdout')).toHaveCount(100);
  await expect(output.locator('.stderr')).toHaveCount(100);
});

test('of one enormous line, the last 20,000 characters are shown', async ({ output }) => {
  await output.evaluate((element) => element.write(`${'a'.repeat(5e7)}end`));
  await expect(output.getByRole('log')).toHaveText(`Earlier output is not shown.${'a'.repeat(19_997)}end`);
});

test('HTML is truncated after 2,000 tags, with a notice', async ({ output }) => {
  await writeDisplay(output, { 'text/html': `<table>${'<tr><td>1</td></tr>'.repeat(10_000)}</table>` });
  await expect(output.getByRole('log')).toContainText('The rest of this display is not shown.');
  await expect(output.locator('td')).toHaveCount(999);
});

test('formatting elements are kept, but an unclosed one is not copied into later blocks', async ({ output }) => {
  await writeDisplay(output, { 'text/html': '<p><b title="a" onclick="b"><i>1</i><a href="c">2</a></p><p>3</p>' });
  await expect(output.locator('.rich')).toHaveJSProperty('innerHTML', '<p><b title="a"><i>1</i>2</b></p><p>3</p>');
});

test('a table whose cells span millions of slots loses its spans', async ({ output }) => {
  await writeDisplay(output, { 'text/html': `<table>${'<tr><td colspan="1000" rowspan="0">1'.repeat(100)}` });
  await expect(output.locator('td:not([colspan], [rowspan])')).toHaveCount(100);
});

for (const [name, bundle] of Object.entries({
  'tag of many attributes': { 'text/html': `<p title=">" ${'a '.repeat(101)}>text` },
  HTML: { 'text/html': 'a'.repeat(300_001) },
  'SVG of many elements': { 'image/svg+xml': `<svg>${'<circle r="1"/>'.repeat(5000)}</svg>` },
  'SVG of many characters': { 'image/svg+xml': `<svg><path d="${'L1 1'.repeat(250_000)}"/></svg>` },
  PNG: { 'image/png': 'A'.repeat(2_666_672) },
})) {
  test(`oversized ${name} is replaced by its text and a notice`, async ({ output }) => {
    await writeDisplay(output, bundle);
    await expect(output.getByRole('log')).toHaveText('fallbackThis display is too large to draw.');
  });
}
