// Seeded fuzzing of the page's decoder, which reads bytes from a worker that may be hostile.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode } from '../../js/protocol/codec/decode.ts';
import { encode } from '../../js/protocol/codec/encode.ts';
import { PythonObject } from '../../js/protocol/codec/python-object.ts';

const SCALARS = [
  ...[null, true, false, 0, -1, 2 ** 31, 2 ** 53 - 1, 0.5, -0, NaN, Infinity, 2n ** 70n, -(2n ** 64n)],
  ...['', 'a', 'é', '😀', '\ud800', 'x'.repeat(70), '__proto__'],
];
const KEYS = ['a', 'b', '', '0', '__proto__', 'constructor', 'toString', 'then'];
const BOUNDARY_COUNTS = [0, 1, 2, 99_999, 100_000, 2 ** 24, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1];
// A few more than the format defines.
const TAG_COUNT = 24;
const PROTOTYPES = new Set([Object, Array, Set, Map, Date, Uint8Array, PythonObject].map((type) => type.prototype));

/** Returns `random(n)`, which gives an integer from 0 to n - 1. */
function createRandom(seed) {
  let state = seed;
  return (n) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * n);
}

/** `containers` collects those that are complete, so that later values can share them. */
function generateValue(random, depth = 0, containers = []) {
  const pick = (choices) => choices[random(choices.length)];
  const generateItems = () => Array.from({ length: random(5) }, () => generateValue(random, depth + 1, containers));
  if (depth > 0 && random(5) < depth + 1) return pick(containers.length > 0 && random(8) === 0 ? containers : SCALARS);
  const value = pick([
    generateItems,
    () => Object.fromEntries(generateItems().map((item) => [pick(KEYS), item])),
    () => new Map(generateItems().map((item, index) => [index, item])),
    () => new Set(generateItems().map(() => pick(SCALARS))),
    () => Uint8Array.from({ length: random(9) }, () => random(256)),
    () => new Date(random(2e9) * 1000),
  ])();
  containers.push(value);
  return value;
}

function mutateBytes(random, original) {
  const bytes = [...original];
  for (let count = 1 + random(3); count > 0; count--) {
    const index = random(bytes.length);
    const boundary = new Uint8Array(Uint32Array.of(BOUNDARY_COUNTS[random(BOUNDARY_COUNTS.length)]).buffer);
    [
      () => (bytes[index] = random(256)),
      () => (bytes[index] = random(TAG_COUNT)),
      () => bytes.splice(index, 4, ...boundary),
      () => bytes.splice(index, 1 + random(8)),
      () => bytes.splice(index, 0, ...original.slice(random(original.length)).slice(0, 1 + random(16))),
    ][random(5)]();
  }
  return Uint8Array.from(bytes);
}

/** Fails unless `root` holds only data, of no more values than `byteCount`. */
function assertPlainData(root, byteCount, message) {
  const values = new Set([root]);
  for (const value of values) {
    assert.ok(!['undefined', 'function', 'symbol'].includes(typeof value), message);
    if (value === null || typeof value !== 'object') continue;
    assert.ok(PROTOTYPES.has(Object.getPrototypeOf(value)), message);
    if (value instanceof Uint8Array) continue;
    const items = value instanceof Set ? value : (value instanceof Map ? [...value] : Object.entries(value)).flat();
    for (const item of items) values.add(item);
  }
  // An array's indices count as values here.
  assert.ok(values.size <= 2 * byteCount + 4, message);
}

test('seeded values survive a round trip', async () => {
  const random = createRandom(1);
  for (let index = 0; index < 2000; index++) {
    const value = generateValue(random);
    assert.deepEqual(await decode(encode(value)), value, `value ${index}`);
  }
});

test('every proper prefix of a value is rejected', async () => {
  const random = createRandom(2);
  for (let index = 0; index < 100; index++) {
    const bytes = encode(generateValue(random));
    for (let length = 0; length < bytes.length; length++) {
      await assert.rejects(decode(bytes.subarray(0, length)), RangeError, `${length} bytes of ${bytes.toHex()}`);
    }
  }
});

test('mutated bytes give plain data or a decoding error, and change no prototype', async () => {
  const random = createRandom(3);
  const listProperties = () => [...PROTOTYPES].map((prototype) => Reflect.ownKeys(prototype));
  const initialProperties = listProperties();
  const counts = { accepted: 0, rejected: 0 };
  for (let index = 0; index < 30_000; index++) {
    const bytes = mutateBytes(random, encode(generateValue(random)));
    await decode(bytes).then(
      (value) => {
        assertPlainData(value, bytes.length, bytes.toHex());
        counts.accepted++;
      },
      (error) => {
        // BigInt() throws a SyntaxError for a digit that is not hexadecimal.
        assert.ok(error instanceof RangeError || error instanceof SyntaxError, `${bytes.toHex()}: ${error}`);
        counts.rejected++;
      },
    );
  }
  assert.deepEqual(listProperties(), initialProperties);
  assert.ok(counts.accepted > 1000 && counts.rejected > 1000, JSON.stringify(counts));
});
