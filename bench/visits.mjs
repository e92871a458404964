// From opening a page to its first result, and the memory that the browser then holds.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { getBrowserMemory } from '../scripts/support/process-memory.ts';
import { getMedian } from './statistics.mjs';

const CHUNK_BYTES = 65_536;

/** A proxy that lets browsers cache. With `bitsPerSecond`, it also compresses, and its responses share that bandwidth. */
async function startProxy(origin, bitsPerSecond) {
  const files = new Map();
  const fetchFile = async (url) => {
    const response = await fetch(origin + url);
    const body = Buffer.from(await response.arrayBuffer());
    return [response.status, response.headers.get('content-type') ?? '', bitsPerSecond ? gzipSync(body) : body];
  };
  let linkIdleTime = 0;
  let sentBytes = 0;
  const server = createServer(async ({ url }, response) => {
    // Returns the count of body bytes sent since its last request.
    if (url === '/sent-bytes') {
      response.writeHead(200, { 'cache-control': 'no-store' }).end(String(sentBytes));
      return void (sentBytes = 0);
    }
    if (!files.has(url)) files.set(url, await fetchFile(url));
    const [status, type, body] = files.get(url);
    const encoding = bitsPerSecond ? { 'content-encoding': 'gzip' } : {};
    response.writeHead(status, {
      'content-type': type,
      'cache-control': 'max-age=3600',
      'content-length': body.length,
      ...encoding,
    });
    for (let offset = 0; bitsPerSecond && offset < body.length && !response.destroyed; offset += CHUNK_BYTES) {
      const chunk = body.subarray(offset, offset + CHUNK_BYTES);
      // The 5 ms make up for timers that fire late.
      linkIdleTime = Math.max(linkIdleTime, performance.now() - 5) + (chunk.length * 8000) / bitsPerSecond;
      await sleep(Math.max(linkIdleTime - performance.now(), 0));
      response.write(chunk);
      sentBytes += chunk.length;
    }
    response.end(bitsPerSecond ? undefined : body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    [Symbol.dispose]: () => (server.close(), server.closeAllConnections()),
  };
}

// Runs in the page.
async function timeFirstResult(side) {
  const startTime = performance.now();
  let value;
  if (side === 'stock') {
    value = await (await import('/bench/sides.mjs')).startStockWorker().run('6 * 7');
  } else {
    const { createSandbox, presets } = await import(`/${side}/index.js`);
    ({ value } = await (await createSandbox({ policy: presets.python })).run('6 * 7'));
  }
  if (value !== 42) throw new Error(`${side} returned ${value} for 6 * 7`);
  return performance.now() - startTime;
}

const timeFirstSympyResult = async (side) => (await import('/bench/snapshots.mjs')).timeFirstSympyResult(side);

async function measureVisit(context, url, side, timeResult = timeFirstResult) {
  await using page = await context.newPage();
  await page.goto(`${url}/bench/blank.html`);
  const initialMemory = getBrowserMemory();
  const takeSentBytes = async () => Number(await (await fetch(`${url}/sent-bytes`)).text());
  await takeSentBytes();
  const elapsedMs = await page.evaluate(timeResult, side);
  const megabytes = (await takeSentBytes()) / 1e6;
  // The deferred files arrive on loopback, caches are written, and the spare starts.
  await sleep(2000);
  const memory = getBrowserMemory() - initialMemory;
  return { elapsedMs, megabytes, memory };
}

const NETWORKS = [
  {
    roundCount: 7,
    hasReturnVisit: true,
    rows: [
      { name: 'first visit on loopback', minSpeedup: 2, select: ([first]) => first.elapsedMs },
      { name: 'return visit', minSpeedup: 5, select: ([, second]) => second.elapsedMs },
      { name: 'memory, with the spare worker', unit: 'MB', select: ([, second]) => second.memory },
    ],
  },
  {
    roundCount: 3,
    hasReturnVisit: true,
    timeResult: timeFirstSympyResult,
    rows: [
      { name: 'first visit with sympy', select: ([first]) => first.elapsedMs },
      { name: 'return visit with sympy', minSpeedup: 5, select: ([, second]) => second.elapsedMs },
    ],
  },
  {
    bitsPerSecond: 10e6,
    roundCount: 3,
    rows: [
      { name: 'first visit at 10 Mbit/s, gzipped', minSpeedup: 1.5, select: ([first]) => first.elapsedMs },
      { name: 'bytes before a first result, gzipped', unit: 'MB', maxMb: 5.5, select: ([first]) => first.megabytes },
    ],
  },
  {
    bitsPerSecond: 50e6,
    roundCount: 3,
    rows: [{ name: 'first visit at 50 Mbit/s, gzipped', minSpeedup: 1, select: ([first]) => first.elapsedMs }],
  },
];

export async function measureVisits(browser, origin, builds, { quick, rows: rowPattern = '' }) {
  const results = [];
  for (const { bitsPerSecond, roundCount, hasReturnVisit, timeResult, rows } of NETWORKS) {
    const selectedRows = rows.filter(({ name }) => new RegExp(rowPattern, 'i').test(name));
    if (selectedRows.length === 0) continue;
    using proxy = await startProxy(origin, bitsPerSecond);
    const samples = [...builds, 'stock'].map((side) => [side, []]);
    // The first round fills the proxy's own cache.
    for (let round = 0; round <= (quick ? 1 : roundCount); round++) {
      for (const [side, sideSamples] of samples) {
        await using context = await browser.newContext();
        const visits = [await measureVisit(context, proxy.url, side, timeResult)];
        if (hasReturnVisit) visits.push(await measureVisit(context, proxy.url, side, timeResult));
        if (round > 0) sideSamples.push(visits);
      }
    }
    for (const { select, ...row } of selectedRows) {
      const figures = samples.map(([side, sideSamples]) => [side, getMedian(sideSamples.map(select))]);
      results.push({ ...row, ...Object.fromEntries(figures) });
    }
  }
  return results;
}
