// Parses one display: a JSON object whose values are strings.
import { STEP_BYTES, type Steps } from './codec/scalars.ts';

/** The forms of one displayed value, by MIME type. Images are in base64. Nothing is sanitized. */
export type Display = Record<string, string>;

const [QUOTE, BACKSLASH, LETTER_U] = [0x22, 0x5c, 0x75];
const MAX_STRING_COUNT = 200;
const MAX_SKELETON_LENGTH = 10_000;

/** `start` follows the opening quote. Returns the string and the offset that follows the closing quote. */
function* parseString(bytes: Uint8Array, start: number): Steps<[text: string, end: number]> {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  let text = '';
  for (let offset = start; offset < bytes.length; yield) {
    const pieceStart = offset;
    const pieceEnd = Math.min(offset + STEP_BYTES, bytes.length);
    // An escape sequence stays in one piece.
    while (offset < pieceEnd && bytes[offset] !== QUOTE) {
      offset += bytes[offset] !== BACKSLASH ? 1 : bytes[offset + 1] === LETTER_U ? 6 : 2;
    }
    text += JSON.parse(`"${decoder.decode(bytes.subarray(pieceStart, offset), { stream: true })}"`) as string;
    if (bytes[offset] === QUOTE) return [text, offset + 1];
  }
  throw new SyntaxError('a string in the display is not terminated');
}

/** Parses the strings in steps, and the rest at once with each string replaced by its index. */
function* parseLargeObject(bytes: Uint8Array): Steps<object> {
  const strings: string[] = [];
  let skeleton = '';
  for (let offset = 0; offset < bytes.length;) {
    if (strings.length > MAX_STRING_COUNT || skeleton.length > MAX_SKELETON_LENGTH) {
      throw new RangeError('the display has too many parts');
    }
    const byte = bytes[offset++] ?? 0;
    if (byte === QUOTE) {
      skeleton += `"#${strings.length}"`;
      [strings[strings.length], offset] = yield* parseString(bytes, offset);
    } else {
      skeleton += String.fromCharCode(byte);
    }
  }
  const resolve = (part: unknown): unknown => (typeof part === 'string' ? strings[Number(part.slice(1))] : part);
  const entries = Object.entries(JSON.parse(skeleton) as object).map((entry) => entry.map(resolve));
  return Object.fromEntries(entries) as object;
}

/** Throws if `bytes` is not a display. */
export function* parseDisplay(bytes: Uint8Array): Steps<Display> {
  const parsed: unknown =
    bytes.length > STEP_BYTES ? yield* parseLargeObject(bytes) : JSON.parse(new TextDecoder().decode(bytes));
  const forms = Object(parsed) as Record<string, unknown>;
  if (typeof forms['text/plain'] === 'string' && Object.values(forms).every((form) => typeof form === 'string')) {
    return forms as Display;
  }
  throw new TypeError('a display must have text/plain, and only strings');
}
