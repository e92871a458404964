// No effect of one run or one `map` item is visible in another.
import { readFileSync } from 'node:fs';
import { getCorpusPath } from '../support/corpus.mjs';
import { expect, py, test } from '../support/fixtures.mjs';
import { presets } from '../support/run-cases.mjs';

const runInOrder = (app, options, steps) =>
  app.evaluate(
    async ([options, steps]) => {
      const sandbox = await getSandbox(options);
      const results = [];
      for (const step of steps) results.push(await sandbox.run(...[step].flat()));
      return results;
    },
    [options, steps],
  );

const ALLOCATE = 'len([[] for _ in range(300_000)])';

// Each is [the first run, the second run, the text that a fresh worker gives for the second, the first's status].
const LEAKS = {
  'a variable': ['x = 1', "'x' in dir()", 'False'],
  'a file': ["open('left', 'w').close()", "try: open('left')\nexcept FileNotFoundError: print('absent')", 'absent'],
  'an input file': [['1', { files: { left: '' } }], "try: open('left')\nexcept OSError: print('absent')", 'absent'],
  'unread input': [['1', { stdin: 'left' }], "try: input()\nexcept EOFError: print('empty')", 'empty'],
  'a closed stream': ['try: quit()\nexcept SystemExit: pass', ['input()', { stdin: 'line' }], "'line'"],
  "a module's list": ['import calendar\ncalendar.mdays[1] = 0', 'import calendar\ncalendar.mdays[1]', '31'],
  "decimal's context": [
    'import decimal\ndecimal.getcontext().prec = 3',
    'import decimal\ndecimal.getcontext().prec',
    '28',
  ],
  'a replaced decimal context': [
    'import decimal\ndecimal.setcontext(decimal.Context(3))',
    'import decimal\ndecimal.getcontext().prec',
    '28',
  ],
  'a registered virtual subclass': [
    'import collections\ncollections.UserDict.register(int)',
    'import collections\nisinstance(1, collections.UserDict)',
    'False',
  ],
  'an unbound __init__': [
    "import json; json.JSONEncoder.__init__(json.JSONEncoder, separators=('!', '?'))",
    'import json; json.dumps([1, 2])',
    "'[1, 2]'",
    'refused',
  ],
  'a subclass hook': [
    'from collections.abc import Sequence\nclass S(Sequence):\n __subclasshook__ = classmethod(lambda *_: True)\nisinstance(5, Sequence)',
    'from collections.abc import Sequence\nisinstance(5, Sequence)',
    'False',
  ],
  "an enum's cache": [
    'import re\nclass N(int): secret = 1\nre.RegexFlag(N(2**20))',
    'import re\ntype(re.RegexFlag(2**20).value).__name__',
    "'int'",
  ],
  'a finalizer': ['class A: __del__ = staticmethod(print)\na = A()\na.cycle = a', ALLOCATE, '300000'],
  'a finalizer of a class from type()': [
    "a = type('A', (list,), {'__del__': print})()\na.append(a)",
    ALLOCATE,
    '300000',
  ],
  'a finalizer that creates another cycle': [
    "class A:\n def __del__(self): print('late'); A().cycle = self\na = A()\na.cycle = a",
    ALLOCATE,
    '300000',
  ],
  'a generator in a cycle': [
    "def g(xs):\n try: yield\n finally: print('late')\nxs = []\nxs.append(g(xs))\nnext(xs[0])",
    ALLOCATE,
    '300000',
  ],
  'a raised call depth': [
    ['1', { limits: { maxCallDepth: 100_000 } }],
    'import sys\nsys.getrecursionlimit() < 10_000',
    'True',
  ],
};

for (const [name, [first, second, expectedText, firstStatus = 'ok']] of Object.entries(LEAKS)) {
  test(`${name} does not leak into the next run`, async ({ app }) => {
    const [firstResult, secondResult] = await runInOrder(app, { policy: presets.python }, [first, second]);
    expect(firstResult.status, firstResult.text).toBe(firstStatus);
    expect(secondResult).toMatchObject({ status: 'ok', text: expectedText, stderr: '' });
  });
}

test('each run generates different random numbers', async ({ app }) => {
  for (const setup of [undefined, 'x = 1', 'import random\nrandom.random()']) {
    const results = await runInOrder(
      app,
      { policy: presets.python, setup },
      Array(4).fill('import random\nrandom.random()'),
    );
    expect(new Set(results.map(({ value }) => value)).size, setup).toBe(4);
  }
});

test('a seed from setup applies in each run', async ({ app }) => {
  const options = { policy: presets.python, setup: 'import random\nrandom.seed(1)' };
  const results = await runInOrder(app, options, Array(3).fill('import random\nrandom.random()'));
  expect(results.map(({ value }) => value)).toEqual(Array(3).fill(0.13436424411240122));
});

test("each run finds setup's files and modules as setup left them", async ({ app }) => {
  const setup = "import calendar\ncalendar.mdays[0] = 7\nwith open('log', 'w') as log: log.write('ab')";
  const source = py`
    import calendar
    calendar.mdays[0] += 1
    with open('log', 'r+') as log:
        text = log.read()
        log.seek(0)
        log.write('changed')
    calendar.mdays[0], text`;
  const results = await runInOrder(app, { policy: presets.python, setup }, Array(3).fill(source));
  expect(results.map(({ text }) => text)).toEqual(Array(3).fill("(8, 'ab')"));
});

test('a deleted library file is restored for the next run', async ({ app }) => {
  const policy = `${presets.python}eval-import=os`;
  const steps = [
    "import os\nos.chmod('/lib', 0o777)\nos.rename('/lib/python314.zip', '/lib/moved')\nos.chdir('/tmp')",
    'import os, difflib\nos.getcwd(), sorted(os.listdir("/lib"))',
  ];
  const results = await runInOrder(app, { policy }, steps);
  expect(results.map(({ text }) => text)).toEqual(['None', "('/home/pyodide', ['python3.14', 'python314.zip'])"]);
});

const HOSTILE_RUNS = [
  ...Object.values(LEAKS).map(([first]) => first),
  '1 / 0',
  "'a'.encode('ascii'), 'é'.encode('cp1252'), b'a'.decode('utf-16', 'replace')",
  "'a'.encode('no such codec')",
  '~True',
  "exec('import logging\\nlogging.basicConfig()')",
  "getattr(type(exit), '__call__')",
  'display([1])',
  'def f(): pass\nf.count = 1',
  'def f[T](x: T): pass\nint | str, list[int]',
  'raise ExceptionGroup("group", [ValueError()])',
  'async def f(): pass\nawait f()',
  'async def g(): yield\nit = g()\nit.asend(None)',
  "print('text', flush=True)",
  "int('1' * 4000) ** 3 // 7",
  ['while True: pass', { timeoutMs: 20 }],
  'import sys\nsys.stdout.close()',
  'import sys\nsys.set_int_max_str_digits(700)\nsys.setrecursionlimit(99)\nsys.argv.append(1)',
  'import contextlib, io\ncontextlib.redirect_stdout(io.StringIO()).__enter__()',
  "import re\nre.compile('cached')",
  "import collections\ncollections.UserDict.register(int)\ncollections.namedtuple('P', 'x')",
  "import csv\ncsv.register_dialect('mine')\ncsv.field_size_limit(1)",
  "import logging\nlogging.getLogger('mine').setLevel(1)\nlogging.addLevelName(7, 'SEVEN')",
  'import typing\ntyping.List[int]\n@typing.overload\ndef f(): pass',
  "import datetime\ndatetime.datetime.strptime('2020', '%Y')",
  'import string\nstring.Template.delimiter\nclass T(string.Template): pass',
  'import asyncio\nasyncio.set_event_loop(asyncio.new_event_loop())',
];

test('module and class state is the same before and after a seeded set of hostile runs', async ({ app }) => {
  // A run with `objects` would use another worker, so the trusted probe is reached through a module.
  const modules = [...presets.python.matchAll(/^eval-import=(.*)/gm)].map(([, names]) => names).join(', ');
  const setup = `${readFileSync(getCorpusPath('shared_state.py'), 'utf8')}\nimport calendar\ncalendar.describe_state = describe_state`;
  let seed = 1;
  const getRandomIndex = () => (seed = (seed * 48271) % 2147483647) % HOSTILE_RUNS.length;
  const rounds = [
    HOSTILE_RUNS,
    ...Array.from({ length: 3 }, () => Array.from({ length: 25 }, () => HOSTILE_RUNS[getRandomIndex()])),
  ];
  const probe = `import calendar\ncalendar.describe_state(${JSON.stringify(modules)})`;
  const { states, terminationCount, control } = await app.evaluate(
    async ([options, probe, rounds]) => {
      const sandbox = await getSandbox(options);
      const runProbe = async (prefix = '') => {
        const { value, text } = await sandbox.run(prefix + probe, { timeoutMs: 100_000 });
        if (!value) throw new Error(text);
        return value;
      };
      const states = [await runProbe()];
      const { postMessage } = MessagePort.prototype;
      let terminationCount = 0;
      MessagePort.prototype.postMessage = function (message, ...rest) {
        if (message?.type === 'terminate') terminationCount++;
        return postMessage.call(this, message, ...rest);
      };
      try {
        for (const round of rounds) {
          for (const step of round) await sandbox.run(...[step].flat());
          states.push(await runProbe());
        }
      } finally {
        MessagePort.prototype.postMessage = postMessage;
      }
      return { terminationCount, states, control: await runProbe('import csv, calendar\ncalendar.mdays[1] = 0\n') };
    },
    [{ policy: `${presets.python}eval-attribute=describe_state`, setup }, probe, rounds],
  );
  const findDifferences = (state) => {
    const [before, after] = [new Set(states[0]), new Set(state)];
    return [...before.symmetricDifference(after)].slice(0, 20);
  };
  expect(states[0].length).toBeGreaterThan(20_000);
  expect(terminationCount, 'one worker served every run').toBe(0);
  for (const state of states) expect(findDifferences(state)).toEqual([]);
  expect(findDifferences(control).join()).toContain('mdays');
});

const ITEM_LEAKS = {
  'a file': ["open('left', 'w').write('x')", "try: open('left')\nexcept FileNotFoundError: print('absent')", 'absent'],
  "decimal's precision": [
    'import decimal\ndecimal.getcontext().prec = 3',
    'import decimal\nprint(decimal.getcontext().prec)',
    '28',
  ],
  'a closed stdout': ['import sys\nsys.stdout.close()', "print('open')", 'open'],
  'a closed stdin': ['quit()', "try: input()\nexcept EOFError: print('empty')", 'empty'],
  'a redirected stdout': [
    'import contextlib, io\ncontextlib.redirect_stdout(io.StringIO()).__enter__()',
    "print('seen')",
    'seen',
  ],
  'a reconfigured stdout': ["import sys\nsys.stdout.reconfigure(encoding='ascii')", "print('é')", 'é'],
  'the recursion limit': [
    'import sys\nsys.setrecursionlimit(99)',
    'import sys\nprint(sys.getrecursionlimit() > 99)',
    'True',
  ],
};
const indent = (source) => source.replace(/^/gm, '  ');

for (const preset of ['python', 'unguarded']) {
  test(`${preset}: files, streams and contexts are reset between map items`, async ({ app }) => {
    for (const [name, [first, second, expectedLine]] of Object.entries(ITEM_LEAKS)) {
      const results = await app.evaluate(
        async ([policy, source]) =>
          (await getSandbox({ policy })).map(
            source,
            [true, false, true, false].map((writes) => ({ writes })),
          ),
        [presets[preset], `if writes:\n${indent(first)}\nelse:\n${indent(second)}`],
      );
      expect
        .soft(
          results.map(({ status }) => status),
          name,
        )
        .toEqual(Array(4).fill('ok'));
      expect.soft([results[1].text, results[3].text], name).toEqual([expectedLine, expectedLine]);
    }
  });
}

test("each map item starts from setup's decimal context and files", async ({ app }) => {
  const setup = "import decimal\ndecimal.getcontext().prec = 9\nwith open('log', 'w') as log: log.write('a')";
  const source = py`
    import decimal
    decimal.getcontext().prec += 1
    with open('log', 'a') as log: log.write('b')
    decimal.getcontext().prec, open('log').read()`;
  const results = await app.evaluate(
    async ([options, source]) => (await getSandbox(options)).map(source, [{}, {}, {}]),
    [{ policy: presets.python, setup }, source],
  );
  expect(results.map(({ text }) => text)).toEqual(Array(3).fill("(10, 'ab')"));
});
