// The examples of the rule language's specification that need no interpreter, in the browser.
import { expect, readSharedFile, test } from '../support/fixtures.mjs';

/** For each rule text: 'error', 'warning' or 'clean'. */
const getLoadOutcomes = (app, texts) =>
  app.evaluate(async (texts) => {
    const guard = await pyfenceGuard.loadGuard();
    return texts.map((text) => {
      try {
        return guard.parsePolicy(text).warnings.length > 0 ? 'warning' : 'clean';
      } catch (error) {
        if (error instanceof pyfenceGuard.ConfigSyntaxError) return 'error';
        throw error;
      }
    });
  }, texts);

test('rules marked valid load, and each one marked invalid is an error', async ({ app }) => {
  const blocks = [...readSharedFile('spec/eval-rules.txt').matchAll(/^# (Valid|Invalid).*\n((?:eval-.*\n)+)/gm)];
  const getBlocksLabelled = (label) => blocks.filter((block) => block[1] === label).map((block) => block[2]);
  const valid = getBlocksLabelled('Valid');
  const invalid = getBlocksLabelled('Invalid').flatMap((block) => block.trim().split('\n'));
  expect(valid).toHaveLength(17);
  expect(invalid).toHaveLength(12);
  // Two of the valid blocks list alternative values of one scalar key.
  const policies = valid.flatMap((block) =>
    /^(eval-timeout=.*\n){2}$/.test(block) ? block.trim().split('\n') : block,
  );
  expect(await getLoadOutcomes(app, policies)).toEqual(
    policies.map((text) => (text.includes('is*') ? 'warning' : 'clean')),
  );
  expect(await getLoadOutcomes(app, invalid)).toEqual(
    invalid.map((rule) => (rule === 'eval-attribute=*' ? 'warning' : 'error')),
  );
});

test('the presets contain the rules of the specification', async ({ app }) => {
  const spec = readSharedFile('spec/eval-rules.txt');
  const section = spec.slice(spec.indexOf('\n1. Calculator tool'), spec.indexOf('\nChoosing between them'));
  const blocks = section.match(/^eval-namespace(:\w+)?=closed\n((eval-|#).*\n)+/gm);
  expect(blocks).toHaveLength(7);
  for (const block of blocks) {
    const profile = /^eval-namespace:(\w+)/.exec(block)?.[1];
    const [actual, expected] = await app.evaluate(
      async ([name, text]) => {
        const guard = await pyfenceGuard.loadGuard();
        return [pyfenceGuard.presets[name], text].map((rules) => guard.parsePolicy(rules).resolve().rules);
      },
      [profile ?? 'calculator', block.replaceAll(`:${profile}=`, '=')],
    );
    expect(actual).toBe(expected);
  }
});

test('questionable rules warn and contradictory ones are errors', async ({ app }) => {
  const outcomes = {
    'python-api=ALLOW:dynamic-code': 'warning',
    'eval-namespace=caller\neval-syntax=arith': 'warning',
    'eval-attribute=ge*': 'warning',
    'eval-attribute:template=format': 'warning',
    'python-api=ALLOW:dynamic-code\neval-syntax=arith': 'error',
    'eval-attribute=str-methods, DENY:encode': 'error',
    'eval-timeout=1s\neval-timeout=2s': 'error',
  };
  expect(await getLoadOutcomes(app, Object.keys(outcomes))).toEqual(Object.values(outcomes));
});

// By rule text or preset: each source with the `add` lines of its report. A refusal that has none shows as its rule.
const EXAMPLES = {
  'eval-timeout=2s': { '[1, 2, 3]': [], '1 + 1': ['eval-syntax=arith'], '"ab".split()': ['eval-attribute=split'] },
  'eval-syntax=arith, compare, Lambda': { '(1 + 2) < 4': [], '[x for x in (1, 2)]': ['eval-syntax=comprehension'] },
  'eval-syntax=arith, comprehension\neval-call=len, range, sum': {
    'sum([i for i in range(3)])': [],
    "open('notes')": ['eval-call=open'],
  },
  'eval-attribute=str-methods\neval-attribute=DENY:encode': {
    "'a b'.split()": [],
    "'ab'.encode()": ['eval-attribute'],
    'x.__class__': ['eval-magic=__class__'],
  },
  'eval-attribute=DENY:get_secret\neval-attribute=get*, is*': { 'x.get_name': [], 'x.get_secret': ['eval-attribute'] },
  'eval-syntax=arith, import\neval-import=json, math': {
    "__import__('math')": ['eval-call=__import__'],
    'import math': [],
    'import os': ['eval-import=os'],
  },
  'eval-magic=__name__, __doc__': { 'x.__name__': [], 'x.__class__': ['eval-magic=__class__'] },
  'eval-attribute=*\neval-syntax=assign, func': {
    'x.gi_frame': ['eval-attribute'],
    '__sb_tick__ = lambda: None': ['eval-magic'],
    'obj.x = v': ['eval-objects'],
  },
  'eval-syntax=arith\neval-max-depth=20': { [`${'-'.repeat(3000)}1`]: ['eval-max-depth'] },
  'eval-max-nodes=500': { [`[${Array(10_000).fill(1).join(', ')}]`]: ['eval-max-nodes=10002'] },
  calculator: {
    '(3 + 4) * 2': [],
    '10 ** 10**9': [],
    'len([1, 2])': ['eval-call=len'],
    '().__class__.__base__': ['eval-magic=__class__', 'eval-magic=__base__'],
  },
  analysis: {
    "sum(r['amount'] for r in rows if r['region'] == 'EU')": [],
    "round(sum(r['amount'] for r in rows) / len(rows), 2)": [],
    "sorted({r['region'] for r in rows})": [],
    "max(r['amount'] for r in rows) if rows else 0": [],
    "[r for r in rows if r.get('region') == 'EU']": ['eval-attribute=get'],
    "__import__('os').listdir('.')": ['eval-call=__import__', 'eval-attribute=listdir'],
    "open('notes').read()": ['eval-call=open', 'eval-attribute=read'],
  },
  frame: {
    "df[df['region'] == 'EU']['amount'].sum()": [],
    "df.groupby('region')['amount'].mean()": [],
    "round(df['amount'].std(), 2)": [],
    "df.to_csv('leak.csv')": ['eval-attribute'],
    'df.apply(lambda r: __import__)': ['eval-attribute', 'eval-syntax=func', 'eval-call=__import__'],
    "df.query('amount > 0')": ['eval-attribute'],
  },
  filter: {
    "row['age'] >= 18 and row['country'] in ('FR', 'BE')": [],
    "row['status'] != 'closed'": [],
    "len(row['tags']) > 0": ['eval-call=len'],
    "row['name'].startswith('A')": ['eval-attribute=startswith'],
    "row['a'] + row['b'] > 10": ['eval-syntax=arith'],
  },
  rules: {
    "round(amount * (0.15 if tier == 'gold' else 0.05), 2)": [],
    'min(amount * 0.2, 100.0)': [],
    '0 if years < 1 else min(years * 5, 25)': [],
    '[amount for _ in range(10**9)]': ['eval-syntax=comprehension', 'eval-call=range'],
    'amount if amount else exit()': ['eval-call=exit'],
  },
  template: {
    'f"{name.title()}: {total:.2f} EUR"': [],
    'f"{len(items)} item" + ("s" if len(items) > 1 else "")': [],
    '"{0.__class__}".format(obj)': ['eval-attribute=format'],
    'f"{o.__class__}"': ['eval-magic=__class__'],
  },
  agent: {
    "t = {}\nfor r in rows:\n    t[r['region']] = t.get(r['region'], 0) + r['amount']\nresult = sorted(t.items())": [],
    'def f(n): return f(n+1)': [],
    'while True: pass': [],
    'import os': ['eval-syntax=import', 'eval-import=os'],
    'class C: pass': ['eval-syntax=class'],
  },
};

test('each example is accepted, or rejected with the expected lines to add', async ({ app }) => {
  const actual = await app.evaluate(async (examples) => {
    const guard = await pyfenceGuard.loadGuard();
    for (const [rules, sources] of Object.entries(examples)) {
      const policy = guard.parsePolicy(pyfenceGuard.presets[rules] ?? rules);
      for (const source of Object.keys(sources)) {
        sources[source] = policy.check(source).violations.map(({ add, rule }) => add ?? rule);
      }
    }
    return examples;
  }, EXAMPLES);
  expect(actual).toEqual(EXAMPLES);
});
