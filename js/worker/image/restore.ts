// Writes an image into the interpreter's memory.
import type { PyodideInstance } from '../pyodide/instance.ts';
import type { MemorySegment } from './capture.ts';

export function restoreSegments({ module }: PyodideInstance, segments: MemorySegment[]): void {
  for (const [address, bytes] of segments) module.HEAPU8.set(bytes, address);
}

/** `image` is a compiled result of `encodeImageModule`. */
export function restoreImageModule(instance: PyodideInstance, image: WebAssembly.Module): void {
  const readSection = (name: string): Uint32Array =>
    new Uint32Array(WebAssembly.Module.customSections(image, name)[0] ?? new ArrayBuffer(0));
  const [memoryBytes = 0, ...linkage] = readSection('layout');
  instance.prepareMemory(linkage, memoryBytes);
  new WebAssembly.Instance(image, { env: { memory: instance.memory } });
  const zeroBounds = readSection('zeros');
  for (let index = 0; index < zeroBounds.length; index += 2)
    instance.module.HEAPU8.fill(0, zeroBounds[index], zeroBounds[index + 1]);
}
