// Builds strings, integers and bytes. Each generator yields after a bounded amount of work.
import { ValueLimitError } from './format.ts';

export type Steps<Result> = Generator<undefined, Result, undefined>;
export type UnitBytes = 1 | 2 | 4;

/** The most bytes that one step converts. */
export const STEP_BYTES = 131_072;
/** The most digits for one call of `BigInt`, which takes quadratic time in Firefox. */
export const STEP_HEX_DIGITS = 1024;
// fromCharCode takes its units as arguments.
const UNITS_PER_CALL = 8192;
const MINUS_SIGN = 0x2d;

const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true });

// Not TextDecoder, which has no true Latin-1 and replaces lone surrogates.
function joinUnits(units: Uint8Array | Uint16Array | Uint32Array): string {
  const join = units instanceof Uint32Array ? String.fromCodePoint : String.fromCharCode;
  if (units.length <= UNITS_PER_CALL) return Reflect.apply(join, null, units) as string;
  let result = '';
  for (let start = 0; start < units.length; start += UNITS_PER_CALL) {
    result += joinUnits(units.subarray(start, start + UNITS_PER_CALL));
  }
  return result;
}

export function decodeText(bytes: Uint8Array, unitBytes: UnitBytes): string {
  if (unitBytes > 1) return joinUnits(new (unitBytes === 2 ? Uint16Array : Uint32Array)(bytes.slice().buffer));
  const asUtf8 = UTF8.decode(bytes);
  // Only ASCII gives as many characters as bytes, with none replaced.
  return asUtf8.length === bytes.length && !asUtf8.includes('\uFFFD') ? asUtf8 : joinUnits(bytes);
}

export function* decodeLongText(bytes: Uint8Array, unitBytes: UnitBytes): Steps<string> {
  let result = '';
  for (let start = 0; start < bytes.length; start += STEP_BYTES) {
    result += decodeText(bytes.subarray(start, start + STEP_BYTES), unitBytes);
    yield;
  }
  return result;
}

export function* copyLongBytes(bytes: Uint8Array): Steps<Uint8Array> {
  const copy = new Uint8Array(bytes.length);
  for (let start = 0; start < bytes.length; start += STEP_BYTES) {
    copy.set(bytes.subarray(start, start + STEP_BYTES), start);
    yield;
  }
  return copy;
}

export function decodeInteger(hex: Uint8Array): bigint {
  const text = decodeText(hex, 1);
  return text.startsWith('-') ? -BigInt(`0x${text.slice(1)}`) : BigInt(`0x${text}`);
}

export function* decodeLongInteger(hex: Uint8Array): Steps<bigint> {
  if (hex.length <= STEP_HEX_DIGITS) return decodeInteger(hex);
  const isNegative = hex[0] === MINUS_SIGN;
  const lowDigitCount = hex.length >>> 1;
  const high = yield* decodeLongInteger(hex.subarray(isNegative ? 1 : 0, -lowDigitCount));
  yield;
  const low = yield* decodeLongInteger(hex.subarray(-lowDigitCount));
  yield;
  try {
    const magnitude = (high << BigInt(lowDigitCount * 4)) | low;
    return isNegative ? -magnitude : magnitude;
  } catch {
    throw new ValueLimitError("it holds an int that is larger than this browser's largest BigInt");
  }
}
