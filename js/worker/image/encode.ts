// Encodes captured memory as a wasm module that holds only data. Workers share a compiled module without copying it,
// and instantiating it writes the data into their memory. restore.ts reads the custom sections.
import type { MemorySegment } from './capture.ts';

// A quarter of the memory is long runs of zeros, which every visit would otherwise decompress and copy.
const MIN_ZERO_RUN_BYTES = 1024;
const HEADER = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0);
const SECTION_IDS = { custom: 0, import: 2, data: 11 };
const [I32_CONST, END] = [0x41, 0x0b];

function concatenate(parts: Uint8Array[]): Uint8Array {
  const result = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    result.set(part, offset);
    offset += part.length;
  }
  return result;
}

/** Always five bytes, which read the same as a signed and as an unsigned number. */
const encodeLeb128 = (value: number): Uint8Array =>
  Uint8Array.from([0, 7, 14, 21, 28], (shift) => ((value >> shift) & 127) | (shift < 28 ? 128 : 0));
const encodeWithLength = (bytes: Uint8Array): Uint8Array[] => [encodeLeb128(bytes.length), bytes];
const encodeName = (name: string): Uint8Array[] => encodeWithLength(new TextEncoder().encode(name));
const encodeSection = (id: number, parts: Uint8Array[]): Uint8Array[] => [
  Uint8Array.of(id),
  ...encodeWithLength(concatenate(parts)),
];
const encodeCustomSection = (name: string, numbers: number[]): Uint8Array[] =>
  encodeSection(SECTION_IDS.custom, [...encodeName(name), new Uint8Array(new Uint32Array(numbers).buffer)]);

/** `zeroBounds` has the start and end address of each run of zeros. */
function splitAtZeros(segments: MemorySegment[]): { dataSegments: MemorySegment[]; zeroBounds: number[] } {
  const dataSegments: MemorySegment[] = [];
  const zeroBounds: number[] = [];
  for (const [address, bytes] of segments) {
    let dataStart = 0;
    for (let runEnd = 0; runEnd < bytes.length; runEnd++) {
      const runStart = runEnd;
      while (bytes[runEnd] === 0) runEnd++;
      if (runEnd - runStart < MIN_ZERO_RUN_BYTES) continue;
      dataSegments.push([address + dataStart, bytes.subarray(dataStart, runStart)]);
      zeroBounds.push(address + runStart, address + runEnd);
      dataStart = runEnd;
    }
    dataSegments.push([address + dataStart, bytes.subarray(dataStart)]);
  }
  return { dataSegments, zeroBounds };
}

export function encodeImageModule(segments: MemorySegment[], linkage: number[]): Uint8Array {
  const { dataSegments, zeroBounds } = splitAtZeros(segments);
  const memoryBytes = Math.max(...segments.map(([address, bytes]) => address + bytes.length));
  const memoryImport = [...encodeName('env'), ...encodeName('memory'), Uint8Array.of(2, 0, 0)];
  const encodedSegments = dataSegments.flatMap(([address, bytes]) => [
    Uint8Array.of(0, I32_CONST),
    encodeLeb128(address),
    Uint8Array.of(END),
    ...encodeWithLength(bytes),
  ]);
  return concatenate([
    HEADER,
    ...encodeCustomSection('layout', [memoryBytes, ...linkage]),
    ...encodeCustomSection('zeros', zeroBounds),
    ...encodeSection(SECTION_IDS.import, [encodeLeb128(1), ...memoryImport]),
    ...encodeSection(SECTION_IDS.data, [encodeLeb128(dataSegments.length), ...encodedSegments]),
  ]);
}
