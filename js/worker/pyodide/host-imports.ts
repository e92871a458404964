// The functions that the runtime imports (see its host_imports.h), and those of Emscripten's that are replaced.
import type { EmscriptenModule } from 'pyodide/pyodide.asm.mjs';

export type Imports = Record<string, (...args: never[]) => unknown>;

/** The worker's side of the runtime's imports. The build's first boot needs only the first two. */
export interface RuntimeHost {
  write(descriptor: number, bytes: Uint8Array): void;
  /** Called every few milliseconds while Python runs, and before it sleeps. */
  flushOutputIfDue(): void;
  sendCall?(body: Uint8Array<ArrayBuffer>): void;
  waitForMessage?(timeoutMs: number): Promise<void>;
  takeMessage?(): Uint8Array | undefined;
  sendHeartbeat?(canInterrupt: boolean): void;
  reportStart?(): void;
  sendPartialReply?(body: Uint8Array<ArrayBuffer>): void;
  resetFiles?(): void;
  hasOpenFiles?(): boolean;
}

export interface RuntimeExports {
  pyfence_get_data_address(): number;
  pyfence_boot(): number;
  pyfence_pad_deallocators(): void;
  pyfence_on_restore(): void;
  pyfence_prepare_capture(isAfterSetup: number): number;
  pyfence_hash_pages(address: number, pageBytes: number, pageCount: number, outputAddress: number): void;
  pyfence_record_entropy_read(): void;
  pyfence_record_file_access(): void;
  pyfence_restore_time_zone(length: number): void;
  pyfence_localtime(time: bigint, address: number): void;
  pyfence_mktime(address: number): bigint;
  pyfence_request: (length: number) => void;
  pyfence_poll_throttled: () => number;
}

/** What the imports share with the code that calls into the runtime. */
export interface ImportState {
  /** The bytes that the runtime copies next. */
  input: Uint8Array;
  reply?: Uint8Array<ArrayBuffer>;
  isSuspendable: boolean;
  /** Set if the runtime has returned to the event loop to wait for this long. */
  yieldTimeoutMs?: number;
  /** The name of the local time zone in UTF-8, if one was set. */
  timeZone?: Uint8Array;
}

/** Both are set before any import is called. */
interface LinkedModules {
  readonly module: EmscriptenModule;
  readonly runtime: RuntimeExports;
}

/** JavaScript Promise Integration, which not every browser has. */
export const { Suspending, promising } = WebAssembly as {
  Suspending?: new (wait: (timeoutMs: number) => unknown) => Imports[string];
  promising?: (entry: (length: number) => void) => (length: number) => Promise<void>;
};

const EACCES = 2;

// `Date.now` can jump but is far faster, so it decides when the monotonic clock is read again.
function createCoarseClock(): () => number {
  let [date, now] = [0, 0];
  return () => {
    const previousDate = date;
    date = Date.now();
    return date === previousDate ? now : (now = performance.now());
  };
}

export function createRuntimeImports(instance: LinkedModules, state: ImportState, host: RuntimeHost): Imports {
  const getBytes = (address: number, length: number): Uint8Array =>
    instance.module.HEAPU8.subarray(address >>> 0, (address >>> 0) + length);
  // A shared wasm memory exists without cross-origin isolation, and `Atomics.wait` needs shared memory.
  let sleepBuffer: Int32Array | undefined;
  return {
    pyfence_now: () => performance.now(),
    pyfence_coarse_now: createCoarseClock(),
    pyfence_take_request: (address: number) => {
      instance.module.HEAPU8.set(state.input, address >>> 0);
      state.input = new Uint8Array();
    },
    pyfence_reply: (address: number, length: number) => void (state.reply = getBytes(address, length).slice()),
    pyfence_write: (descriptor: number, address: number, length: number) =>
      host.write(descriptor, getBytes(address, length)),
    pyfence_can_suspend: () => state.isSuspendable && instance.module.jsFrames === 0,
    pyfence_suspend: Suspending ? new Suspending((timeoutMs) => host.waitForMessage?.(timeoutMs)) : () => undefined,
    pyfence_yield_to_host: (timeoutMs: number) => (state.yieldTimeoutMs = timeoutMs),
    pyfence_call_host: (address: number, length: number) => host.sendCall?.(getBytes(address, length).slice()),
    pyfence_next_message: () => (state.input = host.takeMessage?.() ?? new Uint8Array()).length,
    pyfence_swap_functions: (firstIndex: number, secondIndex: number) => {
      const table = instance.module.wasmTable;
      const firstFunction: unknown = table.get(firstIndex);
      table.set(firstIndex, table.get(secondIndex));
      table.set(secondIndex, firstFunction);
    },
    pyfence_sleep: (durationMs: number) => {
      host.flushOutputIfDue();
      sleepBuffer ??= new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer);
      Atomics.wait(sleepBuffer, 0, 0, durationMs);
    },
    pyfence_flush_output_if_due: () => host.flushOutputIfDue(),
    pyfence_send_heartbeat: (canInterrupt: number) => host.sendHeartbeat?.(canInterrupt !== 0),
    pyfence_start_clock: () => host.reportStart?.(),
    pyfence_send_partial_reply: (address: number, length: number) =>
      host.sendPartialReply?.(getBytes(address, length).slice()),
    pyfence_reset_files: () => host.resetFiles?.(),
    pyfence_has_open_files: () => host.hasOpenFiles?.(),
    pyfence_store_time_zone: (address: number, length: number) =>
      void (state.timeZone = getBytes(address, length).slice()),
  };
}

export function createEmscriptenOverrides(instance: LinkedModules, originalImports: Imports): Imports {
  const { ffi_call_js: callForeignFunction, random_get: readEntropy } = originalImports;
  return {
    // A function that ctypes calls can call back into Python.
    ffi_call_js: (...args: never[]) => {
      instance.module.jsFrames++;
      try {
        return callForeignFunction?.(...args);
      } finally {
        instance.module.jsFrames--;
      }
    },
    random_get: (...args: never[]) => {
      instance.runtime.pyfence_record_entropy_read();
      return readEntropy?.(...args);
    },
    // Emscripten's versions use the browser's time zone.
    _localtime_js: (time: bigint, address: number) => instance.runtime.pyfence_localtime(time, address),
    _mktime_js: (address: number) => instance.runtime.pyfence_mktime(address),
    // Their buffers would be outside the limited memory, and a worker has no peer.
    __syscall_socket: () => -EACCES,
    __syscall_pipe: () => -EACCES,
    __syscall_pipe2: () => -EACCES,
  };
}

/** These devices do not call `random_get`. */
export function watchRandomDevices({ module: { FS: fs }, runtime }: LinkedModules): void {
  for (const path of ['/dev/random', '/dev/urandom']) {
    const operations = fs.getDevice(fs.lookupPath(path).node.rdev).stream_ops;
    const { read } = operations;
    operations.read = (...args) => (runtime.pyfence_record_entropy_read(), read(...args));
  }
}
