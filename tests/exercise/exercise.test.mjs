import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadGuard } from '../../dist/guard.js';

const guard = await loadGuard();
const VALID_EXERCISE = { task: 't', fname: 'f', stub: 'def f(): ...', tests: ['assert f() == 1'] };

test('safeTest accepts one plain assert and nothing else', () => {
  for (const safe of [
    "assert rrf([['a'], ['b']], k=0) == ['a', 'b']",
    "assert all(x in 'ab' for x in rrf([['a', 'b']]))",
    'assert rrf([]) == []',
  ]) {
    assert.equal(guard.safeTest(safe, 'rrf'), true, safe);
  }
  for (const unsafe of [
    'import os',
    "assert __import__('os')",
    'assert rrf.__globals__',
    "assert open('notes.txt')",
    "assert exec('1')",
    'rrf([])',
    'while True: pass',
    'assert rrf(1); import os',
    'assert (lambda: 1)()',
    'assert rrf("\ud800")',
    null,
  ]) {
    assert.equal(guard.safeTest(unsafe, 'rrf'), false, unsafe);
  }
  assert.equal(guard.whyUnsafe('assert f(g())', ['f', 'g']), '');
  assert.match(guard.whyUnsafe('assert f(g())', 'f'), /'g'/);
});

test('validateExercise takes an object or its text, and fills in the defaults', () => {
  const labelled = { ...VALID_EXERCISE, tests: [{ test: 'assert f() == 1', say: 'Ein € 🐍', hidden: true }] };
  for (const exercise of [VALID_EXERCISE, labelled]) {
    for (const input of [exercise, JSON.stringify(exercise), `\ufeff${JSON.stringify(exercise, null, '\t')}\r\n`]) {
      assert.deepEqual(guard.validateExercise(input), { ...exercise, solution: '' });
    }
  }
});

test('validateExercise throws an error with the reason', () => {
  for (const [invalid, reason] of [
    [{ ...VALID_EXERCISE, tests: [] }, /list of 1 to 12/],
    [{ ...VALID_EXERCISE, tests: 'assert f()' }, /list of 1 to 12/],
    [{ ...VALID_EXERCISE, fname: undefined }, /fname/],
    [{ ...VALID_EXERCISE, tests: ['import os'] }, /not one plain assert/],
    [[], /JSON object/],
    [undefined, /JSON object/],
  ]) {
    assert.throws(() => guard.validateExercise(invalid), reason);
  }
});

test('loadTests keeps the order, labels and hidden flags of a notebook', () => {
  const createCodeCell = (source, metadata = {}) => ({ cell_type: 'code', source, metadata, outputs: [] });
  const cells = [
    createCodeCell(['#| setup\n', 'number = 3']),
    createCodeCell('#| test: Double three\nassert double(number) == 6'),
    createCodeCell('assert double(number) == 918273', { abhyasa: { test: true, say: 'Private', hidden: true } }),
    createCodeCell('#| test\nassert number == 3'),
  ];
  const { setup, tests } = guard.loadTests({ cells, nbformat: 4 });
  assert.deepEqual(setup, ['#| setup\nnumber = 3']);
  assert.deepEqual(
    tests.map(({ say, hidden }) => [say, hidden]),
    [
      ['Double three', false],
      ['Private', true],
      ['Test 3', false],
    ],
  );
  assert.throws(() => guard.loadTests({ cells: [...cells, createCodeCell(5)] }), /cell 5: 'source'/);
});
