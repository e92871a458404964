import { expect, mapValues, test } from '../support/fixtures.mjs';

/** Calls `body(run)` in the page, where `run(source, names)` runs under presets.python. */
const withRun = (app, body) =>
  app.evaluate(`getSandbox({ policy: pyfence.presets.python, timeZone: 'UTC' }).then((sandbox) =>
    (${body})((source, names) => sandbox.run(source, { names })))`);

test('JavaScript values convert to Python', async ({ app }) => {
  const reprs = await withRun(app, async (run) => {
    const values = [null, undefined, true, -5, 2 ** 53 - 1, 2 ** 53, 0.5, -0, NaN, -(2n ** 70n), 'aé€😀\ud800'];
    values.push(
      new Uint8Array([1]),
      new Float32Array([1.5]),
      new Date(1500),
      new Set([1]),
      new Map([[[0, 1], { a: [] }]]),
    );
    return (await run('[repr(value) for value in values]', { values })).value;
  });
  expect(reprs).toEqual([
    ...['None', 'None', 'True', '-5', '9007199254740991', '9007199254740992.0', '0.5', '-0.0', 'nan'],
    ...['-1180591620717411303424', "'aé€😀\\ud800'", "b'\\x01'", '[1.5]'],
    'datetime.datetime(1970, 1, 1, 0, 0, 1, 500000, tzinfo=datetime.timezone.utc)',
    ...['{1}', "{(0, 1): {'a': []}}"],
  ]);
});

test('Python values convert to JavaScript', async ({ app }) => {
  const actual = await withRun(app, async (run) => {
    const value = async (source, names) => (await run(source, names)).value;
    const keys = await value("{'a': None, '__proto__': {'polluted': 1}}");
    const cycle = await run('a = [1]\na.append(a)\na');
    const huge = await run('2 ** 20000');
    const doubled = await run('a = []\nfor _ in range(100): a = [a, a]\na');
    return {
      none: await value("row['a'] is None", { row: { a: null } }),
      keys: [Object.keys(keys), Object.getPrototypeOf(keys) === Object.prototype, keys.polluted],
      map: [...(await value('{(0, 0): 2**64, 1: -2**53}'))],
      set: [...(await value('frozenset([1])'))],
      cycle: [cycle.value[1] === cycle.value, cycle.repr],
      huge: [huge.value === 2n ** 20000n, huge.repr],
      doubled: [doubled.value[0] === doubled.value[1], doubled.repr.length],
      bytes: [...(await value("bytearray(b'a')"))],
      date: (await value('import datetime\ndatetime.datetime(2020, 1, 2, 3, 4, 5, 6000)')).toISOString(),
      subclasses: await value(
        "import collections as c\nd = c.OrderedDict(a=1, b=2)\nd.move_to_end('a')\nc.Counter('aa'), list(d), d",
      ).then(JSON.stringify),
      others: await value('class A:\n def __repr__(self): 1 / 0\n1j, A()').then((objects) => objects.map(String)),
      repr: (await run("[(1,), (), {1: 'a'}, set(), {2}, 1.0, b'']")).repr,
    };
  });
  expect(actual).toEqual({
    none: true,
    keys: [['a', '__proto__'], true, undefined],
    map: [
      [[0, 0], 2n ** 64n],
      [1, -(2n ** 53n)],
    ],
    set: [1],
    cycle: [true, '[1, [...]]'],
    huge: [true, '<int object>'],
    doubled: [true, 50_001],
    bytes: [97],
    date: '2020-01-02T03:04:05.006Z',
    subclasses: '[{"a":2},["b","a"],{"b":2,"a":1}]',
    others: ['1j', '<A object>'],
    repr: "[(1,), (), {1: 'a'}, set(), {2}, 1.0, b'']",
  });
});

test('seeded random values survive a round trip', async ({ app }) => {
  const [sent, received] = await withRun(app, async (run) => {
    let state = 1;
    const getRandomInt = (bound) => (state = (state * 48271) % 2147483647) % bound;
    const generateText = () =>
      String.fromCharCode(
        ...Array.from({ length: getRandomInt(6) }, () => getRandomInt([128, 256, 65536][getRandomInt(3)])),
      );
    const generateItems = (depth) => Array.from({ length: getRandomInt(5) }, () => generateValue(depth + 1));
    const generators = [
      () => null,
      () => getRandomInt(2) === 0,
      () => getRandomInt(2 ** 31) * (getRandomInt(3) - 1) * 2 ** getRandomInt(22) + 0,
      () => getRandomInt(1e6) / 7,
      () => (BigInt(getRandomInt(1e9)) + 1n) << BigInt(53 + getRandomInt(99)),
      generateText,
      generateItems,
      (depth) => Object.fromEntries(generateItems(depth).map((value) => [generateText(), value])),
    ];
    const generateValue = (depth) => generators[getRandomInt(depth > 4 ? 6 : 8)](depth);
    const values = Array.from({ length: 2000 }, () => generateValue(0));
    const serialize = (value) => JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? `${part}n` : part));
    return [serialize(values), serialize((await run('values', { values })).value)];
  });
  expect(received).toBe(sent);
});

test('the code gets a copy, made at the call', async ({ app }) => {
  const { result, original } = await withRun(app, async (run) => {
    const rows = [1];
    const pending = run('rows.append(2)\nrows', { rows });
    rows.push(3);
    return { result: (await pending).value, original: rows };
  });
  expect(result).toEqual([1, 2]);
  expect(original).toEqual([1, 3]);
});

test('a value that exceeds a limit reports that limit, and the next run succeeds', async ({ app }) => {
  const results = await withRun(app, async (run) => {
    let deep = [];
    for (let i = 0; i < 5000; i++) deep = [deep];
    const formatFailure = ({ status, error }) => `${status} ${error.rule}`;
    return {
      largeInput: await run('1', { big: new Uint8Array(64_000_001) }).then(formatFailure),
      deepInput: await run('1', { deep }).then(formatFailure),
      largeResult: await run("['a' * 10**6] * 65").then(formatFailure),
      deepResult: await run('a = []\nfor _ in range(5000): a = [a]\na').then(formatFailure),
      largeSource: await run(`'${'a'.repeat(1_000_000)}'`).then(formatFailure),
      nextValue: (await run('len(big)', { big: new Uint8Array(60e6) })).value,
    };
  });
  expect(results).toEqual({
    largeInput: 'rejected maxValueBytes',
    deepInput: 'rejected maxValueBytes',
    largeResult: 'refused maxValueBytes',
    deepResult: 'refused maxValueBytes',
    largeSource: 'rejected maxSourceBytes',
    nextValue: 60e6,
  });
});

test('an invalid argument throws an error that names it', async ({ app }) => {
  const messages = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: pyfence.presets.python });
    // Each key is text that the error message must contain.
    const calls = {
      "'timeout'": sandbox.run('1', { timeout: 5 }),
      timeoutMs: sandbox.run('1', { timeoutMs: 0 }),
      function: sandbox.run('1', { names: { f() {} } }),
      '../x': sandbox.run('1', { files: { '../x': '' } }),
      'eval-timeout': sandbox.run('1', { limits: { 'eval-timeuot': 1 } }),
      source: sandbox.run(null),
      "'loop'": pyfence.createSandbox({ policy: 'eval-syntax=lop' }),
      "'polcy'": pyfence.createSandbox({ polcy: '' }),
    };
    return mapValues(calls, (call) =>
      call.then(
        () => null,
        ({ message }) => message,
      ),
    );
  });
  expect(Object.keys(messages)).toHaveLength(8);
  for (const [expectedText, message] of Object.entries(messages))
    expect.soft(message, expectedText).toContain(expectedText);
});
