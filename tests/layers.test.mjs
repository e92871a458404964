// The layer check of `npm run lint`, on small projects.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { findLayerViolations } from '../scripts/lint/check-layers.ts';

const PACKAGE = 'wasm/runtime/python/pyfence';

function createProject(files) {
  const directory = mkdtempDisposableSync(join(tmpdir(), 'pyfence-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory.path, path)), { recursive: true });
    writeFileSync(join(directory.path, path), content);
  }
  return directory;
}

function checkProject(files, order = {}) {
  using project = createProject(files);
  return findLayerViolations(project.path, { order });
}

test('the command fails on an include against the layer order of the project', () => {
  using project = createProject({ 'wasm/syntax/tree.cpp': '#include "guard/check.h"', 'wasm/guard/check.h': '' });
  const script = join(import.meta.dirname, '../scripts/lint/check-layers.ts');
  const { status, stderr } = spawnSync(process.execPath, [script, project.path], { encoding: 'utf8' });
  assert.equal(status, 1);
  assert.match(stderr, /^wasm\/syntax\/tree depends on wasm\/guard\/check, but .*'guard' is not below 'syntax'/);
});

test("includes of a lower layer, of the same layer and of the unit's own header pass", () => {
  const files = {
    'wasm/low/a.h': '#include <vector>',
    'wasm/high/b.h': '#include "low/a.h"',
    'wasm/high/c.h': '',
    'wasm/high/c.cpp': '#include "high/c.h"\n#include "high/b.h"',
  };
  assert.deepEqual(checkProject(files, { wasm: ['low', 'high'] }), []);
});

test('a standard header is not confused with a unit of the same name', () => {
  assert.deepEqual(checkProject({ 'wasm/x/a.h': '#include <map>', 'wasm/x/map.h': '#include "x/a.h"' }), []);
});

test('layers of equal rank cannot depend on each other', () => {
  const files = { 'wasm/left/a.h': '', 'wasm/right/b.h': '#include "../left/a.h"' };
  assert.deepEqual(checkProject(files, { wasm: [['left', 'right']] }), [
    "wasm/right/b depends on wasm/left/a, but in wasm the layer 'left' is not below 'right'",
  ]);
});

test('a directory that the order omits is an error', () => {
  assert.match(checkProject({ 'js/extra/a.ts': '' }, { js: ['*'] }).join(), /^js\/extra\/a is in no layer/);
});

test('the order of a subdirectory applies to its files and directories', () => {
  const files = { 'js/pool/run/a.ts': "export * from '../main.js';", 'js/pool/main.ts': "import './timer.js';" };
  assert.deepEqual(checkProject({ ...files, 'js/pool/timer.ts': '' }, { 'js/pool': ['*', 'run', 'main'] }), [
    "js/pool/run/a depends on js/pool/main, but in js/pool the layer 'main' is not below 'run'",
  ]);
});

const CPP_CYCLE = { 'wasm/x/a.h': '', 'wasm/x/a.cpp': '#include "x/b.h"', 'wasm/x/b.h': '#include "x/a.h"' };

test('a cycle through a .cpp file is an error', () => {
  assert.deepEqual(checkProject(CPP_CYCLE), ['dependency cycle: wasm/x/a -> wasm/x/b -> wasm/x/a']);
});

test('type-only and dynamic imports count in a cycle', () => {
  const files = {
    'js/a.ts': "import type { B } from './b.js';",
    'js/b.ts': "export type B = import('./c.ts').C;",
    'js/c.ts': "await import('./a.js');",
  };
  assert.deepEqual(checkProject(files), ['dependency cycle: js/a -> js/b -> js/c -> js/a']);
});

test('absolute, relative and function-level Python imports count in a cycle', () => {
  const files = {
    [`${PACKAGE}/__init__.py`]: 'from pyfence._a import VALUE',
    [`${PACKAGE}/_a.py`]: 'from pyfence._sub import b',
    [`${PACKAGE}/_sub/__init__.py`]: '',
    [`${PACKAGE}/_sub/b.py`]: 'def load():\n    from .. import _c',
    [`${PACKAGE}/_c.py`]: 'import json, pyfence._a',
  };
  const cycle = ['_a', '_sub/b', '_c', '_a'].map((module) => `${PACKAGE}/${module}`).join(' -> ');
  assert.deepEqual(checkProject(files), [`dependency cycle: ${cycle}`]);
});
