// The runtime in a native Python under AddressSanitizer, with real pandas and matplotlib.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { loadGuard, presets } from '../dist/guard.js';
import { root } from '../scripts/support/toolchain.ts';
import { cases } from './support/guarded-eval-cases.mjs';
import { decode } from '../js/protocol/codec/decode.ts';

const directory = mkdtempSync(join(tmpdir(), 'pyfence-'));
after(() => rmSync(directory, { recursive: true }));

function runNativePython(script, input = '') {
  const env = {
    PYTHONHOME: join(root, '.toolchain/science'),
    PYTHONPATH: [join(root, 'wasm/runtime/python'), join(root, 'tests/native')].join(':'),
    // The runtime replaces the allocator, as it may in Pyodide, which has no other. The sanitizer then sees every object.
    PYTHONMALLOC: 'malloc',
    PYTHONPYCACHEPREFIX: join(root, 'build/pycache'),
    MPLCONFIGDIR: join(root, 'build/matplotlib'),
    ASAN_OPTIONS: 'detect_leaks=0',
  };
  return execFileSync(join(root, 'build/native/native_python'), [script], {
    cwd: directory,
    env,
    input,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}
const getFixturePath = (name) => join(root, 'tests/native', name);

test('the frame preset on pandas, where no method named in a string bypasses a DENY', () => {
  assert.equal(runNativePython(getFixturePath('frame.py'), presets.frame), 'done\n');
});

/** `cases` has the expected value of each source. A PythonObject is expected as `<type>`, and an error as its rule. */
async function assertValues(policy, setup, objects, cases) {
  const { rules } = (await loadGuard()).parsePolicy(policy).resolve();
  const lines = runNativePython(
    getFixturePath('values.py'),
    JSON.stringify([rules, setup, objects, Object.keys(cases)]),
  ).split('\n');
  // The other lines are displays.
  const results = lines.filter((line) => /^\{"(hex|error)"/.test(line)).map(JSON.parse);
  const actual = {};
  for (const [index, source] of Object.keys(cases).entries()) {
    const { hex, error } = results[index];
    const [value] = error ? [error] : await decode(Uint8Array.fromHex(hex));
    actual[source] = value?.[Symbol.toStringTag] === 'PythonObject' ? `<${value.type}>` : value;
  }
  assert.deepEqual(actual, cases);
}

test('pandas values become plain data under the frame preset', async () => {
  const setup = `import pandas as pd
df = pd.DataFrame({'region': ['EU', 'US', 'EU'], 'amount': [1, 2, 1]})
gaps = pd.DataFrame({'text': ['a', None], 'float': [1.5, None], 'int': pd.array([1, None]),
    'time': pd.to_datetime(['2024-03-01T12:00:00.123456789Z', None]), 'span': pd.to_timedelta(['36h', None])})
repeated = df.set_index('region', drop=False)`;
  await assertValues(presets.frame, setup, ['df', 'gaps', 'repeated'], {
    "df['amount'].sum()": 4,
    "df[df['amount'] > 1]": [{ region: 'US', amount: 2 }],
    "df.groupby('region')['amount'].sum()": { EU: 2, US: 2 },
    "df.groupby('region').sum().head(1)": [{ region: 'EU', amount: 2 }],
    "df.groupby('region').agg({'amount': ['min', 'count']}).head(1)": [
      { region: 'EU', 'amount.min': 1, 'amount.count': 2 },
    ],
    "df.groupby(['region', 'amount'])['amount'].count().head(1)": new Map([[['EU', 1], 2]]),
    "df.groupby(['region', 'amount']).count().head(1)": [{ region: 'EU', amount: 1 }],
    'df.describe().head(1)': [{ index: 'count', amount: 3 }],
    "df['amount'].tail(1)": new Map([[2, 1]]),
    'df.columns': ['region', 'amount'],
    gaps: [
      { text: 'a', float: 1.5, int: 1, time: new Date('2024-03-01T12:00:00.123Z'), span: 'P1DT12H' },
      { text: null, float: null, int: null, time: null, span: null },
    ],
    "gaps['time'].iloc[1], gaps['int'].iloc[1], gaps['float'].iloc[1]": [null, null, NaN],
    'repeated.head(1)': [{ index_region: 'EU', region: 'EU', amount: 1 }],
    "repeated['amount']": '<Series>',
    "df[['amount', 'amount']]": '<DataFrame>',
  });
});

test('numpy values become plain data', async () => {
  await assertValues(`${presets.python}eval-import=numpy`, 'import numpy as np', ['np'], {
    'np.arange(4).reshape(2, 2)': [
      [0, 1],
      [2, 3],
    ],
    "np.int64(2**60), np.float32(0.5), np.bool(True), np.str_('a'), np.longdouble(2), np.array(3)": [
      2n ** 60n,
      0.5,
      true,
      'a',
      2,
      3,
    ],
    'np.array([1.5, np.nan])': [1.5, NaN],
    "np.array(['2024-03-01T12:00', 'NaT'], 'datetime64[ns]')": [new Date('2024-03-01T12:00Z'), null],
    "np.datetime64('2024-03-01'), np.timedelta64(10**9, 'ns')": ['2024-03-01', 'PT1S'],
    'np.complex64(1j)': '<complex64>',
    'np.broadcast_to(0, (10**6, 10**6))': 'maxValueBytes',
    'np.empty((10**12, 0))': 'maxValueBytes',
  });
});

test('bytecode means the same after it is assembled again', () => {
  assert.ok(Number(runNativePython(getFixturePath('bytecode.py'))) > 500);
});

test('matplotlib figures and pandas tables become displays', () => {
  const lines = runNativePython(getFixturePath('figures.py')).trim().split('\n').map(JSON.parse);
  const kinds = lines.map((line) => (typeof line === 'string' ? line : Object.keys(line)[1]));
  assert.deepEqual(kinds, [
    'ok',
    'image/png',
    'between',
    'image/png',
    'ok',
    'image/png',
    'ok',
    'ok',
    'text/html',
    'ok',
  ]);
  const image = Buffer.from(lines[1]['image/png'], 'base64');
  assert.equal(image.toString('latin1', 1, 4), 'PNG');
  assert.ok(image.readUInt32BE(16) > 400 && image.length > 5000);
});

test('the guarded_eval cases and the programs of the corpus cause no memory error', async () => {
  const guard = await loadGuard();
  const getRulesByProfile = (policy) =>
    Object.fromEntries(['', ...policy.profiles].map((profile) => [profile, policy.resolve({ profile }).rules]));
  // Nothing polls for the deadline here.
  const runs = cases
    .filter(({ name }) => name !== 'timeout')
    .map(({ policy, source }) => [getRulesByProfile(guard.parsePolicy(policy)), source]);
  const programs = readFileSync(join(root, 'e2e/corpus/programs.py'), 'utf8')
    .split(/^(?=# %%)/m)
    .slice(1);
  writeFileSync(
    join(directory, 'main.py'),
    `import json, sys, pyfence
runs, python, programs = json.load(sys.stdin)
for profiles, source in runs:
    reply = request('setUp', {'source': source, 'profiles': profiles, 'isLearning': False})
    assert reply['error'] is None, reply['error']
pyfence._guard.guarded_eval.install({'': python}, False)
outcomes = {}
for source in programs:
    name = source.partition('\\n')[0].removeprefix('# %% ')
    try: pyfence.guarded_eval(source)
    except (Exception, SystemExit) as error: outcomes[name] = type(error).__name__
    else: outcomes[name] = 'ok'
print(json.dumps(outcomes))`,
  );
  const output = runNativePython('main.py', JSON.stringify([runs, presets.python, programs]));
  const outcomes = Object.entries(JSON.parse(output.trimEnd().split('\n').at(-1)));
  assert.equal(outcomes.length, programs.length);
  // These programs end with an exception on purpose.
  assert.deepEqual(Object.fromEntries(outcomes.filter(([, outcome]) => outcome !== 'ok')), {
    classes: 'TypeError',
    dataclasses: 'FrozenInstanceError',
    errors: 'SystemExit',
    'string annotations: dataclass markers': 'TypeError',
    'namespaces: vars of objects': 'TypeError',
    'namespaces: writing globals': 'NameError',
    "namespaces: a caller's builtins": 'NameError',
    caches: 'TypeError',
    'cleanup: finally, __exit__, generators and ExitStack': 'ZeroDivisionError',
  });
});
