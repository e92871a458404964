import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';
import type { WorkerSpec } from '../../js/pool/lease.ts';
import { type ProviderOptions, WorkerProvider } from '../../js/pool/provider.ts';
import type { Wheel } from '../../js/protocol/operations.ts';
import { isSettled, mockClock } from './support/clock.ts';
import { FakeHost, LIMITS, type RequestHandler } from './support/fake-host.ts';

const REUSABLE: WorkerSpec = { contents: 'setup', reuse: 'always' };
const SETUP = { source: 'table = {}', profiles: {}, isLearning: false };
const WHEEL_NAME = 'shapes-1.0-py3-none-any.whl';
const PREPARED = { packages: [WHEEL_NAME], setup: SETUP, timeZone: 'Asia/Tokyo' };
const WHEEL: Wheel = {
  name: 'extra.whl',
  url: 'extra.whl',
  content: new Uint8Array(),
  installDirectory: 'site',
  isDirectDependency: true,
};

// One result that satisfies the schema of each operation used here.
const replyWithSuccess: RequestHandler = (_received, worker) =>
  worker.reply({
    failedWheel: null,
    unloadedNames: ['shapes.a', 'shapes.b'],
    names: ['table'],
    status: 'pass',
    got: null,
    expected: null,
  });

function createProvider(
  context: TestContext,
  options: Partial<ProviderOptions> = {},
  handleRequest = replyWithSuccess,
) {
  const clock = mockClock(context);
  const host = new FakeHost(handleRequest);
  // The last one is returned for any key.
  const storedSnapshots: Blob[] = [];
  const provider = new WorkerProvider(host, {
    snapshotCache: {
      read: () => Promise.resolve(storedSnapshots.at(-1)),
      write: (_key, content) => Promise.resolve(void storedSnapshots.push(content)),
    },
    limits: LIMITS,
    maxLeakedThreads: 4,
    timeZone: 'UTC',
    packages: [],
    ...options,
  });
  /** Holds a lease for one request, and returns its client. */
  const useLease = async (spec: WorkerSpec, isClean = true) => {
    using lease = provider.createLease(spec);
    const { client } = await lease.connect();
    await client.request('runTest', { index: 0, seconds: 1 }, { timeoutMs: 1000 });
    lease.isClean = isClean;
    return client;
  };
  return { clock, host, provider, storedSnapshots, useLease };
}

test('a clean worker serves the next lease without a restore', async (context) => {
  const { host, useLease } = createProvider(context);
  assert.equal(await useLease(REUSABLE), await useLease(REUSABLE));
  assert.deepEqual(host.workers[0]?.history, ['runTest', 'runTest']);
});

test('a worker that is not clean is restored first', async (context) => {
  const { host, useLease } = createProvider(context);
  await useLease(REUSABLE, false);
  await useLease(REUSABLE);
  assert.deepEqual(host.workers[0]?.history, ['runTest', 'restore', 'runTest']);
});

test('a worker that is neither clean nor restorable is terminated', async (context) => {
  const { useLease } = createProvider(context, {}, (received, worker) => {
    worker.isRestorable = false;
    replyWithSuccess(received, worker);
  });
  assert.equal((await useLease(REUSABLE, false)).isAlive, false);
});

test('a worker whose capture failed is not restored, and the next one runs `setup` again', async (context) => {
  const { host, useLease } = createProvider(context, { setup: SETUP });
  host.commandBehavior.canCapture = false;
  assert.equal((await useLease(REUSABLE, false)).isAlive, false);
  await useLease(REUSABLE, false);
  assert.deepEqual(host.histories, Array(2).fill(['setUp', 'captureSnapshot', 'runTest']));
});

test("reuse 'before' takes an idle worker and terminates it afterwards", async (context) => {
  const { useLease } = createProvider(context);
  const idleClient = await useLease(REUSABLE);
  assert.equal(await useLease({ ...REUSABLE, reuse: 'before' }), idleClient);
  assert.equal(idleClient.isAlive, false);
});

test("reuse 'never' takes a fresh worker and terminates it afterwards", async (context) => {
  const { useLease } = createProvider(context);
  const idleClient = await useLease(REUSABLE);
  assert.equal((await useLease({ contents: 'setup', reuse: 'never' })).isAlive, false);
  assert.equal(idleClient.isAlive, true);
});

test("a worker that has a lease's own wheels serves only leases with the same", async (context) => {
  const { useLease } = createProvider(context);
  const client = await useLease({ ...REUSABLE, wheels: [WHEEL] });
  assert.notEqual(await useLease(REUSABLE), client);
  assert.equal(await useLease({ ...REUSABLE, wheels: [WHEEL] }), client);
});

const INSTALL = ['install', 'importModules', 'captureSnapshot'];

for (const [contents, expectedHistory] of [
  ['nothing', ['setTimeZone', 'runTest']],
  ['packages', [...INSTALL, 'setTimeZone', 'runTest']],
  ['setup', [...INSTALL, 'setTimeZone', 'setUp', 'importModules', 'captureSnapshot', 'runTest']],
] as const) {
  test(`contents '${contents}' sends ${expectedHistory.join(', ')}`, async (context) => {
    const { host, useLease } = createProvider(context, PREPARED);
    await useLease({ contents, reuse: 'never' });
    assert.deepEqual(host.workers[0]?.history, expectedHistory);
  });
}

const FRESH: WorkerSpec = { contents: 'packages', reuse: 'never' };
const WITH_PACKAGES = { packages: [WHEEL_NAME] };
const countRequests = ({ histories }: FakeHost, name: string): number =>
  histories.flat().filter((entry) => entry === name).length;

test('concurrent leases share one download and one snapshot, in separate workers', async (context) => {
  const { host, useLease } = createProvider(context, WITH_PACKAGES);
  const clients = await Promise.all([useLease(FRESH), useLease(FRESH), useLease(FRESH)]);
  assert.equal(new Set(clients).size, 3);
  assert.deepEqual(host.histories, [
    [...INSTALL, 'runTest'],
    ['loadSnapshot', 'runTest'],
    ['loadSnapshot', 'runTest'],
  ]);
  assert.deepEqual(host.downloadedNames, [WHEEL_NAME]);
});

test('`waitForSpare` loads the packages, and leaves a spare that has their snapshot', async (context) => {
  const { host, provider, useLease } = createProvider(context, WITH_PACKAGES);
  await provider.waitForSpare();
  assert.deepEqual(host.histories, [INSTALL, ['loadSnapshot']]);
  await useLease(FRESH);
  assert.deepEqual(host.histories, [INSTALL, ['loadSnapshot', 'runTest']]);
});

test('a spare is not handed out while too many busy workers are terminating', async (context) => {
  const { clock, provider } = createProvider(context, WITH_PACKAGES);
  using busyLease = provider.createLease(FRESH);
  const { client } = await busyLease.connect();
  await provider.waitForSpare();
  void client.request('runTest', { index: 0, seconds: 1 }, { timeoutMs: Infinity });
  client.terminate();
  using lease = provider.createLease({ ...FRESH, maxLeakedThreads: 0 });
  const connection = lease.connect();
  assert.equal(await isSettled(connection), false);
  clock.advance(2500);
  assert.equal((await connection).client.isAlive, true);
});

test('only the unloaded modules among the imports select a snapshot', async (context) => {
  const { host, useLease } = createProvider(context, WITH_PACKAGES);
  for (const imports of [['shapes'], ['shapes', 'shapes.a'], ['shapes.a', 'shapes.Circle'], ['shapes.b'], ['other']])
    await useLease({ ...FRESH, imports });
  const importedNames = host.workers.flatMap(({ requests }) =>
    requests.flatMap(({ name, request }) => (name === 'importModules' ? request.names : [])),
  );
  assert.deepEqual(importedNames, ['shapes.a', 'shapes.b']);
  assert.equal(countRequests(host, 'captureSnapshot'), 3);
});

test('the cache gets the snapshot of the packages, and none with `setup` or imports', async (context) => {
  const { host, storedSnapshots, useLease } = createProvider(context, PREPARED);
  await useLease({ contents: 'setup', reuse: 'never', imports: ['shapes.a'] });
  assert.equal(countRequests(host, 'captureSnapshot'), 3);
  assert.deepEqual(await Promise.all(storedSnapshots.map((content) => content.text())), [INSTALL.join()]);
});

test('a stored snapshot replaces the installation', async (context) => {
  const { host, storedSnapshots, useLease } = createProvider(context, WITH_PACKAGES);
  storedSnapshots.push(new Blob(['stored']));
  await useLease(FRESH);
  assert.deepEqual(host.histories, [['loadSnapshot', 'importModules', 'runTest']]);
  assert.equal(storedSnapshots.length, 1);
});

test('a snapshot that does not load is built and stored again', async (context) => {
  const { host, storedSnapshots, useLease } = createProvider(context, WITH_PACKAGES);
  storedSnapshots.push(new Blob(['outdated']));
  host.commandBehavior.canLoad = false;
  await useLease(FRESH);
  await useLease(FRESH);
  const attempt = [['loadSnapshot'], [...INSTALL, 'runTest']];
  assert.deepEqual(host.histories, [...attempt, ...attempt]);
  assert.equal(storedSnapshots.length, 3);
});

test('many sets of packages keep a bounded number of snapshots and workers', async (context) => {
  const { host, provider, useLease } = createProvider(context, { snapshotCache: undefined });
  const createSpec = (index: number): WorkerSpec => ({ ...REUSABLE, wheels: [{ ...WHEEL, url: `${index}.whl` }] });
  for (let index = 0; index < 12; index++) {
    await useLease(createSpec(index));
    await provider.waitForSpare();
  }
  // Three idle workers, two spares with snapshots and one without.
  assert.equal(host.workers.filter(({ isTerminated }) => !isTerminated).length, 6);
  await useLease(createSpec(4));
  assert.equal(countRequests(host, 'install'), 12);
  await useLease(createSpec(3));
  assert.equal(countRequests(host, 'install'), 13);
});

test('a `setup` that raises rejects with its traceback and terminates the worker', async (context) => {
  const error = { code: 'exception', type: 'KeyError', message: '1', line: 1, traceback: 'Traceback: KeyError' };
  const { host, useLease } = createProvider(context, { setup: SETUP }, (_received, worker) =>
    worker.reply({ names: [] }, error),
  );
  await assert.rejects(useLease(REUSABLE), { message: 'setup failed:\nTraceback: KeyError' });
  assert.equal(host.workers[0]?.isTerminated, true);
});

test('a lease that is disposed while its worker starts terminates that worker', async (context) => {
  const { host, provider } = createProvider(context);
  const lease = provider.createLease(REUSABLE);
  const connection = lease.connect();
  lease[Symbol.dispose]();
  await assert.rejects(connection, /disposed/);
  assert.equal(host.workers[0]?.isTerminated, true);
});
