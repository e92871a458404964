// The policy also applies to operations that a granted library performs for guarded code.
import { expect, py, test } from '../support/fixtures.mjs';
import { createProfileRunner, expectResults, ok, presets, raises, refused } from '../support/run-cases.mjs';

const { run, expectCases } = createProfileRunner({
  python: presets.python,
  deniedOpen: `${presets.python}eval-call=DENY:open\neval-import=pathlib, os, gzip, sqlite3, linecache, traceback, tempfile, zoneinfo`,
  unlistedOpen: 'eval-syntax=import\neval-import=logging\neval-attribute=FileHandler',
  osPath: `${presets.python}eval-import=os.path`,
  osPattern: `${presets.python}eval-import=os.*, logging.*`,
});

const PRELUDE =
  'import abc, asyncio, contextlib, copy, dataclasses, enum, functools, heapq, json, logging, typing\nE = json.JSONEncoder\n';
const expectWritesRefused = (sources) =>
  expectCases(
    'python',
    sources.map((source) => [PRELUDE + source, refused('eval-objects')]),
  );

test(
  'an unbound method does not write to a class, a function or an unrelated instance',
  expectWritesRefused([
    "E.__init__(E, separators=('!', '?'))",
    'E.__init__(json.dumps)',
    'E.__init__(logging.root)',
    "logging.Handler.setLevel(logging.getLogger('a'), 1)",
    'logging.Logger.setLevel(logging.Logger, 1)',
    '@dataclasses.dataclass\nclass D:\n item_separator: str\nD.__init__(E, "!")',
    '@dataclasses.dataclass(frozen=True)\nclass D:\n level: int\nD.__init__(logging.root, 1)',
    'class A: name = functools.cached_property(lambda self: 1)\nA.name.__get__(logging.root)',
  ]),
);

test(
  'an unbound method is checked however it is called',
  expectWritesRefused([
    'list(map(E.__init__, [E]))',
    'functools.partial(E.__init__, E)()',
    'class A: f = staticmethod(E.__init__)\nA.f(E)',
    'E.__init__.__get__(E)()',
    'class A(E): pass\nsuper(A, A).__init__(E)',
    'E.__init__(self=E)',
    'heapq.nsmallest(2, [E, E, E], key=E.__init__)',
    'with contextlib.ExitStack() as stack: stack.callback(E.__init__, E)',
    'def init(target): E.__init__(target)\nfor target in [E()] * 100 + [E]: init(target)',
  ]),
);

test('an unbound method is checked in a callback with no guarded frame below it', async ({ app }) => {
  const source = `${PRELUDE}asyncio.get_running_loop().call_soon(functools.partial(E.__init__, E, separators='!?'))
await asyncio.sleep(0)
json.dumps([1, 2])`;
  expect(await run(app, 'python', source)).toMatchObject(ok('[1, 2]'));
});

test(
  "a library's decorator does not write to a library's class, function or global",
  expectWritesRefused([
    'abc.abstractmethod(json.dumps)',
    'abc.abstractmethod(E.encode)',
    'typing.final(E)',
    'typing.final(logging.root)',
    'dataclasses.dataclass(E)',
    'functools.wraps(len)(json.dumps)',
    'def f(): pass\nf.level = 1\nfunctools.update_wrapper(logging.root, f)',
  ]),
);

test('a library does not write to a live object, whose own methods and functions still do', async ({ app }) => {
  const setup = py`
    import types
    class Account:
        def __init__(self): self.total = 0
        def add(self, amount): self.total += amount
    account, settings = Account(), types.SimpleNamespace(owner=Account())
    def reset(target): target.total = 0`;
  const runLive = (source) =>
    app.evaluate(
      async ([setup, source]) =>
        (await getSandbox({ policy: pyfence.presets.python, setup })).run(source, {
          objects: ['account', 'settings', 'reset'],
        }),
      [setup, PRELUDE + source],
    );
  await expectResults(runLive, [
    ...[
      'E.__init__(account)',
      'abc.abstractmethod(settings)',
      'abc.abstractmethod(settings.owner)',
      'functools.wraps(len)(settings)',
      'type(account).__init__(E)',
    ].map((source) => [source, refused('eval-objects')]),
    ['account.add(5)\nreset(account)\ntype(account).add(account, 2)\naccount.total', ok(2)],
  ]);
});

test(
  "libraries still write to the code's own objects and to theirs",
  expectCases(
    'python',
    [
      ['class A(E):\n def __init__(self): E.__init__(self, indent=1)\nA().indent', 1],
      ['class A: pass\na = A()\nE.__init__(a, indent=2)\na.indent', 2],
      ['e = E()\nE.__init__(e, indent=3)\ne.indent', 3],
      ["logging.Formatter('%(message)s').format(logging.makeLogRecord({'msg': 'a'}))", 'a'],
      ['functools.update_wrapper(functools.partial(max, 1), max)(2)', 2],
      ['functools.cache(json.dumps)(1), functools.singledispatch(json.dumps)(2)', ['1', '2']],
      ['class A:\n @typing.override\n @classmethod\n @abc.abstractmethod\n def f(cls): return 1\nA.f()', 1],
      ['class A:\n @typing.final\n @functools.cached_property\n def x(self): return 1\nA().x', 1],
      ["dataclasses.make_dataclass('D', ['x'], slots=True)(1).x, enum.Flag('F', 'a b')(3).value", [1, 3]],
      ['copy.deepcopy(E(indent=4)).indent', 4],
    ].map(([source, expected]) => [PRELUDE + source, ok(expected)]),
  ),
);

const OS_PATH_CASES = [
  [
    "import os.path\nfrom os.path import join\nfrom os import path\nos.path.basename(join('a', path.sep, 'b'))",
    ok('b'),
  ],
  ['import os.path\nos.path.os', refused('eval-import')],
  ['import os.path\nos.listdir', refused('eval-import')],
];
test('a rule that names os.path grants that module alone', expectCases('osPath', OS_PATH_CASES));

test(
  'a pattern grants submodules, and no module that is only an attribute',
  expectCases('osPattern', [
    ...OS_PATH_CASES,
    ['import logging\nlogging.threading', refused('eval-import')],
    ['from logging import threading', refused('eval-import')],
    ['import logging\nlogging.sys.modules', refused('eval-attribute')],
  ]),
);

const FILES = { files: { a: 'secret' } };
test(
  'where open is denied, no library opens a file for the code',
  expectCases(
    'deniedOpen',
    [
      "import logging\nlogging.FileHandler('a')",
      "import logging\nlogging.basicConfig(filename='a', force=True)",
      "import logging\nlogging.FileHandler('a', delay=True).emit(logging.makeLogRecord({}))",
      "import pathlib\npathlib.Path('a').read_text()",
      "import pathlib\npathlib.Path('/lib/../home/pyodide/a').read_text()",
      "import os\nos.open('a', os.O_RDONLY)",
      "import gzip\ngzip.GzipFile('a')",
      "import linecache\nlinecache.getline('a', 1)",
      "import sqlite3\nsqlite3.connect('b')",
      'import tempfile\ntempfile.mkstemp()',
    ].map((source) => [source, refused('eval-call'), FILES]),
  ),
);

test('where open is denied, an event loop callback opens no file', async ({ app }) => {
  const source = py`
    import asyncio, logging, os
    asyncio.get_running_loop().call_soon(logging.FileHandler, 'b')
    await asyncio.sleep(0)
    os.listdir()`;
  expect(await run(app, 'deniedOpen', source)).toMatchObject(ok([]));
});

test('where open is not granted, the refusal of a library gives the rule to add', async ({ app }) => {
  const { error } = await run(app, 'unlistedOpen', "import logging\nlogging.FileHandler('a')");
  expect(error).toMatchObject({
    rule: 'eval-call',
    message: expect.stringContaining('add: eval-call:unlistedOpen=open'),
  });
});

test(
  'where open is denied, imports, tracebacks, time zones and output files still work',
  expectCases('deniedOpen', [
    ["import difflib\n'é'.encode('cp1252')[0]", ok(233)],
    [
      "import json, traceback\ntry: json.loads('')\nexcept ValueError: text = traceback.format_exc()\n'raise JSONDecodeError' in text",
      ok(true),
    ],
    [
      "import datetime, zoneinfo\ndatetime.datetime(2024, 1, 1, tzinfo=zoneinfo.ZoneInfo('Asia/Tokyo')).tzname()",
      ok('JST'),
    ],
    ['1 / 0', raises('ZeroDivisionError'), { filename: 'a', ...FILES }],
    ["import sqlite3\nsqlite3.connect(':memory:').execute('select 1').fetchone()", ok([1])],
    ['1', { ...ok(1), files: { a: expect.anything() } }, { outputFiles: ['a'], ...FILES }],
  ]),
);

test("where open is denied, the host application's own Python opens files", async ({ app }) => {
  const values = await app.evaluate(async () => {
    const setup = "import pathlib\ndef read(): return pathlib.Path('a').read_text()\nopen_file = open";
    const sandbox = await getSandbox({ policy: `${pyfence.presets.python}eval-call=DENY:open`, setup });
    const read = async (source, name) => (await sandbox.run(source, { objects: [name], files: { a: 'text' } })).value;
    return [await read('read()', 'read'), await read("open_file('a').read()", 'open_file')];
  });
  expect(values).toEqual(['text', 'text']);
});

const createCatchSource = (statement) =>
  `try: ${statement}\nexcept Exception as error: name = type(error).__name__\nname`;
const createFailedFutureSource = (error) =>
  `import asyncio\nawait asyncio.sleep(0)\nfuture = asyncio.get_running_loop().create_future()\nfuture.set_exception(${error})\n`;
test(
  'an error that only resembles an oversized allocation can be caught',
  expectCases('python', [
    [createCatchSource('[1].pop(10**20)'), ok('OverflowError')],
    [createCatchSource('list([1].pop(10**20))'), ok('OverflowError')],
    [createCatchSource('len(range(10**20))'), ok('OverflowError')],
    [createFailedFutureSource("ValueError('name is too long')") + createCatchSource('await future'), ok('ValueError')],
    [
      createFailedFutureSource("ValueError('name is too long')") + createCatchSource('future.result()'),
      ok('ValueError'),
    ],
    [
      createFailedFutureSource("OverflowError('name is too long')") + createCatchSource('await future'),
      ok('OverflowError'),
    ],
    [createFailedFutureSource('MemoryError()') + createCatchSource('future.result()'), ok('MemoryError')],
  ]),
);
