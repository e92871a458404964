// Downloads: progress, the cache, and assets that differ from the build's. Each test has an origin of its own.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DEFERRED_FILE_NAMES } from '../../js/protocol/deferred-files.ts';
import { serve } from '../../scripts/support/static-server.ts';
import { expect, loadTestPage, MOUNTS, test as base } from '../support/fixtures.mjs';

const STARTUP_ASSETS = ['pyodide.bin', 'runtime.bin', 'snapshot.bin', 'worker.bin'];
const PYTHON_ASSETS = [...STARTUP_ASSETS, ...DEFERRED_FILE_NAMES].toSorted();
const readAsset = (name) => readFileSync(join(MOUNTS['/dist/'], name));
const computeSha256 = (content) => createHash('sha256').update(content).digest('hex');

const test = base.extend({
  server: async ({ page }, use, testInfo) => {
    const mounts = {};
    const headers = { 'cache-control': 'no-store' };
    using site = await serve(mounts, { headers });
    const requestedNames = [];
    site.server.on('request', ({ url }) => requestedNames.push(url.split('/').pop()));
    /** Serves these contents instead of the real ones; null for a missing file. */
    function replace(files) {
      for (const prefix of Object.keys(mounts)) delete mounts[prefix];
      for (const [name, content] of Object.entries(files)) {
        const path = (mounts[`/dist/${name}`] = testInfo.outputPath(content === null ? 'absent' : name));
        mkdirSync(dirname(path), { recursive: true });
        if (content !== null) writeFileSync(path, content);
      }
      Object.assign(mounts, MOUNTS);
    }
    async function visit() {
      await loadTestPage(page, site.url);
      requestedNames.length = 0;
    }
    replace({});
    await visit();
    await use({ headers, requestedNames, replace, visit });
  },
});

/** Also loads the deferred files. `window.reports` has the progress until the result. */
async function getFirstResult() {
  const reports = [];
  let sandbox;
  try {
    sandbox = await pyfence.createSandbox({
      policy: pyfence.presets.unguarded,
      onProgress: (each) => reports.push(each),
    });
    const { value } = await sandbox.run('6 * 7');
    window.reports = [...reports];
    const { error } = await sandbox.run("import inspect; 'a'.encode('gbk'); inspect.getsource(inspect.getsource)");
    return error?.message ?? value;
  } catch (error) {
    return error.message;
  } finally {
    sandbox?.close();
  }
}

const download = (page, { url, ...file }) =>
  page.evaluate(
    async ([url, file]) => {
      const { downloadFile } = await import('/internals/internals.js');
      return downloadFile({ ...file, url: new URL(url, location.href) }).then(
        (content) => new TextDecoder().decode(content),
        (error) => error.message,
      );
    },
    [url, file],
  );

/** Changes one bit of each cached file that has one of these names. */
const corruptCachedFiles = (page, names) =>
  page.evaluate(async (names) => {
    const cache = await caches.open('pyfence');
    for (const key of await cache.keys()) {
      if (!names.includes(new URL(key.url).pathname.slice(1))) continue;
      const bytes = new Uint8Array(await (await cache.match(key)).arrayBuffer());
      bytes[bytes.length - 1000] ^= 1;
      await cache.put(key, new Response(bytes));
    }
  }, names);

/** The files in the cache whose content has the hash that their key gives. */
const listIntactCachedNames = (page) =>
  page.evaluate(async () => {
    const cache = await caches.open('pyfence');
    const names = [];
    for (const key of await cache.keys()) {
      const digest = await crypto.subtle.digest('SHA-256', await (await cache.match(key)).arrayBuffer());
      if (key.url.endsWith(new Uint8Array(digest).toHex())) names.push(new URL(key.url).pathname.slice(1));
    }
    return names.sort();
  });

const expectAllCached = (page) =>
  expect.poll(() => listIntactCachedNames(page)).toEqual(['guard.wasm', ...PYTHON_ASSETS].toSorted());

test('a first visit reports its progress, and a return visit downloads nothing', async ({ page, server }) => {
  const total = STARTUP_ASSETS.reduce((sum, name) => sum + readAsset(name).length, 0);
  expect(await page.evaluate(getFirstResult)).toBe(42);
  const reports = await page.evaluate(() => window.reports);
  expect(reports.length).toBeGreaterThanOrEqual(STARTUP_ASSETS.length);
  expect(reports.every((each, i) => each.total === total && each.loaded > (reports[i - 1]?.loaded ?? 0))).toBe(true);
  expect(reports.at(-1)).toEqual({ name: 'Python', loaded: total, total });
  await expectAllCached(page);

  await server.visit();
  expect(await page.evaluate(getFirstResult)).toBe(42);
  expect(server.requestedNames).toEqual([]);
  expect(await page.evaluate(() => window.reports.at(-1).loaded)).toBe(total);
});

test("files are cached intact where a Response reads its buffer late, as WebKit's does", async ({
  page,
  server: _,
}) => {
  await page.evaluate(() => {
    const readAllowed = new Promise((resolve) => (window.readNow = resolve));
    const readLate = (buffer) =>
      new ReadableStream({
        async start(stream) {
          await readAllowed;
          if (!buffer.detached) stream.enqueue(new Uint8Array(buffer));
          stream.close();
        },
      });
    window.Response = class extends Response {
      constructor(body, options) {
        super(body instanceof ArrayBuffer ? readLate(body) : body, options);
      }
    };
  });
  expect(await page.evaluate(getFirstResult)).toBe(42);
  await page.evaluate(() => window.readNow());
  await expectAllCached(page);
});

test('corrupt files in the cache are downloaded again, and no others', async ({ page, server }) => {
  expect(await page.evaluate(getFirstResult)).toBe(42);
  await expectAllCached(page);
  for (const names of [['guard.wasm', 'runtime.bin'], PYTHON_ASSETS]) {
    await corruptCachedFiles(page, names);
    await server.visit();
    expect(await page.evaluate(getFirstResult)).toBe(42);
    expect(server.requestedNames.toSorted()).toEqual(names);
    await expectAllCached(page);
  }
});

test('a corrupt file that is also missing on the server is named, and the next call recovers', async ({
  page,
  server,
}) => {
  expect(await page.evaluate(getFirstResult)).toBe(42);
  await expectAllCached(page);
  await corruptCachedFiles(page, ['snapshot.bin']);
  server.replace({ 'snapshot.bin': null });
  await server.visit();
  const run = () =>
    page.evaluate(async () =>
      (await getSandbox({ policy: 'eval-syntax=arith' })).run('6 * 7').then(
        ({ value }) => value,
        ({ message }) => message,
      ),
    );
  expect(await run()).toMatch(/^Cannot load snapshot\.bin .*HTTP status 404/);
  server.replace({});
  expect(await run()).toBe(42);
});

test('a cached file that the frame cannot read is downloaded again', async ({ page, server }) => {
  expect(await page.evaluate(getFirstResult)).toBe(42);
  await expectAllCached(page);
  await page.addInitScript(() => {
    const rejectRead = () => Promise.reject(new DOMException('gone', 'NotReadableError'));
    Blob.prototype.arrayBuffer = rejectRead;
    // Selects the code path for browsers other than Firefox.
    if (window === top) Object.defineProperty(navigator, 'userAgent', { value: 'Another' });
  });
  await server.visit();
  expect(await page.evaluate(getFirstResult)).toBe(42);
  expect(server.requestedNames.toSorted()).toEqual(STARTUP_ASSETS);
});

test('an asset that is missing, truncated or from another version is named, and the next call recovers', async ({
  page,
  server,
}) => {
  server.replace({ 'guard.wasm': readAsset('guard.wasm').subarray(0, 5000) });
  expect(await page.evaluate(getFirstResult)).toMatch(/^Cannot load guard\.wasm from http.*5000 bytes.*truncated/);

  const grade = () =>
    page.evaluate(async () => {
      const exercise = { fname: 'f', source: 'def f(): return 1', tests: ['assert f() == 1'] };
      return (await getSandbox()).grade(exercise).then(
        ({ passed, error }) => error || passed,
        (error) => error.message,
      );
    });
  const runtime = readAsset('runtime.bin');
  for (const [content, cause] of [
    [null, /HTTP status 404/],
    [runtime.subarray(0, -1), /truncated or from another version/],
    [Buffer.concat([runtime, runtime]), /more than \d+ bytes, so it is from another version/],
    [Buffer.from(runtime).reverse(), /SHA-256 .* damaged or from another version/],
  ]) {
    server.replace({ 'runtime.bin': content });
    const message = await grade();
    expect(message).toMatch(/Cannot load runtime\.bin from http.*assetsUrl/);
    expect(message).toMatch(cause);
  }
  server.replace({});
  expect(await grade()).toBe(true);
});

test('an asset that fails after the others have arrived is named too', async ({ page, server: _ }) => {
  await page.route('**/snapshot.bin', (route) => setTimeout(() => route.fulfill({ status: 404 }), 1000));
  expect(await page.evaluate(getFirstResult)).toMatch(/^Cannot load snapshot\.bin .*HTTP status 404/);
});

test('denied or full storage disables only the cache', async ({ page, server }) => {
  server.replace({ small: 'text' });
  await page.evaluate(() => {
    Cache.prototype.put = () => Promise.reject(new DOMException('full', 'QuotaExceededError'));
    window.addEventListener('unhandledrejection', () => (window.unhandled = true));
  });
  expect(await download(page, { url: '/dist/small', name: 'small', sha256: computeSha256('text') })).toBe('text');
  await page.evaluate(
    () =>
      Object.defineProperty(window, 'caches', {
        get() {
          throw new DOMException('forbidden', 'SecurityError');
        },
      }) && undefined,
  );
  expect(await page.evaluate(getFirstResult)).toBe(42);
  expect(await page.evaluate(() => window.unhandled)).toBeUndefined();
});

test('without crypto.subtle, as on plain http, files are checked by size', async ({ page, server }) => {
  await page.evaluate(() => void (delete Crypto.prototype.subtle, delete window.caches));
  server.replace({ 'worker.bin': 'cut', small: 'text' });
  expect(await page.evaluate(getFirstResult)).toMatch(/worker\.bin.*3 bytes/);
  expect(await download(page, { url: '/dist/small', name: 'small', sha256: computeSha256('text') })).toMatch(
    /^Cannot load small .*plain http cannot check its SHA-256/,
  );
  server.replace({ 'snapshot.bin': readAsset('snapshot.bin').reverse() });
  expect(await page.evaluate(getFirstResult)).toMatch(/^Cannot load snapshot\.bin .*damaged/);
  server.replace({});
  expect(await page.evaluate(getFirstResult)).toBe(42);
});

test("an upgrade bypasses the browser's HTTP cache, and only the last two versions are kept", async ({
  page,
  server,
}) => {
  server.headers['cache-control'] = 'max-age=3600';
  const versions = ['one', 'two', 'three', 'four'];
  for (const text of versions) {
    server.replace({ small: text });
    expect(await download(page, { url: '/dist/small', name: 'small', sha256: computeSha256(text) })).toBe(text);
  }
  const readCachedTexts = () =>
    page.evaluate(async () =>
      Promise.all((await (await caches.open('pyfence')).matchAll()).map((each) => each.text())),
    );
  await expect.poll(readCachedTexts).toEqual(versions.slice(-2));
});

test("a site's index page is not accepted as a file, and a download can be aborted", async ({ page, server }) => {
  expect(await download(page, { url: '/', name: 'a.whl' })).toMatch(/^Cannot load a\.whl .*sent a web page/);
  const reason = await page.evaluate(async () => {
    const { downloadFile } = await import('/internals/internals.js');
    const controller = new AbortController();
    const file = { name: 'snapshot.bin', url: new URL('/dist/snapshot.bin', location.href) };
    return downloadFile(file, { signal: controller.signal, onProgress: () => controller.abort('stopped') }).catch(
      (error) => error,
    );
  });
  expect(reason).toBe('stopped');
  expect(server.requestedNames).toContain('snapshot.bin');
});

test('a frame removed while Python loads gives an error, and the next call recovers', async ({ page, server: _ }) => {
  async function removeFrame(when) {
    let removed;
    const remove = () => (removed ??= document.querySelector('pyfence-frame'))?.remove();
    const onProgress = ({ loaded, total }) => (when === 'early' ? remove() : loaded === total && setTimeout(remove));
    const sandbox = await pyfence.createSandbox({ policy: 'eval-syntax=arith', onProgress });
    const outcomes = {
      error: await sandbox.ready().catch((error) => error.message),
      nextValue: (await sandbox.run('6 * 7')).value,
    };
    sandbox.close();
    return outcomes;
  }
  const expected = { error: 'pyfence could not start its frame: it was removed from the page', nextValue: 42 };
  expect(await page.evaluate(removeFrame, 'early')).toEqual(expected);
  await expect.poll(() => listIntactCachedNames(page)).toEqual(expect.arrayContaining(STARTUP_ASSETS));
  expect(await page.evaluate(removeFrame, 'once the frame has every file')).toEqual(expected);
});

test('pyfence/guard loads no Pyodide', async ({ page, server }) => {
  const status = await page.evaluate(
    async () => (await pyfenceGuard.loadGuard()).parsePolicy('eval-syntax=arith').check('1 + 1').status,
  );
  expect(status).toBe('ok');
  expect(server.requestedNames).toEqual(['guard.wasm']);
});
