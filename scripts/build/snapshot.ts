// Boots Python once and saves its memory as a wasm module that holds nothing but data.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { EmscriptenModule } from 'pyodide/pyodide.asm.mjs';
import { captureMemory, type MemorySegment } from '../../js/worker/image/capture.ts';
import { encodeImageModule } from '../../js/worker/image/encode.ts';
import { PyodideInstance } from '../../js/worker/pyodide/instance.ts';
import { BYTECODE_PATH, SITE_PACKAGES_DIRECTORY, STDLIB_PATH } from '../../js/worker/pyodide/paths.ts';
import {
  BOOT_PYTHON_DIRECTORY,
  PYODIDE_WASM_PATH,
  SNAPSHOT_PATH,
  SNAPSHOT_START_PATH,
  STDLIB_BYTECODE_PATH,
} from './paths.ts';
import { readSideModuleData } from './strip-data.ts';
import { listTimeZones, TIME_ZONE_DIRECTORY } from './time-zones.ts';

const NULL_GUARD_BYTES = 1024;
const MARGIN_BYTES = 65_536;
const RUNTIME_MARGIN_BYTES = 8192;

let initialMemory = new Uint8Array();

function prepareFirstBoot({ FS, HEAPU8 }: EmscriptenModule): void {
  initialMemory = HEAPU8.slice();
  const copyFile = (source: string, target: string): void => {
    FS.mkdirTree(dirname(target));
    FS.writeFile(target, readFileSync(source));
  };
  for (const entry of readdirSync(BOOT_PYTHON_DIRECTORY, { recursive: true, withFileTypes: true })) {
    const source = join(entry.parentPath, entry.name);
    if (/\.pyc?$/.test(entry.name))
      copyFile(source, join(SITE_PACKAGES_DIRECTORY, relative(BOOT_PYTHON_DIRECTORY, source)));
  }
  copyFile('dist/python_stdlib.zip', STDLIB_PATH);
  copyFile(STDLIB_BYTECODE_PATH, BYTECODE_PATH);
  // `site` runs this line during Python's initialization.
  const startupLine = 'import _pyfence_bytecode; _pyfence_bytecode.install()';
  FS.writeFile(join(SITE_PACKAGES_DIRECTORY, 'bytecode.pth'), new TextEncoder().encode(startupLine));
  for (const zone of listTimeZones()) copyFile(join(TIME_ZONE_DIRECTORY, zone), join('/share/zoneinfo', zone));
}

/** The runtime's data is in the heap. It too begins with constants, which every instance has already. */
function omitRuntimeConstants([address, bytes]: MemorySegment): MemorySegment[] {
  const data = readSideModuleData(readFileSync('dist/runtime.wasm'));
  const start = Buffer.from(bytes).indexOf(data.subarray(0, RUNTIME_MARGIN_BYTES));
  if (start < 0) return [[address, bytes]];
  const end = start + data.findIndex((byte, offset) => byte !== bytes[start + offset]) - RUNTIME_MARGIN_BYTES;
  return [
    [address, bytes.subarray(0, start)],
    [address + end, bytes.subarray(end)],
  ];
}

process.env.TZ = 'UTC';
const instance = await PyodideInstance.start(
  {
    pyodide: new WebAssembly.Module(readFileSync(PYODIDE_WASM_PATH)),
    runtime: new WebAssembly.Module(readFileSync('dist/runtime.wasm')),
    maxMemoryBytes: Infinity,
    prepareFirstBoot,
  },
  { write: (_descriptor, bytes) => void process.stderr.write(bytes.slice()), flushOutputIfDue() {} },
);
// The constants come first in memory, and every instance has them already. The margin is for variables that the boot
// happened not to change.
const firstChangedAddress = instance.module.HEAPU8.findIndex(
  (byte, address) => address > NULL_GUARD_BYTES && byte !== initialMemory[address],
);
const startAddress = Math.max(firstChangedAddress - MARGIN_BYTES, 0);
const segments = captureMemory(instance, startAddress).flatMap(omitRuntimeConstants);
writeFileSync(SNAPSHOT_PATH, encodeImageModule(segments, instance.linkage));
writeFileSync(SNAPSHOT_START_PATH, String(startAddress));
process.exit(0);
