// The output of `pyfence assets`, committed to a site's repository and cloned again.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempDisposableSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';

const CLI = join(import.meta.dirname, '../../dist/cli.js');
const IGNORED_EXTENSIONS = 'py[codz] so pyd dll dylib egg egg-info manifest spec log cover mo pot sqlite3'.split(' ');
const IGNORED_NAMES = '__pycache__ build dist downloads lib lib64 parts var wheels env venv target MANIFEST'.split(' ');
const PYTHON_GITIGNORE = [...IGNORED_EXTENSIONS.map((extension) => `*.${extension}`), ...IGNORED_NAMES].join('\n');
const ASSETS_PATH = 'docs/pyfence';

const directory = mkdtempDisposableSync(join(tmpdir(), 'pyfence-'));
after(() => directory.remove());

function runGit(...args) {
  const settings = ['user.name=Test', 'user.email=test@example.com', 'core.autocrlf=true', 'core.safecrlf=false'];
  // Without the caller's GIT_* variables, which name another repository when the tests run in a Git hook.
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], { cwd: directory.path, env });
}

const [original, clone] = ['site', 'clone'].map((repository) => join(directory.path, repository, ASSETS_PATH));
execFileSync(process.execPath, [CLI, 'assets', original]);
writeFileSync(join(directory.path, 'site/.gitignore'), PYTHON_GITIGNORE);
runGit('init', '--quiet', 'site');
runGit('-C', 'site', 'add', '.');
runGit('-C', 'site', 'commit', '--quiet', '--message=Add pyfence');
runGit('clone', '--quiet', 'site', 'clone');

const isVerifiedByHash = (name) => !/\.(js|json)$|^(LICENSE|NOTICES)\.txt$/.test(name);

test('a Python .gitignore excludes no asset', () => {
  assert.deepEqual(readdirSync(clone), readdirSync(original));
});

test('core.autocrlf changes no asset that is verified by its hash', () => {
  assert.match(readFileSync(join(clone, 'csp.json'), 'utf8'), /\r\n/, 'the clone must convert text files');
  const verifiedNames = readdirSync(original).filter(isVerifiedByHash);
  assert.ok(verifiedNames.length >= 6);
  for (const name of verifiedNames) {
    assert.ok(readFileSync(join(clone, name)).equals(readFileSync(join(original, name))), `${name} changed`);
  }
});

test('editors detect each asset that is verified by its hash as binary', () => {
  for (const name of readdirSync(original).filter(isVerifiedByHash)) {
    assert.ok(readFileSync(join(original, name)).subarray(0, 512).includes(0), `${name} has no NUL in its header`);
  }
});

test('the guard works when its module has CRLF line endings', async () => {
  assert.match(readFileSync(join(clone, 'guard.js'), 'utf8'), /\r\n/);
  const { loadGuard, presets } = await import(pathToFileURL(join(clone, 'guard.js')));
  assert.deepEqual(presets, (await import('../../dist/guard.js')).presets);
  const policy = (await loadGuard()).parsePolicy('eval-syntax=arith');
  assert.deepEqual([policy.check('1 + 2').status, policy.check('open("x")').status], ['ok', 'rejected']);
});
