// The state to which a worker returns between runs: the build's image, or a snapshot.
import type { PyodideInstance } from '../pyodide/instance.ts';
import type { MemorySegment } from './capture.ts';
import type { FileSnapshot } from './file-snapshot.ts';
import { restoreImageModule, restoreSegments } from './restore.ts';

// Wasm memory never shrinks, so a worker whose memory has grown by more than this is replaced instead of restored.
const MAX_RESTORABLE_GROWTH_BYTES = 100_000_000;

interface InstanceSizes {
  tableLength: number;
  memoryBytes: number;
}

export class RestorePoint {
  readonly #instance: PyodideInstance;
  readonly #files: FileSnapshot;
  readonly #buildImage: WebAssembly.Module;
  #capturedSegments: MemorySegment[] | undefined;
  /** Undefined if there is no state to return to. */
  #baseline: InstanceSizes | undefined;

  /** Initializes a new `instance` from `buildImage`. */
  constructor(instance: PyodideInstance, files: FileSnapshot, buildImage: WebAssembly.Module) {
    this.#instance = instance;
    this.#files = files;
    this.#buildImage = buildImage;
    restoreImageModule(instance, buildImage);
    // This changes the function table, which no image holds and no restore resets.
    instance.runtime.pyfence_pad_deallocators();
    instance.handleRestore();
    this.#baseline = this.#getSizes();
  }

  /** False once a library or a callback has extended the function table. */
  get isRestorable(): boolean {
    const [baseline, { tableLength, memoryBytes }] = [this.#baseline, this.#getSizes()];
    return baseline?.tableLength === tableLength && memoryBytes <= baseline.memoryBytes + MAX_RESTORABLE_GROWTH_BYTES;
  }

  /** Makes `segments` and the present files the restore point. Without `segments`, the worker is no longer restorable. */
  moveTo(segments: MemorySegment[] | undefined): void {
    this.#files.capture();
    this.#capturedSegments = segments;
    this.#baseline = segments && this.#getSizes();
  }

  /** Only while `isRestorable`. */
  restore(): void {
    this.#files.restore();
    this.#writeMemory();
    this.#instance.handleRestore();
  }

  /** Leaves the memory exactly as it was captured. Afterwards the worker is no longer restorable. */
  writeMemoryAndRelease(): void {
    this.#writeMemory();
    this.#capturedSegments = this.#baseline = undefined;
  }

  #writeMemory(): void {
    if (this.#capturedSegments) restoreSegments(this.#instance, this.#capturedSegments);
    else restoreImageModule(this.#instance, this.#buildImage);
  }

  #getSizes(): InstanceSizes {
    const { module, memory } = this.#instance;
    return { tableLength: module.wasmTable.length, memoryBytes: memory.buffer.byteLength };
  }
}
