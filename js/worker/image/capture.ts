// Copies the interpreter's memory between two requests.
import type { PyodideInstance } from '../pyodide/instance.ts';

export type MemorySegment = [address: number, bytes: Uint8Array];

/** Copies all from `startAddress` on but the stack, which lies between the static data and the heap and is empty. */
export function captureMemory({ module }: PyodideInstance, startAddress = 0): MemorySegment[] {
  const heapStart = module._emscripten_stack_get_base();
  return [
    [startAddress, module.HEAPU8.slice(startAddress, module._emscripten_stack_get_end())],
    [heapStart, module.HEAPU8.slice(heapStart, module._sbrk(0))],
  ];
}
