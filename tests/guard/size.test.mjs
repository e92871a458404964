import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

const readDistFile = (name) => readFileSync(new URL(`../../dist/${name}`, import.meta.url));

const BUDGET_BYTES = 250_000;
const MIN_HEADROOM = 0.1;

test('pyfence/guard has 10% of headroom under its budget of 250 KB gzipped', (context) => {
  const bytes = gzipSync(readDistFile('guard.js')).length + gzipSync(readDistFile('guard.wasm')).length;
  context.diagnostic(`${bytes} bytes`);
  assert.ok(bytes <= BUDGET_BYTES * (1 - MIN_HEADROOM), `${bytes} bytes`);
});
