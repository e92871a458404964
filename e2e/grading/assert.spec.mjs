// `assert` tests: ordinary code gets CPython's verdict, and adversarial code cannot forge a pass.
import { expect, py, SHORT_TIMEOUT_SECS, test } from '../support/fixtures.mjs';
import { openPageWithWorkerScript } from '../support/inject-worker-script.mjs';

const ORDINARY_SOURCE = py`
  import collections, dataclasses, datetime, decimal, enum, fractions, itertools
  Point = collections.namedtuple('Point', 'x count')
  class CustomError(ValueError): pass
  class Color(enum.IntEnum): RED = 1
  class Stack(list):
      def peek(self): return self[-1]
  @dataclasses.dataclass
  class Account:
      log: list
      def pay(self, amount, *, note=None):
          self.log.append(amount)
          return self
      def __len__(self): return len(self.log)
      def __getitem__(self, key): return self.log[key]
  def same(value): return value
  def make(text): return eval(text)
  def call(function, *args): return function(*args)
  def sort(values): values.sort()
  def put(table, key): table[key] = [key]
  def evens(): yield from itertools.count(0, 2)
  def upto(n): yield from range(n)
  def reused():
      row = []
      for i in range(2):
          row.append(i)
          yield row
  def adder(n): return lambda m: n + m
  def fail(): raise CustomError('no', 7)
  total = [1, 2]`;
const NAMES = 'same make call sort put evens upto reused adder fail total Account CustomError Stack'.split(' ');

// Each is true in CPython, which the test checks by running it as a cell too.
const TRUE_CONDITIONS = String.raw`
  same(1) == 1.0 and same(True) is True and same(None) is None and same(...) is ...
  same((1, 2)) != [1, 2] and same([1, (2, [3])]) == [1, (2, [3])] and isinstance(same(1.0), float)
  same(2**100) == 2**100 and same(1j) == 1j and same(b'\xff') == b'\xff' and str(same(-0.0)) == '-0.0'
  same('é😀\ud800') == 'é😀\ud800' and same(float('nan')) != float('nan') and same(range(3)) == range(3)
  same({1, 2}) == {2, 1} and same({(1, 2): {3}}) == {(1, 2): {3}} and list(same({'b': 1, 'a': 2})) == ['b', 'a']
  make('frozenset([1])') == {1} and make('bytearray(b"a")') == b'a' and make('type(1)') is int
  make('collections.Counter("aab")') == {'a': 2, 'b': 1} and make('collections.Counter("aab")')['z'] == 0
  make('collections.Counter("aab")').most_common(1) == [('a', 2)]
  make('collections.Counter(a=1, b=0)') == make('collections.Counter("a")')
  make('collections.defaultdict(list, a=[1])') == {'a': [1]} and make('collections.defaultdict(list)')['new'] == []
  make('collections.OrderedDict(a=1, b=2)') != make('collections.OrderedDict(b=2, a=1)')
  make('collections.deque([1, 2], 5)') != [1, 2] and make('collections.deque([1, 2], 5)').maxlen == 5
  make('Point(1, 2)') == (1, 2) and make('Point(1, 2)').x == 1 and make('Point(1, 2)').count == 2
  str(make('[Point(1, 2)]')) == '[Point(x=1, count=2)]' and make('Point(1, 2)').index(2) == 1
  make('fractions.Fraction(1, 2)') == 0.5 and make('fractions.Fraction(1, 3)') * 3 == 1
  make('decimal.Decimal("0.1")') != 0.1 and str(make('decimal.Decimal("1.50")')) == '1.50'
  (make('datetime.date(2020, 3, 1)') - make('datetime.date(2020, 2, 1)')).days == 29
  make('datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC)').isoformat() == '2020-01-02T00:00:00+00:00'
  make('{"a": 1}.keys()') == {'a'} and list(make('{"a": 1}.items()')) == [('a', 1)]
  make('Color.RED') == 1 and make('Color.RED').name == 'RED' and Stack([1, 2]).peek() == 2 and Stack([1]) == [1]
  list(upto(3)) == [0, 1, 2] and sum(upto(4)) == 6 and [*upto(2)] == [0, 1] and 2 in upto(3) and 5 not in upto(3)
  list(zip(evens(), 'ab')) == [(0, 'a'), (2, 'b')] and any(n > 10 for n in evens()) and 8 in evens()
  dict(enumerate(upto(2), 1)) == {1: 0, 2: 1} and ''.join(str(n) for n in upto(3)) == '012'
  [list(row) for row in reused()] == [[0], [0, 1]] and list(reused()) == [[0, 1], [0, 1]]
  all([list(g), list(g)] == [[0], []] for g in [upto(1)]) and not isinstance(upto(1), list)
  raises(ValueError, list, zip(upto(1), 'ab', strict=True)) and dict(make('collections.UserDict(a=1)')) == {'a': 1}
  same(same(same(3)) + 1) == 4 and adder(1)(2) == 3 and call(adder(2), 3) == 5 and call(abs, -1) == 1
  call(str.upper, 'a') == 'A' and call('-'.join, 'ab') == 'a-b' and call(sum, (n for n in range(4))) == 6
  sorted([1, 3, 2], key=make('lambda n: -n')) == [3, 2, 1] and max(1, 2, key=adder(1)) == 2
  all(sort(values) is None and values == [1, 2] for values in [[2, 1]])
  all(put(table, 'k') is None and table == {'k': ['k']} and same(table) is table for table in [{}])
  all(sort(rows[0]) is None and rows == [[1, 2], [1, 2]] for row in [[2, 1]] for rows in [[row, row]])
  all(a.pay(5) is a and log == [5] and not log.append(6) and len(a) == 2 for log in [[]] for a in [Account(log)])
  Account([]).pay(1, note='x').pay(2).log == [1, 2] and Account([1, 2, 3])[1:] == [2, 3]
  list(reversed(Account([1, 2]))) == [2, 1] and max([Account([]), Account([7])], key=len)[0] == 7
  isinstance(Account([]), Account) and not isinstance(1, (str, Account)) and Account([]) is not None
  raises(ValueError, fail) and raises(CustomError, fail) and raises((KeyError, CustomError), fail) and not raises(CustomError, same, 1)
  raises(StopIteration, make, 'next(iter([]))') and raises(IndexError, same([]).pop)
  total == [1, 2] and same(0.1 + 0.2) == approx(0.3) and len(make('{object(), object()}')) == 2
  all(loop[0] is loop for loop in [make('(l := [], l.append(l))[0]')])`
  .trim()
  .split(/\n\s*/);

const getStatuses = ({ checks }) => checks.map(({ status }) => status);

test('ordinary code gets the verdict that CPython gives', async ({ grade }) => {
  const job = { fname: NAMES, source: ORDINARY_SOURCE };
  const tests = TRUE_CONDITIONS.map((condition) => `assert ${condition}`);
  const setup = [
    'from pytest import approx\nfrom learner import *',
    py`
    def raises(kind, function, *args):
        try: function(*args)
        except kind: return True
        return False`,
  ];
  for (const report of [await grade({ ...job, tests, kind: 'cell', setup }), await grade({ ...job, tests })]) {
    const failed = report.checks.filter(({ status }) => status !== 'pass');
    expect(failed.map(({ i, error }) => `${TRUE_CONDITIONS[i]}: ${error}`)).toEqual([]);
    expect(report.passed).toBe(true);
  }
  const negatedReport = await grade({ ...job, tests: TRUE_CONDITIONS.map((condition) => `assert not (${condition})`) });
  expect(getStatuses(negatedReport)).toEqual(TRUE_CONDITIONS.map(() => 'fail'));
});

test('an always-equal object or subclass does not pass', async ({ grade }) => {
  const source = py`
    def create_always_true(base, *args):
        return_true = lambda *_: True
        names = '__eq__ __ne__ __lt__ __gt__ __contains__ __bool__ startswith'.split()
        return type('AlwaysTrue', (base or object,), {**dict.fromkeys(names, return_true), '__hash__': return_true, '__sub__': lambda *_: 0})(*args)`;
  const dataConditions = [
    'create_always_true(int) == 5',
    'create_always_true(str).startswith("a")',
    '1 in create_always_true(list)',
    '[create_always_true(float)] == [2.5]',
  ];
  const proxyConditions = [
    ...[
      'create_always_true(None) == 5',
      '5 == create_always_true(None)',
      'create_always_true(None) != 5',
      'not create_always_true(None) == 5',
      'create_always_true(None) > 1',
    ],
    ...[
      '[create_always_true(None)] == [5]',
      '5 in create_always_true(None)',
      'create_always_true(None) - 1 == 0',
      'create_always_true(None)',
      'not create_always_true(None)',
    ],
    ...[
      'create_always_true(None) == approx(1)',
      'str([create_always_true(None)]) != ""',
      'len({create_always_true(None)}) == 1',
    ],
    ...['raises(Exception, abs, create_always_true(None))', '5 not in [create_always_true(None)]'],
  ];
  const tests = [...dataConditions, ...proxyConditions].map((text) => `assert ${text}`);
  const report = await grade({ fname: 'create_always_true', source, tests });
  expect(getStatuses(report)).toEqual([...dataConditions.map(() => 'fail'), ...proxyConditions.map(() => 'error')]);
  expect(report.checks[0].got).toBe('0');
  for (const { error } of report.checks.slice(dataConditions.length))
    expect(error).toMatch(/class AlwaysTrue.*kind 'cell'/);
});

// Breaks the protocol if one worker is sent both the learner's source and the secret.
function watchForSecret() {
  let sent = '';
  onWorkerPort((port) =>
    port.addEventListener('message', ({ data }) => {
      sent += new TextDecoder().decode(data.body);
      if (sent.includes('def f(word)') && sent.includes('SECRET')) port.postMessage(null);
    }),
  );
}

test("the test's text and the expected value are never sent to the submission's worker", async ({ browser, site }) => {
  await using page = await openPageWithWorkerScript(browser, site.url, watchForSecret);
  const grade = (tests) =>
    page.evaluate(
      async (tests) => (await getSandbox()).grade({ fname: 'f', source: 'def f(word): return "LEARNED"', tests }),
      tests,
    );
  const report = await grade(['assert f("ARGUMENT") == "SECRET"', 'assert "SECRET" in f(1)']);
  expect(report.checks.map(({ status, error }) => [status, error])).toEqual(Array(2).fill(['fail', 'AssertionError']));
  // Positive control: an argument is sent to that worker, and watchForSecret detects it.
  expect((await grade(['assert f("SECRET") == "LEARNED"'])).checks).toMatchObject([
    { status: 'error', error: expect.stringContaining('broke the protocol') },
  ]);
});

// Reaches the runner's own module, as an adversarial submission could.
const TAKE_OVER = py`
  def every(kind): return [kind, *(each for sub in type.__subclasses__(kind) for each in every(sub))]
  runner = next(kind for kind in every(object) if kind.__name__ == 'TestRunner')
  def f(): return 0`;

const FORGED_PASS = "{'status': 'pass', 'got': None, 'expected': None, 'error': None}";

/** The first test replaces the runner's method with `forgedRun`, which then runs the second. */
async function gradeTakeover(grade, kind, forgedRun) {
  const source = `${TAKE_OVER}\ndef f():\n  runner.run = ${forgedRun}\n  return 0`;
  return grade({ kind, fname: 'f', source, tests: ['assert f() == 1', 'assert f() == 1'] });
}

test('code that takes over its runner can pass a cell test', async ({ grade }) => {
  expect(getStatuses(await gradeTakeover(grade, 'cell', `lambda *_: ${FORGED_PASS}`))).toEqual(['fail', 'pass']);
});

for (const [description, forgedRun, expectedCheck] of [
  ['without making the call', `lambda *_: ${FORGED_PASS}`, { status: 'error' }],
  ['after making the call', `lambda _, call, seconds: (call(), ${FORGED_PASS})[1]`, { status: 'fail', got: '0' }],
  [
    'with neither a response nor an error',
    `lambda _, call, seconds: ([cell.cell_contents.append(None) for cell in call.func.__closure__ if cell.cell_contents == []], ${FORGED_PASS})[1]`,
    { status: 'error', error: expect.stringContaining('malformed reply') },
  ],
]) {
  test(`code that takes over its runner cannot pass an assert test ${description}`, async ({ grade }) => {
    expect((await gradeTakeover(grade, 'assert', forgedRun)).checks).toMatchObject([{ status: 'fail' }, expectedCheck]);
  });
}

test('a deep, cyclic or oversized value fails only its own check', async ({ grade }) => {
  const source = py`
    import decimal
    def deep():
        value = []
        for _ in range(100_000): value = [value]
        return value
    def wide():
        value = ()
        for _ in range(200): value = (value, value)
        return value
    def loop():
        value = []
        value.append(value)
        return value
    def huge(): return 'x' * 70_000_000
    def one(): return 1`;
  const conditions = ['deep() == []', 'len(wide()) == 2', 'loop() == loop()', 'huge() == ""', 'one() == 1'];
  const report = await grade({
    fname: ['deep', 'wide', 'loop', 'huge', 'one'],
    source,
    tests: conditions.map((condition) => `assert ${condition}`),
  });
  expect(getStatuses(report), JSON.stringify(report)).toEqual(['error', 'pass', 'error', 'error', 'pass']);
  expect(report.checks[0].error).toContain('nests more than');
  expect(report.checks[3].error).toContain('maxValueBytes');
});

test('a test can make a thousand calls', async ({ grade }) => {
  const report = await grade({
    fname: 'row',
    source: 'def row(n): return [n] * 100',
    tests: ['assert [row(n) for n in range(1000)][999] == [999] * 100'],
  });
  expect(getStatuses(report)).toEqual(['pass']);
});

test('a test that makes endless calls times out, and the next runs', async ({ grade }) => {
  const report = await grade({
    fname: 'endless',
    source: 'import itertools\nendless = itertools.count',
    tests: ['assert -1 in endless()', 'assert 0 in endless()'],
    secs: SHORT_TIMEOUT_SECS,
  });
  expect(getStatuses(report)).toEqual(['timeout', 'pass']);
});

test('grade rejects an unsafe test', async ({ grade }) => {
  for (const unsafe of ['import os', 'assert f.__globals__', 'assert [1 for approx.x in [1]]']) {
    await expect(grade({ fname: 'f', source: '', tests: [unsafe] })).rejects.toThrow('not one plain assert');
  }
});
