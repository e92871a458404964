import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { writeFiles } from '../support/files.mjs';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const RULES = '# Sums\neval-syntax=arith\neval-call=len\n';
const EXERCISE = { task: 'Удвой', fname: 'double', stub: 'def double(n): ...', tests: ['assert double(2) == 4'] };
const createNotebookJson = (...sources) =>
  JSON.stringify({ cells: sources.map((source) => ({ cell_type: 'code', source })) }, null, 1);

/** Returns a function that runs a command line in a temporary directory that contains `files`. */
function createCli(context, files) {
  const cwd = mkdtempSync(join(tmpdir(), 'pyfence-'));
  context.after(() => rmSync(cwd, { recursive: true }));
  writeFiles(cwd, files);
  const pyfence = (line, options) =>
    spawnSync(process.execPath, [CLI, ...line.split(' ').filter(Boolean)], { cwd, encoding: 'utf8', ...options });
  return Object.assign(pyfence, { cwd });
}

function assertUsageError({ status, stderr }, cause) {
  assert.match(stderr, cause);
  assert.equal(status, 2);
}

test('check prints a report for each file, and exits with the highest status', (context) => {
  const pyfence = createCli(context, { rules: RULES, 'a.py': 'len("ab") + 1', 'b.py': '1\nsorted([])', 'c.py': '1 +' });
  const accepted = pyfence('check a.py --policy rules');
  assert.deepEqual([accepted.status, accepted.stdout, accepted.stderr], [0, 'a.py: ok\n', '']);

  const rejected = pyfence('check b.py a.py --policy rules');
  assert.equal(rejected.status, 1);
  assert.match(rejected.stdout, /^b\.py: EvalSyntaxRejected[^]*eval-call=sorted[^]*\na\.py: ok\n$/);

  const all = pyfence('check a.py absent.py b.py c.py --policy rules --json');
  const results = JSON.parse(all.stdout);
  assert.equal(all.status, 2);
  assert.deepEqual(
    results.map(({ status }) => status),
    ['ok', 'unreadable', 'rejected', 'syntax-error'],
  );
  assert.equal(results[1].report, 'cannot read absent.py: no such file or directory');
  assert.deepEqual(
    results[2].violations.map(({ line, add }) => [line, add]),
    [[2, 'eval-call=sorted']],
  );
});

test('check takes a preset, a profile, a mode, names and standard input', (context) => {
  const pyfence = createCli(context, { rules: `${RULES}eval-call:sorting=sorted` });
  const status = (options, input) => pyfence(`check - ${options}`, { input }).status;
  assert.equal(status('--policy rules --profile sorting', 'sorted([])'), 0);
  assert.equal(status('--preset python', 'x = f(g())'), 1);
  assert.equal(status('--preset python --names f,g', 'x = f(g())'), 0);
  assert.equal(status('--preset python --mode eval', 'x = 1'), 1);
  assert.match(pyfence('check - --preset unguarded', { input: '' }).stderr, /every file passes unchecked/);
});

test('includes resolve relative to the including file, and variables come from the environment', (context) => {
  const pyfence = createCli(context, {
    'policy/main': 'include "${LEVEL:-levels/low}"  # chosen by the host\n# include "absent"\neval-call=${CALLS}',
    'policy/levels/low': "include 'denials'",
    'policy/levels/denials': 'eval-call=DENY:sorted',
    'policy/high': 'eval-syntax=arith',
    'a.py': 'sorted([])',
  });
  const check = (env) => pyfence('check a.py --policy policy/main', { env });
  assert.equal(check({ CALLS: 'sorted' }).status, 1);
  assert.equal(check({ CALLS: 'sorted', LEVEL: 'high' }).status, 0);
  assertUsageError(check({}), /policy\/main:3: variable 'CALLS' is not set: set it in the environment/);
  assertUsageError(check({ CALLS: 'len', LEVEL: 'no' }), /main:1: include 'no' not found\n.*policy\/no: no such file/);
});

test('an invalid policy is reported with its location and cause', (context) => {
  const pyfence = createCli(context, {
    typo: 'include "sub/typo"',
    'sub/typo': '\neval-cal=len',
    cycle: 'include "cycle"',
    ambiguous: 'include "base"\ninclude "sub/more"',
    base: RULES,
    'sub/more': 'include "base"',
    'sub/base': 'eval-call=DENY:len',
    'a.py': '1',
  });
  assertUsageError(pyfence('check a.py --policy typo'), /sub\/typo:2: .*eval-call/);
  assertUsageError(pyfence('check a.py --policy cycle'), /include cycle/);
  assertUsageError(pyfence('check a.py --policy ambiguous'), /include "base" means both base and sub\/base/);
});

test('an invalid command line is reported with its cause', (context) => {
  const pyfence = createCli(context, { rules: RULES, 'a.py': '1' });
  for (const [line, cause] of [
    ['', /no command[^]*Usage/],
    ['chek', /unknown command 'chek'/],
    ['check a.py', /one --policy RULES or one --preset/],
    ['check a.py --policy rules --policy rules', /one --policy RULES or one --preset/],
    ['check --policy rules', /at least one file/],
    ['check - --policy -', /only once/],
    ['check a.py --polcy rules', /Unknown option '--polcy'/],
    ['check a.py --preset pyton', /unknown preset 'pyton'.*python/],
    ['check a.py --policy rules --profile absent', /absent/],
    ['check a.py --policy rules --mode single', /mode must be/],
    ['check . --policy rules', /cannot read \.: .*directory/],
    ['check /dev/zero --policy rules', /larger than 32 MB/],
    ['assets', /name one directory/],
  ]) {
    assertUsageError(pyfence(line), cause);
  }
  assert.match(pyfence('check --help').stdout, /^Usage/);
  assert.match(pyfence('--version').stdout, /^\d+\.\d+\.\d+/);
});

test('a BOM and CRLF do not change the result, and UTF-16 is reported', (context) => {
  const files = {
    rules: 'include "more"\n',
    more: RULES,
    'a.py': 'len("ü")\nsorted("日本")\n',
    'a.json': JSON.stringify(EXERCISE, null, '\t'),
    'a.ipynb': createNotebookJson('#| test\nassert double(1) == 2'),
  };
  const createCliWithEncoding = (encode) =>
    createCli(context, Object.fromEntries(Object.entries(files).map(([name, text]) => [name, encode(text)])));
  const [plain, windows, utf16] = [
    createCliWithEncoding((text) => text),
    createCliWithEncoding((text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`),
    createCliWithEncoding((text) => Buffer.from(`\uFEFF${text}`, 'utf16le')),
  ];
  for (const [line, status] of [
    ['check a.py --policy rules', 1],
    ['validate a.json a.ipynb', 0],
  ]) {
    const result = windows(line);
    assert.deepEqual([result.status, result.stdout], [status, plain(line).stdout]);
    assertUsageError(utf16(line), /not UTF-8; save it as UTF-8/);
  }
});

test("a source's control characters do not reach the terminal", (context) => {
  const { stdout } = createCli(context, { 'a.py': 'sorted("\x1b[2J")' })('check a.py --preset calculator');
  assert.match(stdout, /sorted\(".*\[2J/);
  assert.ok(!stdout.includes('\x1b'));
});

test('validate reads exercises and notebooks', (context) => {
  const pyfence = createCli(context, {
    'good.json': JSON.stringify(EXERCISE),
    'unsafe.json': JSON.stringify({ ...EXERCISE, tests: ['assert open("x")'] }),
    'good.ipynb': createNotebookJson('#| setup\nimport os', '#| test\nassert os', '#| test\nassert 1'),
    'untested.ipynb': createNotebookJson('x = 1'),
    'magic.ipynb': createNotebookJson('#| test\n%time f()'),
  });
  const valid = pyfence('validate good.json good.ipynb');
  assert.deepEqual([valid.status, valid.stdout], [0, 'good.json: ok, 1 test\ngood.ipynb: ok, 2 tests\n']);
  const invalid = pyfence('validate unsafe.json untested.ipynb magic.ipynb --json');
  const [unsafe, untested, magic] = JSON.parse(invalid.stdout).map(({ report }) => report);
  assert.equal(invalid.status, 1);
  assert.match(unsafe, /^Test 1 is not one plain assert.*open/);
  assert.match(untested, /no test cell/);
  assert.match(magic, /^Test cell 1: .*SyntaxError[^]*%time/);
  assert.equal(pyfence('validate - --notebook', { input: createNotebookJson('#| test\n1') }).status, 0);
});

test("assets copies the browser's files, updates an earlier copy, and overwrites none of the user's", (context) => {
  const pyfence = createCli(context, { 'src/index.js': 'mine', file: '' });
  assert.equal(pyfence('assets public/pyfence').status, 0);
  const outputDirectory = join(pyfence.cwd, 'public/pyfence');
  writeFileSync(join(outputDirectory, 'runtime.wasm'), 'older');
  assert.equal(pyfence('assets public/pyfence').status, 0);
  assert.ok(
    readFileSync(join(outputDirectory, 'runtime.wasm')).equals(readFileSync(join(dirname(CLI), 'runtime.wasm'))),
  );
  assert.ok(readdirSync(outputDirectory).includes('NOTICES.txt') && !readdirSync(outputDirectory).includes('cli.js'));

  assertUsageError(pyfence('assets src'), /src already has its own index\.js/);
  assert.deepEqual(readdirSync(join(pyfence.cwd, 'src')), ['index.js']);
  assertUsageError(pyfence('assets file'), /cannot write to file/);
});
