// The security boundary, against unguarded Python and against JavaScript in a compromised worker.
import { serve } from '../../scripts/support/static-server.ts';
import { expect, MOUNTS, py, test } from '../support/fixtures.mjs';
import { encode } from '../../js/protocol/codec/encode.ts';
import { openPageWithWorkerScript } from '../support/inject-worker-script.mjs';

/** `leakUrls` collects the requests that only an escape from the worker could make. */
async function startMonitoredServer() {
  const site = await serve(MOUNTS);
  const leakUrls = [];
  site.server.on('request', ({ url }) => url.includes('leak') && leakUrls.push(url));
  site.server.on('upgrade', ({ url }, socket) => (leakUrls.push(url), socket.destroy()));
  return { ...site, leakUrls };
}

test('unguarded Python has no bridge to JavaScript and no socket', async ({ browser }) => {
  using site = await startMonitoredServer();
  await using page = await openPageWithWorkerScript(browser, site.url, () => {});
  const source = py`
    import importlib, socket, urllib.request
    def get_error_type(attempt):
        try: attempt()
        except Exception as error: return type(error).__name__
    modules = 'js', 'pyodide', 'pyodide.ffi', 'pyodide.http', 'pyodide_js', '_pyodide_core'
    attempts = [lambda: socket.create_connection(('127.0.0.1', port)), lambda: urllib.request.urlopen(url + '/leak')]
    {get_error_type(lambda: importlib.import_module(name)) for name in modules}, [get_error_type(attempt) for attempt in attempts]`;
  const result = await page.evaluate(
    async ([source, url]) => {
      const sandbox = await getSandbox({ policy: pyfence.presets.unguarded });
      const { value, text } = await sandbox.run(source, { names: { url, port: Number(location.port) } });
      return value ? { importErrors: [...value[0]], networkErrors: value[1] } : text;
    },
    [source, site.url],
  );
  expect(result).toEqual({ importErrors: ['ModuleNotFoundError'], networkErrors: ['PermissionError', 'URLError'] });
  expect(site.leakUrls).toEqual([]);
});

// Tries each API that could reach the network or storage, and sends the names of those that succeed as output.
function probeWorker(url) {
  const waitForEvent = (create, event) =>
    new Promise((resolve, reject) => {
      const target = create();
      target[event] = resolve;
      target.onerror = reject;
    });
  const inner = `fetch('${url}/leak-nested').then(() => postMessage(true), () => postMessage(false))`;
  const attempts = {
    control: () => crypto.getRandomValues(new Uint8Array(1)),
    fetch: () => fetch(`${url}/leak-fetch`, { mode: 'no-cors', credentials: 'include' }),
    xhr() {
      const request = new XMLHttpRequest();
      request.open('GET', `${url}/leak-xhr`, false);
      request.send();
    },
    import: () => import(`${url}/leak.js`),
    importScripts: () => self.importScripts(`${url}/leak-script.js`),
    socket: () => waitForEvent(() => new WebSocket(`${url.replace('http', 'ws')}/leak-socket`), 'onopen'),
    events: () => waitForEvent(() => new EventSource(`${url}/leak-events`), 'onopen'),
    font: () => new FontFace('a', `url(${url}/leak-font)`).load(),
    worker: () => waitForEvent(() => new Worker(`${url}/leak-worker.js`), 'onmessage'),
    async nested() {
      const { data: isFetched } = await waitForEvent(
        () => new Worker(URL.createObjectURL(new Blob([inner]))),
        'onmessage',
      );
      if (!isFetched) throw new Error('the nested worker could not fetch');
    },
    eval: () => (0, eval)('1'),
    database: () => waitForEvent(() => indexedDB.open('secrets'), 'onsuccess'),
    caches: () => caches.keys(),
    files: () => navigator.storage.getDirectory(),
    cookies: () => cookieStore.getAll(),
    broadcast: () => Promise.reject(new BroadcastChannel('secrets').postMessage('leak')),
  };
  const pendingAttempts = Object.entries(attempts).map(([name, attempt]) =>
    (async () => attempt())().then(
      () => name,
      () => [],
    ),
  );
  onWorkerPort((port) =>
    port.addEventListener('message', async (event) => {
      if (event.data.type !== 'request') return;
      event.stopImmediatePropagation();
      const text = JSON.stringify([origin, ...(await Promise.all(pendingAttempts)).flat()]);
      port.postMessage({ nonce: event.data.nonce, ...createOutputMessage(0, text) });
      port.postMessage({ nonce: event.data.nonce, type: 'crashed', message: 'done' });
    }),
  );
}

test("JavaScript in a worker reaches neither the server nor the page's cookies or storage", async ({ browser }) => {
  using site = await startMonitoredServer();
  await using page = await openPageWithWorkerScript(browser, site.url, `() => (${probeWorker})('${site.url}')`);
  const outcome = await page.evaluate(async () => {
    const received = [];
    document.cookie = localStorage.secret = 'secret=1';
    new BroadcastChannel('secrets').onmessage = window.onmessage = ({ data }) => received.push(data);
    const sandbox = await getSandbox({ policy: pyfence.presets.unguarded });
    // The probes reply in place of Python, and a busy browser can take seconds to refuse them all.
    const { stdout } = await sandbox.run('1', { timeoutMs: 120_000 });
    const [origin, ...succeeded] = JSON.parse(stdout);
    return { origin, succeeded, received };
  });
  expect(outcome).toEqual({ origin: 'null', succeeded: ['control'], received: [] });
  expect(site.leakUrls).toEqual([]);
});

// A worker has neither `localStorage` nor `document`, so these probes run in the frame that starts it.
function probeWindow() {
  const attempts = {
    storage: () => localStorage.length,
    cookies: () => document.cookie,
    dom: () => top.document.title,
  };
  function report() {
    const outcomes = Object.entries(attempts).map(([name, attempt]) => {
      try {
        attempt();
        return [name, 'allowed'];
      } catch (error) {
        return [name, error.name];
      }
    });
    top.postMessage({ isPage: window === top, ...Object.fromEntries(outcomes) }, '*');
  }
  // Firefox runs an init script twice in a frame.
  if (window.isProbed) return;
  window.isProbed = true;
  // Only the frame that starts workers is sent a port. The relay and the CSP probe are other frames.
  if (window === top) report();
  else addEventListener('message', ({ ports }) => ports.length > 0 && report());
}

test("JavaScript in the frame reaches neither the page's cookies, its storage nor its DOM", async ({ page, site }) => {
  await page.addInitScript(() => {
    window.probes = [];
    if (window === top) addEventListener('message', ({ data }) => window.probes.push(data));
  });
  await page.addInitScript(probeWindow);
  await page.goto(site.url);
  await page.evaluate(() => window.loaded.then(getSandbox).then((sandbox) => sandbox.ready()));
  await expect
    .poll(() => page.evaluate(() => window.probes))
    .toEqual([
      { isPage: true, storage: 'allowed', cookies: 'allowed', dom: 'allowed' },
      { isPage: false, storage: 'SecurityError', cookies: 'SecurityError', dom: 'SecurityError' },
    ]);
});

test('by its first request, a worker has no Cache API and can start no other worker', async ({ browser, site }) => {
  await using page = await openPageWithWorkerScript(browser, site.url, () =>
    onWorkerPort((port) =>
      port.addEventListener('message', ({ data: { type, nonce } }) => {
        if (type !== 'request') return;
        const present = ['caches', 'Worker', 'SharedWorker', 'crypto'].filter((name) => name in self);
        port.postMessage({ nonce, ...createOutputMessage(0, present.join()) });
      }),
    ),
  );
  const run = async () => (await (await getSandbox({ policy: pyfence.presets.unguarded })).run('1')).stdout;
  expect(await page.evaluate(run)).toBe('crypto');
});

test("the frame has no name and is not among the window's frames, so a site that embeds the page cannot navigate it", async ({
  app,
}) => {
  const outcome = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const { value } = await sandbox.run('6 * 7');
    const outer = document.querySelector('pyfence-frame').shadowRoot.querySelector('iframe');
    const inner = outer.contentDocument?.querySelector('iframe') ?? outer;
    return { value, frameCount: window.frames.length, names: outer.name + inner.name, sandbox: inner.sandbox.value };
  });
  expect(outcome).toEqual({ value: 42, frameCount: 0, names: '', sandbox: 'allow-scripts' });
});

test('a sandbox works in a page that is embedded, or is itself sandboxed', async ({ page }) => {
  using site = await serve(MOUNTS, { headers: { 'access-control-allow-origin': '*' } });
  await page.goto(site.url);
  const script = `const { createSandbox, presets } = await import('${site.url}/dist/index.js');
    parent.postMessage((await (await createSandbox({ policy: presets.calculator })).run('6 * 7')).value, '*');`;
  for (const sandbox of ['allow-scripts allow-same-origin', 'allow-scripts']) {
    const received = await page.evaluate(
      ([sandbox, srcdoc]) => {
        document.body.append(Object.assign(document.createElement('iframe'), { sandbox, srcdoc }));
        return new Promise((resolve) => (window.onmessage = ({ data }) => resolve(data)));
      },
      [sandbox, `<script type="module">${script}</script>`],
    );
    expect(received, sandbox).toBe(42);
  }
});

// Commits the protocol violation that a request's source names. `violation:replay` resends the previous valid reply.
function violateProtocol(toolCallBytes) {
  const createBytes = (...numbers) => new Uint8Array(numbers);
  onWorkerPort((port) => {
    const send = port.postMessage.bind(port);
    let lastReply;
    port.postMessage = (message) => send(message.type === 'reply' ? (lastReply = message) : message);
    port.addEventListener('message', (event) => {
      const { nonce, body = createBytes() } = event.data;
      const violation = /violation:(\w+)/.exec(new TextDecoder().decode(body))?.[1];
      if (!violation) return;
      event.stopImmediatePropagation();
      const flood = (message) => Array.from({ length: 20_000 }, () => send({ nonce, ...message }));
      ({
        replay: () => send(lastReply),
        nonObject: () => send(null),
        garbage: () => send({ nonce, type: 'reply', body: createBytes(11, 255, 255, 255, 127) }),
        shape: () => send({ nonce, type: 'reply', body: createBytes(2) }),
        oversized: () => send({ nonce, type: 'reply', body: new Uint8Array(150e6) }),
        output: () => send({ nonce, ...createOutputMessage(0, 'x'.repeat(2e6)) }),
        chunk: () => send({ nonce, type: 'output', body: createBytes(0, 9, 0, 0, 0, 65) }),
        display: () => send({ nonce, ...createOutputMessage(2, '{"text/plain":1}') }),
        flood: () => flood(createOutputMessage(0, 'A')),
        calls: () => flood({ type: 'call', body: new Uint8Array(toolCallBytes) }),
        unwritable: () => send({ nonce, type: 'unwritable', message: {} }),
        unsendable: () => {
          const { port1 } = new MessageChannel();
          send({ nonce, type: 'reply', body: { length: 1e6, buffer: 1 }, port1 }, [port1]);
        },
        // Repeatedly sends a forged message to its own port and to the frame.
        forgery: () =>
          setInterval(() => [send, postMessage].forEach((post) => post({ ...lastReply, id: 1, type: 'terminate' })), 1),
      })[violation]();
    });
  });
}

test('a worker that breaks the protocol fails its own run, and cannot affect another', async ({ browser, site }) => {
  const toolCall = encode({ type: 'tool', id: 1, name: 'f', args: [], keywords: {} });
  await using page = await openPageWithWorkerScript(browser, site.url, `() => (${violateProtocol})([${toolCall}])`);
  const violations =
    'replay nonObject garbage shape oversized output chunk display flood calls unsendable forgery'.split(' ');
  const { outcomes, gradeErrors } = await page.evaluate(async (violations) => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    const [compromised, unaffected] = [await sandbox.kernel(), await sandbox.kernel()];
    const outcomes = [];
    for (const violation of violations) {
      let callCount = 0;
      await compromised.run('"forged"');
      const other = unaffected.run('import time\ntime.sleep(0.05)\n"unaffected"');
      const { status } = await compromised.run(`"violation:${violation}"`, {
        functions: { f: () => ++callCount },
        maxCalls: 5,
      });
      outcomes.push({ violation, status, otherValue: (await other).value, callCount });
    }
    const gradeErrors = [];
    const source = 'def f(): pass # violation:';
    for (const violation of ['shape', 'garbage', 'nonObject', 'unwritable']) {
      gradeErrors.push(
        (await sandbox.grade({ fname: 'f', source: source + violation, tests: ['assert f() is None'] })).error,
      );
    }
    return { outcomes, gradeErrors };
  }, violations);
  expect(outcomes).toEqual(
    violations.map((violation) => ({
      violation,
      status: 'crashed',
      otherValue: 'unaffected',
      callCount: violation === 'calls' ? 5 : 0,
    })),
  );
  expect(gradeErrors).toEqual(Array(4).fill('no check result'));
});
