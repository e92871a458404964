// dist/guard.js as a Node program uses it.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { ConfigSyntaxError, loadGuard, presets } from '../../dist/guard.js';

const guard = await loadGuard();
const calculator = guard.parsePolicy(presets.calculator);
const python = guard.parsePolicy(presets.python);

const humanEvalUrl = new URL('../../../shared/data/humaneval.jsonl', import.meta.url);
const needsHumanEval = { skip: !existsSync(humanEvalUrl) && '../shared/data/humaneval.jsonl is absent' };
const readHumanEvalPrograms = () =>
  readFileSync(humanEvalUrl, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .map((task) => `${task.prompt}${task.canonical_solution}\n${task.test}`);

test('loadGuard loads once, and retries after a failure', async () => {
  assert.equal(await loadGuard(), guard);
  using directory = mkdtempDisposableSync(join(tmpdir(), 'pyfence-'));
  const assetsUrl = directory.path;
  await assert.rejects(loadGuard({ assetsUrl }), /Cannot load .*guard\.wasm.*assetsUrl/);
  writeFileSync(join(assetsUrl, 'guard.wasm'), '<!doctype html>');
  await assert.rejects(loadGuard({ assetsUrl }), /Cannot load/);
  copyFileSync(new URL('../../dist/guard.wasm', import.meta.url), join(assetsUrl, 'guard.wasm'));
  assert.equal((await loadGuard({ assetsUrl })).parsePolicy(presets.calculator).check('1 + 1').status, 'ok');
});

test('a check returns its violations as data', () => {
  assert.deepEqual(calculator.check('1 + 1'), { status: 'ok', report: '', violations: [] });
  const { status, errorType, violations } = calculator.check("1 + open('x')");
  assert.deepEqual([status, errorType], ['rejected', 'EvalSyntaxRejected']);
  assert.deepEqual(violations, [
    {
      line: 1,
      column: 4,
      endLine: 1,
      endColumn: 8,
      message: "call to 'open' is not allowed",
      rule: 'eval-call',
      add: 'eval-call=open',
      warning: 'open reads and writes files',
    },
  ]);
  assert.equal(calculator.check('f(1)', { names: ['f'] }).status, 'ok');
});

test('text that is not Python is a syntax error at its line', () => {
  for (const source of ['1\n2 +', '1\n"é\ud800"', '1\n# \0']) {
    const { status, errorType, violations, report } = calculator.check(source);
    assert.deepEqual([status, errorType, violations[0].line], ['syntax-error', 'SyntaxError', 2]);
    assert.match(report, /^SyntaxError: .*\n\n {2}line 2, /);
  }
  assert.deepEqual(calculator.check('\uFEFFlen'), calculator.check('len'));
});

test('rewrite shows the guarded text of a source that passes', () => {
  assert.match(calculator.rewrite('2 ** x  # note'), /^__sb_power__\(2, x\)\n?$/);
  assert.throws(() => calculator.rewrite('len'), { name: 'EvalSyntaxRejected', message: /add: eval-call=len/ });
  assert.throws(() => calculator.rewrite('1 +'), { name: 'SyntaxError' });
  assert.equal(guard.parsePolicy(presets.unguarded).rewrite('2 ** x'), '2 ** x');
});

test('a policy refuses all code, guards it, or accepts it unchecked', () => {
  const refused = guard.parsePolicy('').check('1');
  assert.deepEqual([refused.status, refused.errorType], ['rejected', 'RuleApiPermissionError']);
  const unguarded = guard.parsePolicy(presets.unguarded);
  assert.equal(unguarded.check('not even Python !').status, 'ok');
  assert.equal(unguarded.resolve().timeoutMs, 30_000);
  assert.equal(unguarded.resolve({ limits: { timeout: '1s' } }).timeoutMs, 1000);
});

test('an invalid policy throws every error with its file and line', () => {
  assert.throws(
    () =>
      guard.parsePolicy('eval-syntax=lop\ninclude "base"', {
        includes: { base: '\neval-timeout=${T}' },
        variables: { T: 0 },
      }),
    (error) => {
      assert.ok(error instanceof ConfigSyntaxError);
      assert.deepEqual(
        error.errors.map(({ file, line }) => [file, line]),
        [
          ['', 1],
          ['base', 2],
        ],
      );
      assert.match(error.message, /^2 errors in the policy\n {2}line 1: .*'loop'\n {2}base, line 2: .*zero/);
      return true;
    },
  );
});

test('an invalid argument throws an error with a hint', () => {
  const named = guard.parsePolicy('eval-syntax:llm=arith');
  assert.deepEqual(named.profiles, ['llm']);
  assert.throws(() => named.check('1', { profile: 'lm' }), /closest known profile is 'llm'/);
  assert.throws(() => calculator.check('1', { nmes: [] }), /closest known option is 'names'/);
  assert.throws(() => calculator.check('1', { names: { a: 1 } }), /names must be an array/);
  assert.throws(() => calculator.check('1', { mode: 'single' }), /mode must be/);
  assert.throws(() => calculator.check(1), /must be a string, not number/);
  assert.throws(() => calculator.check('1', { limits: { maxIteration: 1 } }), /closest known key is 'maxIterations'/);
  assert.throws(() => calculator.resolve({ limits: { maxAlloc: '2s' } }), /expects a size/);
  assert.throws(() => guard.parsePolicy(presets.pyton), /must be a string, not undefined/);
  assert.throws(() => guard.parsePolicy('', { include: {} }), /closest known option is 'includes'/);
  assert.throws(() => guard.parsePolicy('', { includes: new Map() }), /plain object, not Map/);
});

test('limits override the scalar keys of one call', () => {
  const limits = { 'eval-timeout': '250ms', maxNodes: 3, maxLeakedThreads: 2, maxAlloc: undefined };
  const { rules, ...rest } = calculator.resolve({ limits });
  assert.deepEqual(rest, { state: 'guarded', timeoutMs: 250, maxLeakedThreads: 2 });
  assert.equal(guard.parsePolicy(rules).check('1 + 1').violations[0].rule, 'eval-max-nodes');
  assert.equal(calculator.resolve({ limits: { timeout: 9, 'eval-timeout': 1 } }).timeoutMs, 1000);
  assert.equal(calculator.check('1 + 1', { limits }).status, 'rejected');
  assert.equal(calculator.check('1 + 1').status, 'ok');
});

test('maxSourceBytes counts UTF-8 bytes', () => {
  assert.equal(calculator.check('#'.repeat(1_000_000)).status, 'ok');
  assert.equal(calculator.check('#'.repeat(1_000_001)).violations[0].rule, 'maxSourceBytes');
  assert.equal(calculator.check('"é"', { maxSourceBytes: 3 }).status, 'rejected');
  assert.equal(calculator.check('#'.repeat(2e6), { maxSourceBytes: 2e6 }).status, 'ok');
});

test('a megabyte of violations on one line gives a short report', () => {
  const items = Array.from({ length: 90_000 }, (_, i) => `x.a${i}`).join();
  for (const source of [
    `[${items}]`,
    `${'lambda:'.repeat(900)}[${items.replaceAll('x.', 'f')}]`,
    `'${'__sb_'.repeat(190_000)}'`,
  ]) {
    const { status, violations, report } = calculator.check(source);
    assert.equal(status, 'rejected');
    assert.ok(violations.length <= 100 && report.length < 50_000);
  }
});

test('a policy stays valid after 100 more are parsed', () => {
  const policies = Array.from({ length: 100 }, (_, i) => guard.parsePolicy(`eval-call=f${i}`));
  policies.forEach((policy, i) =>
    assert.equal(policy.check(`f${i}(), f${i + 1}()`).violations[0].add, `eval-call=f${i + 1}`),
  );
});

test('only the unguarded preset warns', () => {
  const warned = Object.keys(presets).filter((name) => guard.parsePolicy(presets[name]).warnings.length > 0);
  assert.deepEqual(warned, ['unguarded']);
});

test('presets.python accepts HumanEval', needsHumanEval, () => {
  for (const source of readHumanEvalPrograms()) {
    const missingRules = python.check(source).violations.map(({ add }) => add);
    assert.deepEqual(missingRules, [], source);
  }
});

/** Adds every `add` line to `rules`, and asserts that only violations without such a line remain. */
function assertAddLinesSuffice(rules, source, profile) {
  const { status, violations } = guard.parsePolicy(rules.join('\n')).check(source, { profile });
  assert.notEqual(status, 'syntax-error', source);
  const replaced = violations.filter(({ replaces }) => replaces).map(({ add }) => `${add.split('=')[0]}=`);
  const kept = rules.filter((rule) => !replaced.some((key) => rule.startsWith(key)));
  const added = new Set(violations.flatMap(({ add }) => add ?? []));
  const after = guard.parsePolicy([...kept, ...added].join('\n')).check(source, { profile });
  assert.deepEqual(
    after.violations,
    violations.filter(({ add }) => !add),
    `${rules.join('\n')}\n${source}`,
  );
}

test('pasting every add line makes HumanEval pass', needsHumanEval, () => {
  for (const source of readHumanEvalPrograms()) assertAddLinesSuffice(['eval-max-nodes=50'], source, '');
});

test('pasting every add line leaves only what no rule can allow', () => {
  const statements = [
    ...['x.a.b', 'x.a = 1', 'x.format += 1', 'del x._p', 'x.__class__', 'x.obj', 'x.gi_frame', 'x.public', '__name__'],
    ...['len(x)', 'f(key=max)', 'f = 1', '__import__("a")', '__f__()', 'raise KeyError()', 'ValueError', '-x ** 2 < 1'],
    ...['import a.b', 'from a import b, c as d', 'from a import *', 'from . import e', 'global g', 'assert x[1:2]'],
    ...['class K:\n def __init__(self): self.__v = self.w', 'class L[T](M):\n __slots__ = (); __n__ = __slots__'],
    ...['async def h(a, *b):\n async with a as c: yield [await d async for d in b]', 'type A[*T] = lambda: t"{x:{y}}"'],
    ...['match x:\n case a.B(c=[1, *_]) | {d.e: None}: pass', 'try: f"{x!r}"\nexcept* OSError as e: pass'],
  ];
  const rules = [
    ...['syntax=arith', 'syntax=class', 'syntax=DENY:Raise', 'syntax=Try', 'call=DENY:len', 'call=ma*', 'objects=own'],
    ...['attribute=public', 'attribute=DENY:b', 'import=a.b', 'import=DENY:a.c', 'magic=DENY:__init__', 'max-depth=4'],
  ];
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const sample = (items, probability) => items.filter(() => random() < probability);
  for (let round = 0; round < 1000; round++) {
    const suffix = round % 2 ? ':p' : '';
    const chosen = ['call=', ...sample(rules, 0.25)].map((rule) => `eval-${rule.replace('=', `${suffix}=`)}`);
    assertAddLinesSuffice(chosen, sample(statements, 0.2).join('\n'), suffix.slice(1));
  }
});

test('groups and builtins are those of the pinned interpreter', async () => {
  const pyodide = await (await import('pyodide')).loadPyodide();
  pyodide.runPython('import builtins, datetime as d, json');
  const evaluate = (expression) => JSON.parse(pyodide.runPython(`json.dumps(sorted(${expression}))`));
  const groups = {
    str: '[str]',
    list: '[list]',
    dict: '[dict]',
    set: '[set]',
    tuple: '[tuple]',
    num: '[int, float]',
    bytes: '[bytes]',
    date: '[d.date, d.time, d.datetime, d.timedelta]',
  };
  const listPublicNames = (types) => evaluate(`{n for t in ${types} for n in dir(t) if n[0] != '_'}`);
  const allNames = listPublicNames(Object.values(groups).join('+'));
  const filterAccepted = (rules, names, createSource) => {
    const policy = guard.parsePolicy(rules);
    return names.filter((name) => policy.check(createSource(name)).status === 'ok');
  };
  for (const [group, types] of Object.entries(groups)) {
    const expected = listPublicNames(types).filter((name) => name !== 'format' && name !== 'format_map');
    assert.deepEqual(
      filterAccepted(`eval-attribute=${group}-methods`, allNames, (name) => `x.${name}`),
      expected,
    );
  }
  const builtins = evaluate(`n for n in dir(builtins) if n[0] != '_'`);
  assert.deepEqual(filterAccepted('eval-call=', builtins, String), ['False', 'None', 'True']);
  assert.deepEqual(
    filterAccepted('eval-syntax=Raise', builtins, (name) => `${name}()`).filter(
      (name) => !/^(False|None|True)$/.test(name),
    ),
    evaluate(
      `n for n, v in vars(builtins).items() if n[0] != '_' and isinstance(v, type) and issubclass(v, Exception)`,
    ),
  );
});
