// Encodes JavaScript values for a worker.
import { MAX_NESTING, normalizeIdentifier, ValueLimitError } from './format.ts';
import * as Tag from './tags.ts';

const UTF8 = new TextEncoder();
const MAX_SHORT_TEXT_LENGTH = 64;
const MAX_INLINE_COUNT = 8;
const MAX_BATCH_ITEM_COUNT = 10_000;
const MAX_BATCH_BYTES = 1_000_000;

const isPlain = (value: object): boolean => Object.getPrototypeOf(value) === Object.prototype;

/** Unlike `isPlain`, also false for an object literal from another frame. */
function isClassInstance(value: object): boolean {
  const prototype = Object.getPrototypeOf(value) as object | null;
  return prototype !== null && Object.getPrototypeOf(prototype) !== null;
}

/** Reference indices by value. Clearing a Map takes longer than encoding a small item, so the first entries are inline. */
class ReferenceTable {
  readonly #inlineValues: unknown[] = [];
  readonly #inlineIndices: number[] = [];
  #count = 0;
  #overflow: Map<unknown, number> | undefined;

  get(value: unknown): number | undefined {
    for (let i = 0; i < this.#count; i++) if (this.#inlineValues[i] === value) return this.#inlineIndices[i];
    return this.#overflow?.get(value);
  }

  set(value: unknown, index: number): void {
    if (this.#count === MAX_INLINE_COUNT) return void (this.#overflow ??= new Map()).set(value, index);
    this.#inlineValues[this.#count] = value;
    this.#inlineIndices[this.#count++] = index;
  }

  clear(): void {
    this.#count = 0;
    this.#overflow = undefined;
  }
}

class Encoder {
  readonly #maxBytes: number;
  readonly #hasIdentifiers: boolean;
  #bytes: Uint8Array<ArrayBuffer>;
  #view: DataView;
  #length = 0;
  /** Containers and keys that were written, with the index by which to refer to each. */
  readonly #containers = new ReferenceTable();
  readonly #keys = new ReferenceTable();
  readonly #identifiers = new ReferenceTable();
  #sharedCount = 0;

  /** With `hasIdentifiers`, the keys of each outermost object are the names of variables. */
  constructor(maxBytes: number, hasIdentifiers: boolean, expectedBytes = 0) {
    this.#maxBytes = maxBytes;
    this.#hasIdentifiers = hasIdentifiers;
    this.#bytes = new Uint8Array(Math.ceil(expectedBytes * 1.1) + 128);
    this.#view = new DataView(this.#bytes.buffer);
  }

  /** Writes a list of the items from `startIndex` on, up to the batch limits, and returns their count. No two share a container. */
  writeBatch(items: readonly unknown[], startIndex: number): number {
    const end = Math.min(items.length, startIndex + MAX_BATCH_ITEM_COUNT);
    this.#writeHeader(Tag.List, 0);
    let next = startIndex;
    for (; next < end && this.#length < MAX_BATCH_BYTES; next++) {
      this.#containers.clear();
      this.writeValue(items[next], 0);
    }
    this.#view.setInt32(1, next - startIndex, true);
    return next - startIndex;
  }

  getBytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes.subarray(0, this.#length);
  }

  writeValue(value: unknown, depth: number): void {
    switch (typeof value) {
      case 'number':
        if (Object.is(value | 0, value)) return void this.#writeHeader(Tag.Int32, value);
        return this.#writeFloat(Number.isSafeInteger(value) && value !== 0 ? Tag.WholeFloat64 : Tag.Float64, value);
      case 'string':
        return this.#writeText(value);
      case 'boolean':
        return void this.#writeTag(value ? Tag.True : Tag.False, 0);
      case 'bigint':
        return this.#writeText(value.toString(16), Tag.HexInt);
      case 'undefined':
        return void this.#writeTag(Tag.None, 0);
      case 'object':
        if (value === null) this.#writeTag(Tag.None, 0);
        else if (!this.#writeReference(value, this.#containers)) this.#writeObject(value, depth + 1);
        return;
      default:
        throw new TypeError(`a ${typeof value} cannot be sent to Python`);
    }
  }

  #writeObject(value: object, depth: number): void {
    if (depth > MAX_NESTING) throw new ValueLimitError(`it nests more than ${MAX_NESTING} deep`);
    if (Array.isArray(value)) return this.#writeItems(Tag.List, value, depth);
    // Not instanceof, which fails for values from another frame.
    const kind = isPlain(value) ? 'Object' : Object.prototype.toString.call(value).slice('[object '.length, -1);
    switch (kind) {
      case 'Object': {
        const end = this.#writeHeader(Tag.Object, 0);
        const isNamespace = depth === 1 && this.#hasIdentifiers;
        const keyTable = isNamespace ? this.#identifiers : this.#keys;
        let count = 0;
        // Engines read the properties far faster in this loop than by a list of keys.
        for (const key in value) {
          if (!Object.prototype.hasOwnProperty.call(value, key)) continue;
          if (!this.#writeReference(key, keyTable)) this.#writeText(isNamespace ? normalizeIdentifier(key) : key);
          this.writeValue((value as Record<string, unknown>)[key], depth);
          count++;
        }
        if (count === 0 && isClassInstance(value)) {
          const className = value.constructor.name || 'an anonymous class';
          throw new TypeError(`an instance of ${className} cannot be sent to Python: it has no public fields`);
        }
        return this.#view.setInt32(end - 4, count, true);
      }
      case 'Map': {
        const entries = [...(value as Map<unknown, unknown>)];
        this.#writeHeader(Tag.Map, entries.length);
        for (const entry of entries) for (const part of entry) this.writeValue(part, depth);
        return;
      }
      case 'Set':
        return this.#writeItems(Tag.Set, [...(value as Set<unknown>)], depth);
      case 'Date': {
        const year = (value as Date).getUTCFullYear();
        if (!(year >= 1 && year <= 9999)) throw new TypeError('a Date must be valid and in the years 1 to 9999');
        return this.#writeFloat(Tag.Date, (value as Date).getTime());
      }
      case 'ArrayBuffer':
      case 'Uint8Array': {
        const bytes = kind === 'ArrayBuffer' ? new Uint8Array(value as ArrayBuffer) : (value as Uint8Array);
        const offset = this.#writeHeader(Tag.Bytes, bytes.length, bytes.length);
        return this.#bytes.set(bytes, offset);
      }
      case 'Float16Array':
      case 'Float32Array':
      case 'Float64Array':
        this.#writeHeader(Tag.List, (value as Float64Array).length);
        for (const number of value as Float64Array) this.#writeFloat(Tag.Float64, number);
        return;
      default:
        if (ArrayBuffer.isView(value) && kind !== 'DataView')
          return this.#writeItems(Tag.List, value as Int32Array, depth);
        throw new TypeError(`a ${kind} cannot be sent to Python`);
    }
  }

  #writeItems(tag: number, items: ArrayLike<unknown>, depth: number): void {
    const { length } = items;
    if (length > this.#maxBytes) throw this.#createSizeError();
    this.#writeHeader(tag, length);
    for (let i = 0; i < length; i++) this.writeValue(items[i], depth);
  }

  /** Writes a reference if the value was written before; otherwise marks it as shared. */
  #writeReference(value: unknown, table: ReferenceTable): boolean {
    const index = table.get(value);
    if (index !== undefined) {
      this.#writeHeader(Tag.Reference, index);
      return true;
    }
    table.set(value, this.#sharedCount++);
    this.#writeTag(Tag.Shared, 0);
    return false;
  }

  #writeText(text: string, tag: number = Tag.Latin1): void {
    const start = this.#length;
    const { length } = text;
    let offset = this.#writeHeader(tag, length, length);
    const bytes = this.#bytes;
    // ASCII is its own UTF-8, which the browser copies natively.
    if (
      length > MAX_SHORT_TEXT_LENGTH &&
      UTF8.encodeInto(text, bytes.subarray(offset, offset + length)).read === length
    )
      return;
    let combinedBits = 0;
    for (let i = 0; i < length && combinedBits < 256; i++) combinedBits |= bytes[offset + i] = text.charCodeAt(i);
    if (combinedBits < 256) return;
    this.#length = start;
    offset = this.#writeHeader(Tag.Utf16, length, length * 2);
    for (let i = 0; i < length; i++) this.#view.setUint16(offset + i * 2, text.charCodeAt(i), true);
  }

  #writeFloat(tag: number, value: number): void {
    const offset = this.#writeTag(tag, 8);
    this.#view.setFloat64(offset, value, true);
  }

  /** Writes a tag and a 32-bit number, and returns the payload's offset. */
  #writeHeader(tag: number, number: number, payloadBytes = 0): number {
    const offset = this.#writeTag(tag, 4 + payloadBytes);
    this.#view.setInt32(offset, number, true);
    return offset + 4;
  }

  #writeTag(tag: number, payloadBytes: number): number {
    const offset = this.#length;
    this.#length += 1 + payloadBytes;
    if (this.#length > this.#maxBytes) throw this.#createSizeError();
    if (this.#length > this.#bytes.length) {
      const grownBytes = new Uint8Array(Math.max(this.#length + 256, this.#bytes.length * 2));
      grownBytes.set(this.#bytes);
      this.#bytes = grownBytes;
      this.#view = new DataView(grownBytes.buffer);
    }
    this.#bytes[offset] = tag;
    return offset + 1;
  }

  #createSizeError(): Error {
    return new ValueLimitError(`it is larger than maxValueBytes (${this.#maxBytes})`);
  }
}

/** Throws TypeError for what has no Python counterpart. */
export function encode(value: unknown, maxBytes = Infinity, hasIdentifiers = false): Uint8Array<ArrayBuffer> {
  const encoder = new Encoder(maxBytes, hasIdentifiers);
  encoder.writeValue(value, 0);
  return encoder.getBytes();
}

export interface Batch {
  bytes: Uint8Array;
  count: number;
}

/** `maxBytes` applies to all batches together. */
export function encodeBatches(items: readonly unknown[], maxBytes: number): Batch[] {
  const batches: Batch[] = [];
  for (let startIndex = 0, totalBytes = 0; startIndex < items.length;) {
    const encoder = new Encoder(maxBytes, true, batches.at(-1)?.bytes.length);
    const count = encoder.writeBatch(items, startIndex);
    batches.push({ bytes: encoder.getBytes(), count });
    startIndex += count;
    totalBytes += encoder.getBytes().length;
    if (totalBytes > maxBytes) throw new ValueLimitError(`it is larger than maxValueBytes (${maxBytes})`);
  }
  return batches;
}
