import assert from 'node:assert/strict';
import { test } from 'node:test';
import { InvalidTestError, loadGuard } from '../../dist/guard.js';

const guard = await loadGuard();

test('parseExercisePolicy narrows presets.python for text with only DENY rules', () => {
  for (const text of ['eval-call=DENY:sorted', '\uFEFF# No sorting\r\n\r\neval-call = " DENY:sorted"  # a=b']) {
    const policy = guard.parseExercisePolicy(text);
    assert.equal(policy.check('import math').status, 'ok');
    assert.equal(policy.check('sorted([])').status, 'rejected');
  }
});

test('parseExercisePolicy adds no preset to text with another rule', () => {
  const policy = guard.parseExercisePolicy('eval-call=DENY:sorted\neval-syntax=arith');
  assert.equal(policy.check('import math').status, 'rejected');
});

test('policy errors identify a missing include and an unset variable', () => {
  assert.throws(
    () => guard.parsePolicy('include "${LEVEL:-low}"\neval-call=${CALLS}'),
    ({ errors: [first, second] }) => first.missingInclude === 'low' && second.unsetVariable === 'CALLS',
  );
});

test('validateTests throws an InvalidTestError with the index of the test', () => {
  assert.throws(
    () => guard.validateTests({ fname: 'f', tests: ['assert f()', 'import os'] }),
    (error) => error instanceof InvalidTestError && error.index === 1 && /^not one plain assert/.test(error.reason),
  );
});

test('readDirectives returns the role, label and visibility', () => {
  assert.deepEqual(guard.readDirectives('#| test: A\n#| hidden\nx'), { role: 'test', say: 'A', hidden: true });
  assert.deepEqual(guard.readDirectives('x'), { role: null, say: '', hidden: false });
});

test('outlineSource returns statements and identifiers', () => {
  assert.deepEqual(guard.outlineSource('def größe(b):\n    a'), {
    statements: [{ line: 1, kind: 'def', names: ['größe', 'b'] }],
    names: ['a', 'b', 'größe'],
  });
});
