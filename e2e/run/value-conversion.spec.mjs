// Python objects that become plain data, and values that have no counterpart in the other language.
import { expect, py, test } from '../support/fixtures.mjs';

/** Calls `body(sandbox, argument)` in the page, under presets.python with `extraRules`. */
const withSandbox = (app, body, argument, extraRules = '') =>
  app.evaluate(`getSandbox({ policy: pyfence.presets.python + ${JSON.stringify(`eval-import=uuid, pathlib, types\n${extraRules}`)} })
    .then((sandbox) => (${body})(sandbox, ${JSON.stringify(argument)}))`);

const PRELUDE = py`
  import array, collections, enum, pathlib, types
  from dataclasses import InitVar, dataclass
  from datetime import date, time, timedelta, UTC
  from decimal import Decimal
  from fractions import Fraction
  from typing import ClassVar
  @dataclass
  class Point:
      x: object
      _y: object = 2
      count: ClassVar[int] = 0
      scale: InitVar[int] = 1
  @dataclass(slots=True, frozen=True)
  class Slotted:
      x: int
  class Color(enum.Enum):
      RED = 'red'
      ORIGIN = (0, Decimal('0.0'))
  class Level(enum.IntEnum):
      LOW = 1
  class Size(enum.StrEnum):
      BIG = enum.auto()
  class Same:
      def __repr__(self): return 'same'
`;

const CONVERSIONS = {
  'Decimal, Fraction and paths': [
    "Decimal('1.10'), Fraction(1, 3), pathlib.PurePosixPath('a/b'), pathlib.Path('/c')",
    ['1.10', '1/3', 'a/b', '/c'],
  ],
  UUID: ['import uuid\nuuid.UUID(int=1)', '00000000-0000-0000-0000-000000000001'],
  'date and time': [
    'date(2025, 1, 2), time(3, 4), time(3, 4, 5, 6, UTC)',
    ['2025-01-02', '03:04:00', '03:04:05.000006+00:00'],
  ],
  timedelta: [
    'timedelta(), timedelta(2), timedelta(1, 7384, 500_000), timedelta(seconds=-1), timedelta(microseconds=1)',
    ['PT0S', 'P2D', 'P1DT2H3M4.5S', '-PT1S', 'PT0.000001S'],
  ],
  'dataclasses and SimpleNamespace': [
    'Point(Slotted(1)), types.SimpleNamespace(day=date(2025, 1, 2))',
    [{ x: { x: 1 }, _y: 2 }, { day: '2025-01-02' }],
  ],
  'Enum members': ['Color.RED, Color.ORIGIN, Level.LOW, Size.BIG', ['red', [0, '0.0'], 1, 'big']],
  'deque, range and array': [
    "collections.deque([1, 'a']), range(5, 0, -2), array.array('d', [1.5])",
    [[1, 'a'], [5, 3, 1], [1.5]],
  ],
  'dict views': [
    "d = {'a': 1}\nd.keys(), d.values(), d.items(), collections.OrderedDict(d).keys()",
    [['a'], [1], [['a', 1]], ['a']],
  ],
};

for (const [title, [expression, expected]] of Object.entries(CONVERSIONS)) {
  test(`${title}: plain data from a run, outputs, a map, a kernel and a tool call`, async ({ app }) => {
    const source = PRELUDE + expression.replace(/.*$/, 'result = $&\n');
    const values = await withSandbox(
      app,
      async (sandbox, source) => {
        let argument;
        const functions = { send: { call: (value) => void (argument = value), async: true } };
        const run = await sandbox.run(`${source}await send(result)\nresult`, { functions, outputs: ['result'] });
        const [item] = await sandbox.map(`${source}result`, [{}]);
        const kernel = await sandbox.kernel();
        const cell = await kernel.run(`${source}result`);
        kernel.close();
        return {
          run: run.error?.message ?? run.value,
          outputs: run.outputs.result,
          map: item.value,
          kernel: cell.value,
          argument,
        };
      },
      source,
    );
    expect(values).toEqual({ run: expected, outputs: expected, map: expected, kernel: expected, argument: expected });
  });
}

test('a dataclass keeps its cycles and shared parts', async ({ app }) => {
  const identities = await withSandbox(
    app,
    async (sandbox, prelude) => {
      const { value } = await sandbox.run(`${prelude}p = Point(None)\np.x = p\n[p, p]`);
      return { type: typeof value[0], isShared: value[0] === value[1], isCyclic: value[0].x === value[0] };
    },
    PRELUDE,
  );
  expect(identities).toEqual({ type: 'object', isShared: true, isCyclic: true });
});

test('any other object is a PythonObject', async ({ app }) => {
  const actual = await withSandbox(app, async (sandbox) => {
    const { value } = await sandbox.run('1j');
    return {
      isInstance: value instanceof pyfence.PythonObject,
      fields: { ...value },
      text: `${value}`,
      json: JSON.stringify([value]),
    };
  });
  expect(actual).toEqual({ isInstance: true, fields: { type: 'complex', repr: '1j' }, text: '1j', json: '["1j"]' });
});

test('a tool argument that is not plain data raises TypeError, and the tool is not called', async ({ app }) => {
  const source = py`
    messages = []
    for argument in [(x for x in []), {'nested': [len]}, {Decimal(1): 0, '1': 0}]:
        try: await send(argument)
        except TypeError as error: messages.append(str(error))
    messages`;
  const [messages, callCount] = await withSandbox(
    app,
    async (sandbox, source) => {
      let callCount = 0;
      const { value } = await sandbox.run(source, { functions: { send: { call: () => callCount++, async: true } } });
      return [value, callCount];
    },
    PRELUDE + source,
  );
  expect(messages).toEqual(
    [/'generator'.*tool/, /'builtin_function_or_method'/, /'Decimal'.*another key/].map(expect.stringMatching),
  );
  expect(callCount).toBe(0);
});

test('a tool that returns its argument reveals no attribute that the policy denies', async ({ app }) => {
  const results = await app.evaluate(async () => {
    const setup = `import dataclasses, enum, types
@dataclasses.dataclass
class Account: secret: str = dataclasses.field(default='s', repr=False)
@dataclasses.dataclass
class Private: _token: str = dataclasses.field(default='t', repr=False)
@dataclasses.dataclass
class Public: label: str = 'l'
account, private, public = Account(), Private(), Public()
namespace, member = types.SimpleNamespace(secret='s'), enum.Enum('Key', {'A': 'k'}).A`;
    const sandbox = await getSandbox({ policy: `${pyfence.presets.python}eval-attribute=DENY:secret, value`, setup });
    const functions = { echo: { call: (value) => value, async: true } };
    const results = [];
    for (const name of ['account', 'private', 'namespace', 'member', 'public']) {
      const { value, error } = await sandbox.run(`await echo(${name})`, { functions, objects: [name] });
      results.push(error?.type ?? value);
    }
    return results;
  });
  expect(results).toEqual([...Array(4).fill('TypeError'), { label: 'l' }]);
});

test('a range that exceeds maxValueBytes is refused without being iterated', async ({ app }) => {
  const results = await withSandbox(app, async (sandbox) => {
    const results = [await sandbox.run('range(10**12)'), await sandbox.run('[range(10**9)]')];
    return results.map(({ status, error }) => [status, error?.rule]);
  });
  expect(results).toEqual(Array(2).fill(['refused', 'maxValueBytes']));
});

test('keys that differ in Python stay separate entries', async ({ app }) => {
  const cases = {
    'Same(), Same()': ['<same>', '<same>'],
    "Decimal('1'), '1'": ["<Decimal('1')>", '1'],
    "'1', Decimal('1')": ['1', "<Decimal('1')>"],
    "Decimal('2.5'), date(2025, 1, 2)": ['2.5', '2025-01-02'],
    "Color.RED, 'red'": ["<<Color.RED: 'red'>>", 'red'],
    'Color.ORIGIN, Color.ORIGIN.value': ["<<Color.ORIGIN: (0, Decimal('0.0'))>>", '0,0.0'],
    "float('nan'), float('nan')": ['NaN', '<nan>'],
    "'\\U0001f600', '\\ud83d' + '\\ude00'": ['😀', "<'\\ud83d\\ude00'>"],
  };
  const results = await withSandbox(
    app,
    async (sandbox, sources) => {
      const results = [];
      for (const source of sources) {
        const [dict, set] = (await sandbox.run(source)).value;
        const describe = (key) => (typeof key?.repr === 'string' ? `<${key}>` : `${key}`);
        results.push([dict instanceof Map ? [...dict.keys()].map(describe) : dict, set.size]);
      }
      return results;
    },
    Object.keys(cases).map((keys) => `${PRELUDE}keys = [${keys}]\ndict.fromkeys(keys), set(keys)`),
  );
  expect(results).toEqual(Object.values(cases).map((keys) => [keys, 2]));
});

test('keys that differ in JavaScript but are equal in Python raise ValueError', async ({ app }) => {
  const errors = await withSandbox(app, async (sandbox) => {
    const errors = [];
    for (const keys of [
      [1, true],
      [1, 1n],
      [null, undefined],
      [[0], [0]],
    ]) {
      for (const value of [new Set(keys), new Map(keys.map((key) => [key, 0]))]) {
        const { error } = await sandbox.run('len(value)', { names: { value } });
        errors.push(`${error?.type}: ${error?.message}`);
      }
    }
    return errors;
  });
  expect(errors).toEqual(Array(8).fill(expect.stringMatching(/^ValueError: two .* are equal in Python/)));
});

test('an instance without public fields throws a TypeError that names its class', async ({ app }) => {
  const results = await withSandbox(app, async (sandbox) => {
    class Money {
      #cents = 5;
      get cents() {
        return this.#cents;
      }
    }
    class Point {
      x = 1;
    }
    const run = (value) => sandbox.run('value', { names: { value } }).then((result) => result.value, String);
    return {
      privateFields: await run([new Money()]),
      publicFields: await run(new Point()),
      noPrototype: await run(Object.create(null)),
    };
  });
  expect(results).toEqual({
    privateFields: expect.stringMatching(/^TypeError: .*Money/),
    publicFields: { x: 1 },
    noPrototype: {},
  });
});

test('a float array gives floats', async ({ app }) => {
  const repr = await withSandbox(app, async (sandbox) => {
    const arrays = [new Float64Array([1, 2.5]), new Float32Array([0]), new Int32Array([1])];
    return (await sandbox.run('arrays', { names: { arrays } })).repr;
  });
  expect(repr).toBe('[[1.0, 2.5], [0.0], [1]]');
});

test('names, outputs, functions, objects and map items are identifiers in NFKC form', async ({ app }) => {
  const results = await app.evaluate(async () => {
    const micro = '\u00b5';
    const sandbox = await getSandbox({ policy: pyfence.presets.python, setup: `${micro} = 4` });
    const tool = { call: (number) => number, params: [micro], async: true };
    return {
      names: (await sandbox.run(micro, { names: { [micro]: { [micro]: 1 } } })).value?.[micro],
      outputs: (await sandbox.run(`${micro} = 2`, { outputs: [micro] })).outputs[micro],
      functions: (await sandbox.run(`await ${micro}(${micro}=3)`, { functions: { [micro]: tool } })).value,
      objects: (await sandbox.run(micro, { objects: [micro] })).value,
      items: (await sandbox.map(micro, [{ [micro]: 5 }, { [micro]: 6 }])).map(({ value }) => value),
      duplicate: await sandbox.run('1', { names: { [micro]: 1, '\u03bc': 2 } }).catch(String),
    };
  });
  expect(results).toEqual({
    names: 1,
    outputs: 2,
    functions: 3,
    objects: 4,
    items: [5, 6],
    duplicate: expect.stringContaining('given twice'),
  });
});
