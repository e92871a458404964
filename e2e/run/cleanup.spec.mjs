// After a Stop or a timeout, `finally` and `__exit__` run, and the result is still `interrupted`.
import { abortOnOutput, expect, loadTestPage, py, test } from '../support/fixtures.mjs';
import { interrupted, presets } from '../support/run-cases.mjs';

const CLEANUP = "print('cleanup'); done.append(sum([i for i in range(3)]))";
const SOURCES = {
  finally: `try:\n  print('started')\n  while True: pass\nfinally: ${CLEANUP}`,
  __exit__: py`
    class Resource:
        def __enter__(self): print('started')
        def __exit__(self, *error): ${CLEANUP}
    with Resource():
        while True: pass`,
  'a sleep': `import time\ntry:\n  print('started')\n  time.sleep(999)\nfinally: ${CLEANUP}`,
  'a top-level await': `import asyncio\ntry:\n  print('started')\n  await asyncio.sleep(999)\nfinally: ${CLEANUP}`,
  'asyncio.run': py`
    import asyncio
    async def main():
        try:
            print('started')
            await asyncio.sleep(999)
        finally: ${CLEANUP}
    asyncio.run(main())`,
};

/** Stops the source at its first output, or lets it time out. */
const runAndInterrupt = (app, policy, source, { inKernel, timeoutMs }) =>
  app.evaluate(
    async ([policy, source, inKernel, timeoutMs]) => {
      const sandbox = await getSandbox({ policy });
      const runner = inKernel ? await sandbox.kernel() : sandbox;
      const stopOptions = timeoutMs ? { timeoutMs } : abortOnOutput();
      const result = await runner.run(`done = []\n${source}`, {
        ...stopOptions,
        outputs: ['done'],
        limits: { maxIterations: 1e12 },
      });
      if (inKernel) runner.close();
      return result;
    },
    [policy, source, inKernel, timeoutMs],
  );

for (const preset of ['python', 'unguarded']) {
  for (const [name, source] of Object.entries(SOURCES)) {
    test(`${preset}: cleanup after ${name} is interrupted`, async ({ app }) => {
      for (const options of [{ inKernel: true }, { inKernel: false }, { inKernel: true, timeoutMs: 500 }]) {
        expect
          .soft(await runAndInterrupt(app, presets[preset], source, options), JSON.stringify(options))
          .toMatchObject({
            ...interrupted(options.timeoutMs ? 'eval-timeout' : 'signal'),
            stdout: 'started\ncleanup\n',
            outputs: { done: [3] },
            stateLost: false,
          });
      }
    });
  }

  test(`${preset}: cleanup that never ends is interrupted too`, async ({ app }) => {
    const source = "try:\n  print('started')\n  while True: pass\nfinally:\n  while True: pass";
    const result = await runAndInterrupt(app, presets[preset], source, { inKernel: true });
    expect(result).toMatchObject({ ...interrupted('signal'), stateLost: false });
  });

  test(`${preset}: code that catches a Stop does not continue`, async ({ app }) => {
    const source =
      "try:\n  print('started')\n  while True: pass\nexcept BaseException: pass\nprint('after')\nwhile True: pass";
    const result = await runAndInterrupt(app, presets[preset], source, { inKernel: true });
    expect(result).toMatchObject({ ...interrupted('signal'), stdout: 'started\n', stateLost: false });
  });

  test(`${preset}: a kernel reads input after its stdin was closed`, async ({ app }) => {
    const texts = await app.evaluate(async (policy) => {
      const kernel = await (await getSandbox({ policy })).kernel();
      const texts = [];
      for (const source of ['quit()', 'open(0).close()', 'import sys\nsys.stdout.close()']) {
        await kernel.run(source);
        for (const stdin of ['text', () => 'live']) texts.push((await kernel.run("input('? ')", { stdin })).text);
      }
      kernel.close();
      return texts;
    }, presets[preset]);
    expect(texts).toEqual(Array(3).fill(["? \n'text'", "? \n'live'"]).flat());
  });
}

test('Stop, restart and close settle a cell while Python is still downloading', async ({ page, site }) => {
  await page.addInitScript(() => {
    const { fetch } = window;
    window.fetch = (url, options) =>
      String(url).endsWith('snapshot.bin') ? new Promise(() => {}) : fetch(url, options);
  });
  await loadTestPage(page, site.url);
  const outcomes = await page.evaluate(async () => {
    const kernel = await (await getSandbox({ policy: pyfence.presets.python })).kernel();
    const controller = new AbortController();
    const settle = (cell, action) => (setTimeout(action), cell.then(({ status }) => status, String));
    return {
      stop: await settle(kernel.run('1', { signal: controller.signal }), () => controller.abort()),
      restart: await settle(kernel.run('1'), () => kernel.restart().catch(() => {})),
      close: await settle(kernel.run('1'), () => kernel.close()),
    };
  });
  expect(outcomes).toEqual({ stop: 'interrupted', restart: 'interrupted', close: 'Error: the kernel is closed' });
});
