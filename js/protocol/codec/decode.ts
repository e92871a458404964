// Reads bytes from a worker, which may be hostile. It keeps its own stack, so that it can yield to the event loop.
import { MAX_NESTING, ValueLimitError } from './format.ts';
import * as Tag from './tags.ts';
import { PythonObject } from './python-object.ts';
import {
  copyLongBytes,
  decodeInteger,
  decodeLongInteger,
  decodeLongText,
  decodeText,
  STEP_BYTES,
  STEP_HEX_DIGITS,
  type Steps,
  type UnitBytes,
} from './scalars.ts';
import { CLOCK_READ_WORK, consumeSlice, startNextSlice } from './time-slice.ts';

export interface DecodeOptions {
  signal?: Pick<AbortSignal, 'aborted'> | undefined;
  /** A time on the clock of `performance.now()`. */
  deadline?: number | undefined;
}

/** `DecodeOptions.signal` was aborted, or `DecodeOptions.deadline` has passed. */
export class DecodeInterruptedError extends Error {
  readonly reason: 'signal' | 'deadline';

  constructor(reason: 'signal' | 'deadline') {
    super(`decoding was interrupted by its ${reason}`);
    this.reason = reason;
  }
}

// These bound the engine operations that cannot be divided: growing an array, rehashing a table, allocating a BigInt.
const MAX_ITEM_COUNT = 10_000_000;
const MAX_KEY_COUNT = 1_000_000;
const MAX_HEX_DIGITS = 2 ** 24;
// V8 hashes a longer string by its length alone, so one insertion compares it with every key of that length.
const MAX_HASHED_LENGTH = 16_383;
const MAX_COLLIDING_CHARACTERS = 20_000_000;
// From this length, the change of an array's element representation is too slow for one step.
const LONG_ARRAY_LENGTH = 100_000;
const MAX_SHORT_TEXT_LENGTH = 12;
const NO_KEY = Symbol();
const INCOMPLETE = Symbol();

interface OpenContainer {
  tag: number;
  container: unknown;
  remaining: number;
  key: unknown;
  /** Work units for one insertion, which compares the key with all others if their hashes collide. */
  insertionWork: number;
}

function checkCount(count: number, maxCount: number, description: string): void {
  if (count > maxCount) throw new ValueLimitError(`it holds ${count} ${description}, and the limit is ${maxCount}`);
}

class Decoder {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  readonly #shared: unknown[] = [];
  readonly #root: unknown[] = [];
  readonly #stack: OpenContainer[] = [
    { tag: Tag.List, container: this.#root, remaining: 1, key: NO_KEY, insertionWork: 0 },
  ];
  #offset = 0;
  #work = 0;
  /** The long scalar that is being built. */
  #steps: Steps<unknown> | undefined;
  #isShared = false;
  /** By length, the keys that are longer than MAX_HASHED_LENGTH. */
  #longKeys: Map<number, Set<string>> | undefined;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get isComplete(): boolean {
    return this.#stack.length === 0;
  }

  get result(): unknown {
    if (this.#offset !== this.#bytes.length) throw new RangeError('there are bytes after the value');
    return this.#root[0];
  }

  /** Decodes for about CLOCK_READ_WORK units, and returns the number of units used. */
  readStep(): number {
    if (this.#steps) return this.#resumeScalar(this.#steps);
    const stack = this.#stack;
    for (this.#work = 0; this.#work < CLOCK_READ_WORK; this.#work++) {
      const parent = stack[stack.length - 1];
      if (!parent) break;
      if (parent.remaining-- === 0) {
        stack.pop();
        continue;
      }
      const isShared = this.#bytes[this.#offset] === Tag.Shared;
      if (isShared) this.#offset++;
      const value = this.#readValue();
      if (this.#steps) {
        this.#isShared = isShared;
        break;
      }
      this.#store(parent, value, isShared);
    }
    return this.#work;
  }

  #resumeScalar(steps: Steps<unknown>): number {
    const { done, value } = steps.next();
    const parent = this.#stack.at(-1);
    if (done && parent) {
      this.#steps = undefined;
      this.#store(parent, value, this.#isShared);
    }
    return CLOCK_READ_WORK;
  }

  #startScalar(steps: Steps<unknown>): typeof INCOMPLETE {
    this.#steps = steps;
    return INCOMPLETE;
  }

  /** A container is returned empty, and is filled by the values after it. */
  #readValue(): unknown {
    const tag = this.#view.getUint8(this.#offset++);
    switch (tag) {
      case Tag.None:
        return null;
      case Tag.False:
        return false;
      case Tag.True:
        return true;
      case Tag.Int32:
        return this.#readUint32() | 0;
      case Tag.WholeFloat64:
      case Tag.Float64:
        return this.#readFloat();
      case Tag.Date:
        return new Date(this.#readFloat());
      case Tag.HexInt: {
        const hex = this.#readBytes(this.#readUint32());
        checkCount(hex.length, MAX_HEX_DIGITS, 'hexadecimal digits in one int');
        return hex.length > STEP_HEX_DIGITS ? this.#startScalar(decodeLongInteger(hex)) : decodeInteger(hex);
      }
      case Tag.Latin1:
        return this.#readLatin1(this.#readUint32());
      case Tag.Utf16:
        return this.#readText(this.#readUint32(), 2);
      case Tag.Utf32:
        return this.#readText(this.#readUint32(), 4);
      case Tag.Bytes: {
        const bytes = this.#readBytes(this.#readUint32());
        return bytes.length > STEP_BYTES ? this.#startScalar(copyLongBytes(bytes)) : bytes.slice();
      }
      case Tag.List: {
        const count = this.#readUint32();
        return this.#openContainer(tag, count < LONG_ARRAY_LENGTH ? [] : this.#createLongArray(count), count, 0);
      }
      case Tag.Set:
        return this.#openKeyedContainer(tag, new Set(), 1);
      case Tag.Object:
        return this.#openKeyedContainer(tag, {}, 2);
      case Tag.Map:
        return this.#openKeyedContainer(tag, new Map(), 2);
      case Tag.Opaque:
        return this.#openContainer(tag, new PythonObject('', ''), 2, 0);
      case Tag.Reference: {
        const index = this.#readUint32();
        if (index >= this.#shared.length) throw new RangeError(`reference ${index} has no target`);
        return this.#shared[index];
      }
      default:
        throw new RangeError(`tag ${tag} is unknown`);
    }
  }

  #readLatin1(length: number): string | typeof INCOMPLETE {
    const bytes = this.#bytes;
    if (length > MAX_SHORT_TEXT_LENGTH || this.#offset + length > bytes.length) return this.#readText(length, 1);
    let result = '';
    for (const end = this.#offset + length; this.#offset < end;)
      result += String.fromCharCode(bytes[this.#offset++] ?? 0);
    return result;
  }

  #readText(length: number, unitBytes: UnitBytes): string | typeof INCOMPLETE {
    const bytes = this.#readBytes(length * unitBytes);
    return bytes.length > STEP_BYTES
      ? this.#startScalar(decodeLongText(bytes, unitBytes))
      : decodeText(bytes, unitBytes);
  }

  /** V8 boxes every number of an array when it receives another type, so a mixed array holds another type first. */
  #createLongArray(count: number): unknown[] {
    checkCount(count, MAX_ITEM_COUNT, 'items in one list');
    this.#work += CLOCK_READ_WORK;
    for (let index = 0, offset = this.#offset; index < count; index++) {
      const tag = this.#bytes[offset];
      if (tag === Tag.Int32) offset += 5;
      else if (tag === Tag.Float64 || tag === Tag.WholeFloat64) offset += 9;
      else {
        const mixed: unknown[] = [null];
        mixed.pop();
        return mixed;
      }
    }
    return [];
  }

  #openKeyedContainer(tag: number, container: unknown, valuesPerKey: number): unknown {
    const count = this.#readUint32();
    checkCount(count, MAX_KEY_COUNT, 'keys in one dict or set');
    return this.#openContainer(tag, container, count * valuesPerKey, count >>> 8);
  }

  #openContainer(tag: number, container: unknown, remaining: number, insertionWork: number): unknown {
    // The root, and a PythonObject's fields, are two levels that the encoder does not count.
    if (this.#stack.length > MAX_NESTING + 2) throw new RangeError(`nesting deeper than ${MAX_NESTING}`);
    this.#stack.push({ tag, container, remaining, key: NO_KEY, insertionWork });
    return container;
  }

  #store(parent: OpenContainer, value: unknown, isShared: boolean): void {
    if (isShared) checkCount(this.#shared.push(value), MAX_ITEM_COUNT, 'shared objects');
    const { tag, container, key } = parent;
    if (tag === Tag.List) return void (container as unknown[]).push(value);
    if (tag === Tag.Set) return this.#insert(parent, value, undefined);
    parent.key = key === NO_KEY ? value : NO_KEY;
    if (key !== NO_KEY) this.#insert(parent, key, value);
  }

  #insert({ tag, container, insertionWork }: OpenContainer, key: unknown, value: unknown): void {
    this.#work += insertionWork;
    if (typeof key === 'bigint') this.#work += CLOCK_READ_WORK;
    else if (typeof key === 'string' && key.length > MAX_HASHED_LENGTH) this.#recordLongKey(key);
    if (tag === Tag.Set) return void (container as Set<unknown>).add(key);
    if (tag === Tag.Map) return void (container as Map<unknown, unknown>).set(key, value);
    if (typeof key !== 'string') throw new RangeError('an object key is not a string');
    if (tag === Tag.Opaque) {
      if (typeof value !== 'string') throw new RangeError('a repr is not a string');
      Object.assign(container as PythonObject, { type: key, repr: value });
    } else if (key === '__proto__') {
      // Assigning this one key would change the prototype.
      Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });
    } else {
      (container as Record<string, unknown>)[key] = value;
    }
  }

  /** Counts over the whole value, because the keys of all objects share the engine's string table. */
  #recordLongKey(key: string): void {
    this.#work += CLOCK_READ_WORK;
    const description = `characters in keys of length ${key.length}`;
    checkCount(key.length, MAX_COLLIDING_CHARACTERS, description);
    const keys = (this.#longKeys ??= new Map<number, Set<string>>()).get(key.length) ?? new Set();
    this.#longKeys.set(key.length, keys.add(key));
    checkCount(keys.size * key.length, MAX_COLLIDING_CHARACTERS, description);
  }

  #readUint32(): number {
    return this.#view.getUint32((this.#offset += 4) - 4, true);
  }

  #readFloat(): number {
    return this.#view.getFloat64((this.#offset += 8) - 8, true);
  }

  #readBytes(length: number): Uint8Array {
    if (this.#offset + length > this.#bytes.length)
      throw new RangeError(`length ${length} exceeds the remaining bytes`);
    this.#work += 4 + (length >>> 4);
    return this.#bytes.subarray(this.#offset, (this.#offset += length));
  }
}

/**
 * Rejects with a DecodeInterruptedError, with a ValueLimitError if building the value would block the main thread, or
 * with another error if `bytes` is malformed. A value that takes less than one time slice is never interrupted.
 */
export async function decode(bytes: Uint8Array, options: DecodeOptions = {}): Promise<unknown> {
  const decoder = new Decoder(bytes);
  // The first slice may have been used up by an earlier call.
  for (let hasYielded = false; !decoder.isComplete;) {
    if (!consumeSlice(decoder.readStep())) continue;
    await startNextSlice();
    if (hasYielded && !decoder.isComplete) {
      if (options.signal?.aborted) throw new DecodeInterruptedError('signal');
      if (performance.now() > (options.deadline ?? Infinity)) throw new DecodeInterruptedError('deadline');
    }
    hasYielded = true;
  }
  return decoder.result;
}
