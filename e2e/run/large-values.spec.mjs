// A large value is decoded over many tasks. The page's clock advances on each read, so no test depends on real speed.
import { expect, loadTestPage, test } from '../support/fixtures.mjs';

test.beforeEach(async ({ page, site }) => {
  await loadTestPage(page, site.url);
  await page.evaluate(async () => {
    window.sandbox = await getSandbox({ policy: pyfence.presets.unguarded });
    await window.sandbox.ready();
    const readClock = performance.now.bind(performance);
    window.clock = { offsetMs: 0, yieldCount: 0, onYield: undefined };
    performance.now = () => readClock() + (window.clock.offsetMs += 1);
    // The page yields to the event loop through a new channel.
    window.MessageChannel = class extends MessageChannel {
      constructor() {
        super();
        window.clock.onYield?.(++window.clock.yieldCount);
      }
    };
    window.clock.onYield = () => {};
  });
});

const COLLIDING_INTEGERS = '{i << 64 for i in range(3000)}';

for (const [title, source, check] of [
  ['colliding BigInt keys', COLLIDING_INTEGERS, 'value.size === 3000 && value.has(2999n << 64n)'],
  ['long keys', "{'a' * 17000 + str(i): i for i in range(300)}", "value['a'.repeat(17000) + 299] === 299"],
  ['a Latin-1 string', "'é' * 20_000_000", "value === 'é'.repeat(20_000_000)"],
  ['a UTF-16 string', "'a😀' * 3_000_000", "value === 'a😀'.repeat(3_000_000)"],
  ['a string with surrogates', "'\\ud800😀' * 2_000_000", "value === '\\ud800😀'.repeat(2_000_000)"],
  ['a huge int', '-(7 ** 300_000)', 'value === -(7n ** 300_000n)'],
  ['bytes', "b'ab' * 10_000_000", 'value.length === 20_000_000 && value.at(-1) === 98'],
  ['a wide dict', '{str(i): i for i in range(100_000)}', 'value[99_999] === 99_999'],
]) {
  test(`${title}: decoded over many tasks`, async ({ page }) => {
    const [isEqual, yieldCount] = await page.evaluate(
      `sandbox.run(${JSON.stringify(source)}, { timeoutMs: Infinity }).then(({ value }) => [${check}, clock.yieldCount])`,
    );
    expect(isEqual).toBe(true);
    expect(yieldCount).toBeGreaterThan(10);
  });
}

test('a large display is parsed over many tasks, and output stays in order', async ({ page }) => {
  const [isEqual, streams, yieldCount] = await page.evaluate(async () => {
    const source = `class A:\n def _repr_html_(self): return 'é"\\\\😀\\n' * 1_000_000\nprint(1)\ndisplay(A())\nprint(2)`;
    const streams = [];
    const onOutput = (_text, stream) => stream !== streams.at(-1) && streams.push(stream);
    const { displays } = await window.sandbox.run(source, { onOutput, timeoutMs: Infinity });
    return [displays[0]['text/html'] === 'é"\\😀\n'.repeat(1_000_000), streams, window.clock.yieldCount];
  });
  expect(isEqual).toBe(true);
  expect(streams).toEqual(['stdout', 'display', 'stdout']);
  expect(yieldCount).toBeGreaterThan(10);
});

test('a tool call with a large argument is dispatched before the next call', async ({ page }) => {
  const [sizes, yieldCount] = await page.evaluate(async (set) => {
    const sizes = [];
    const functions = { send: { call: ({ size }) => void sizes.push(size), async: true } };
    const source = `import asyncio\nawait asyncio.gather(send(${set}), send({1}))`;
    await window.sandbox.run(source, { functions, timeoutMs: Infinity });
    return [sizes, window.clock.yieldCount];
  }, COLLIDING_INTEGERS);
  expect(sizes).toEqual([3000, 1]);
  expect(yieldCount).toBeGreaterThan(10);
});

for (const rule of ['signal', 'eval-timeout']) {
  for (const entryPoint of ['kernel', 'map', 'tool']) {
    test(`${rule} interrupts the decoding of a ${entryPoint} value`, async ({ page }) => {
      const [status, actualRule, yieldCount] = await page.evaluate(
        async ([rule, entryPoint, source]) => {
          const { sandbox, clock } = window;
          const kernel = await sandbox.kernel();
          const controller = new AbortController();
          const options = { signal: controller.signal, timeoutMs: 600_000 };
          const functions = { send: { call() {}, async: true } };
          clock.yieldCount = 0;
          clock.onYield = (count) => {
            if (count !== 20) return;
            if (rule === 'signal') controller.abort();
            else clock.offsetMs += options.timeoutMs;
          };
          const { status, error } = await {
            kernel: () => kernel.run(source, options),
            map: async () => (await sandbox.map(source, [{}], { ...options, totalMs: Infinity }))[0],
            tool: () => kernel.run(`await send(${source})`, { ...options, functions }),
          }[entryPoint]();
          return [status, error?.rule, clock.yieldCount];
        },
        [rule, entryPoint, COLLIDING_INTEGERS],
      );
      expect({ status, rule: actualRule }).toEqual({ status: 'interrupted', rule });
      expect(yieldCount).toBeLessThan(25);
    });
  }
}

test('a value that needs one long engine operation is refused, and the kernel keeps its variables', async ({
  page,
}) => {
  const { results, variable } = await page.evaluate(async () => {
    const kernel = await window.sandbox.kernel();
    const results = [];
    await kernel.run('kept = 1');
    for (const source of ['set(range(2_000_000))', '[None] * 20_000_000', '1 << 100_000_000', "{'a' * 30_000_000}"]) {
      const { status, error } = await kernel.run(source, { timeoutMs: Infinity });
      results.push([status, error?.rule]);
    }
    return { results, variable: (await kernel.run('kept')).value };
  });
  expect(results).toEqual(Array(4).fill(['refused', 'maxValueBytes']));
  expect(variable).toBe(1);
});
