// installGuard, in a host application's unmodified Pyodide.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadPyodide, version } from 'pyodide';
import { installGuard, presets } from '../dist/guard.js';
import { cases } from './support/guarded-eval-cases.mjs';

const pyodide = await loadPyodide({ stderr() {} });
const interrupts = new Int32Array(1);
pyodide.setInterruptBuffer(interrupts);

for (const { name, policy, source } of cases) {
  test(`the Python side: ${name}`, async () => {
    await installGuard(pyodide, policy);
    assert.doesNotThrow(() => pyodide.runPython(source, { filename: 'tools.py' }));
  });
}

test("the host application's Python and interrupts still work", async () => {
  await installGuard(pyodide, presets.python);
  assert.equal(await pyodide.runPythonAsync('import js, pyfence.check, unittest.mock\njs.Math.max(1, 2)'), 2);
  assert.equal(pyodide.runPython("pyfence.guarded_eval('import math\\nmath.gcd(4, 6)')"), 2);
  interrupts[0] = 2;
  assert.throws(() => pyodide.runPython('while True: pass'), /KeyboardInterrupt/);
});

test('learned() returns the rules that evaluations needed', async () => {
  const installed = await installGuard(pyodide, '', { learn: true });
  assert.equal(pyodide.runPython("eval('len([1])')"), 1);
  assert.match(installed.learned(), /\neval-call=len\n/);
});

test('installGuard rejects another version of Pyodide', async () => {
  await assert.rejects(installGuard({ version: '0.29.0' }, ''), new RegExp(`needs Pyodide ${version}, not 0.29.0`));
  await assert.rejects(installGuard(undefined, ''), /the result of loadPyodide/);
});

test("the host application's interrupt reaches Python from a stdin handler", async () => {
  await installGuard(pyodide, presets.python);
  let callCount = 0;
  pyodide.setStdin({
    stdin() {
      if (callCount++ === 0) interrupts[0] = 2;
      pyodide.checkInterrupt();
      return 'typed';
    },
  });
  assert.throws(() => pyodide.runPython('input()'), /KeyboardInterrupt/);
});
