// Runs in the page. Times each of the browser's own steps in a short run and in a return visit.
import { isRowSelected } from './settings.mjs';
import { openSide } from './sides.mjs';
import { measureMedian, timeCalls } from './timing.mjs';

const ECHO = `const echo = (port) => (port.onmessage = ({ data, ports }) => (ports[0] ? echo(ports[0]) : port.postMessage(data)));
  echo(self);`;
const FRAME = `<script>
  const worker = new Worker(URL.createObjectURL(new Blob([${JSON.stringify(ECHO)}])));
  onmessage = ({ data, ports }) => worker.postMessage(data, [...ports]);
  worker.onmessage = ({ data }) => parent.postMessage(data, '*');
</script>`;
const FILES = ['pyodide.bin', 'snapshot.bin', 'runtime.bin', 'worker.bin'];

async function createEchoMeasures() {
  const pageWorker = new Worker(URL.createObjectURL(new Blob([ECHO])));
  const frame = Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts', srcdoc: FRAME });
  await new Promise((resolve) => document.body.append(Object.assign(frame, { onload: resolve })));
  const { port1, port2 } = new MessageChannel();
  frame.contentWindow.postMessage(null, '*', [port2]);
  let resolveEcho;
  pageWorker.onmessage = port1.onmessage = window.onmessage = () => resolveEcho();
  const timeEcho = (send) => () =>
    timeCalls(() => new Promise((resolve) => ((resolveEcho = resolve), send(new Uint8Array(40)))), 400);
  return {
    "echo, the page's own worker": timeEcho((data) => pageWorker.postMessage(data)),
    "echo, a port to the frame's worker": timeEcho((data) => port1.postMessage(data)),
    'echo, relayed by the frame': timeEcho((data) => frame.contentWindow.postMessage(data, '*')),
  };
}

async function createVisitMeasures() {
  // pyfence caches its assets decompressed, with the file name as the key's path.
  (await openSide('current', {})).close();
  const cache = await caches.open('pyfence');
  const findKey = async (name) =>
    (await cache.keys()).findLast(({ url }) => new URL(url).pathname === `/${name}`) ??
    new Promise((resolve) => setTimeout(() => resolve(findKey(name)), 100));
  const keys = await Promise.all(FILES.map(findKey));
  const readFiles = () => Promise.all(keys.map(async (key) => (await cache.match(key)).arrayBuffer()));
  const contents = await readFiles();
  // A custom section with a new name each time, or the browser would return its cached module.
  let serial = 0;
  const createUniqueModuleBytes = () => new Blob([contents[0], Uint8Array.of(0, 2, 1, 65 + serial++)]).arrayBuffer();
  return {
    'read the files from the cache': () => timeCalls(readFiles),
    'hash them': () =>
      timeCalls(() => Promise.all(contents.map((content) => crypto.subtle.digest('SHA-256', content)))),
    'compile Pyodide': () => createUniqueModuleBytes().then((bytes) => timeCalls(() => WebAssembly.compile(bytes))),
  };
}

export async function measureOverhead() {
  const rows = [];
  for (const [name, measure] of Object.entries({ ...(await createEchoMeasures()), ...(await createVisitMeasures()) })) {
    if (isRowSelected(name)) rows.push({ name, current: await measureMedian(7, measure) });
  }
  return rows;
}
