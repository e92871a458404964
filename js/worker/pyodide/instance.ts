// Starts Pyodide's CPython with the runtime linked in. This directory and ../image depend on Pyodide's internals, which
// is why its version is pinned exactly.
//
// Pyodide's JavaScript FFI is never started. Python then holds no JavaScript object, so its linear memory is the
// whole interpreter, and an image of that memory made at build time is all that a new worker needs.
import createModule, { type EmscriptenModule } from 'pyodide/pyodide.asm.mjs';
import { createDeferredFileImports } from './deferred-file-imports.ts';
import type { DeferredFiles } from './deferred-files.ts';
import { DynamicLinker } from './dynamic-linker.ts';
import {
  createEmscriptenOverrides,
  createRuntimeImports,
  type Imports,
  type ImportState,
  promising,
  type RuntimeExports,
  type RuntimeHost,
  watchRandomDevices,
} from './host-imports.ts';
import { HOME_DIRECTORY, MODULE_DIRECTORIES, READ_ONLY_PATHS } from './paths.ts';
import { createTrampoline } from './trampoline.ts';

export interface InstanceOptions {
  pyodide: WebAssembly.Module;
  runtime: WebAssembly.Module;
  /** Undefined with `prepareFirstBoot`. */
  deferredFiles?: DeferredFiles;
  maxMemoryBytes: number;
  /** If set, Python is initialized from its sources, after this function has written them. Otherwise restore an image. */
  prepareFirstBoot?: (module: EmscriptenModule) => void;
}

// The same at every start: Emscripten copies it to the heap before the runtime is placed there.
const ENVIRONMENT = { HOME: HOME_DIRECTORY, LANG: 'C.UTF-8', PYTHONHASHSEED: '0', PYTHONDONTWRITEBYTECODE: '1' };
// The interpreter takes the addresses of WebGL's functions, and never calls one.
const NULL_ADDRESS = new WebAssembly.Global({ value: 'i32', mutable: true }, 0);
const NULL_ADDRESSES = new Proxy({}, { get: () => NULL_ADDRESS });
const PAGE_BYTES = 65536;

export class PyodideInstance {
  module!: EmscriptenModule;
  runtime!: RuntimeExports;
  memory!: WebAssembly.Memory;
  /** The runtime's position in the function table and in memory. An image is full of pointers to both. */
  linkage: number[] = [];
  readonly linker: DynamicLinker = new DynamicLinker(this);
  readonly #host: RuntimeHost;
  readonly #state: ImportState = { input: new Uint8Array(), isSuspendable: false };
  #imports!: Imports;
  // Cached, as creating it takes Firefox a millisecond.
  #entryPoint: ((length: number) => unknown) | undefined;

  private constructor(host: RuntimeHost) {
    this.#host = host;
  }

  static async start(options: InstanceOptions, host: RuntimeHost): Promise<PyodideInstance> {
    const instance = new PyodideInstance(host);
    await createModule(instance.#createSettings(options));
    if (options.prepareFirstBoot && instance.runtime.pyfence_boot() !== 0) throw new Error('Python did not boot');
    for (const path of READ_ONLY_PATHS) instance.module.FS.chmod(path, 0o555);
    watchRandomDevices(instance);
    return instance;
  }

  /** Makes room for an image of `byteCount` bytes that was captured with `linkage`. Throws if it does not fit. */
  prepareMemory(linkage: number[], byteCount: number): void {
    if (linkage.join() !== this.linkage.join()) {
      throw new Error('the snapshot does not fit: the assets come from different builds, or the browser lacks WasmGC');
    }
    const resizeHeap = this.#imports.emscripten_resize_heap as (byteCount: number) => boolean;
    if (byteCount > this.memory.buffer.byteLength && !resizeHeap(byteCount))
      throw new Error('maxMemoryBytes is too small for Python to start');
  }

  /** Must follow each restore of the memory. */
  handleRestore(): void {
    const state = this.#state;
    this.runtime.pyfence_on_restore();
    if (state.timeZone) this.runtime.pyfence_restore_time_zone((state.input = state.timeZone).length);
  }

  /** Returns the encoded reply. Throws if the interpreter dies. */
  async request(body: Uint8Array, isSuspendable: boolean): Promise<Uint8Array<ArrayBuffer>> {
    const state = this.#state;
    const { pyfence_request: synchronousEntryPoint } = this.runtime;
    // Even with nothing to wait for: the 200 brackets that CPython allows can overflow a Chromium worker's own stack.
    const enter = (this.#entryPoint ??= promising?.(synchronousEntryPoint) ?? synchronousEntryPoint);
    state.isSuspendable = isSuspendable && enter !== synchronousEntryPoint;
    state.input = body;
    await enter(body.length);
    while (state.yieldTimeoutMs !== undefined) {
      await this.#host.waitForMessage?.(state.yieldTimeoutMs);
      state.yieldTimeoutMs = undefined;
      await enter(0);
    }
    const { reply } = state;
    state.reply = undefined;
    if (!reply) throw new Error('the runtime gave no reply');
    return reply;
  }

  #createSettings({ pyodide, runtime, deferredFiles, maxMemoryBytes, prepareFirstBoot }: InstanceOptions): object {
    const pollTrampoline = createTrampoline();
    return {
      API: { config: {}, runtimeEnv: {} },
      thisProgram: 'python',
      jsFrames: 0,
      noInitialRun: !prepareFirstBoot,
      locateFile: (name: string) => name,
      instantiateWasm: (
        imports: { env: Imports },
        onInstance: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
      ) => {
        this.#imports = Object.assign(imports.env, {
          ...createRuntimeImports(this, this.#state, this.#host),
          ...createDeferredFileImports(this, this.#state, deferredFiles),
          ...createEmscriptenOverrides(this, imports.env),
          ...this.linker.createOverrides(imports.env),
          _Py_CheckEmscriptenSignals_Helper: pollTrampoline.call,
        });
        const wasmInstance = new WebAssembly.Instance(pyodide, { ...imports, 'GOT.func': NULL_ADDRESSES });
        this.memory = wasmInstance.exports.memory as WebAssembly.Memory;
        limitGrowth(this.memory, maxMemoryBytes);
        // Emscripten reads the exports through this table, once. Libraries are linked by it later, and get the originals.
        const wrappedExports = this.linker.wrapExports(wasmInstance.exports);
        Object.assign(imports.env, wrappedExports);
        onInstance(wasmInstance, pyodide);
        for (const name of Object.keys(wrappedExports)) Reflect.deleteProperty(imports.env, name);
      },
      preRun: [
        (module: EmscriptenModule) => {
          this.module = module;
          Object.assign(module.ENV, ENVIRONMENT);
          createDirectories(module);
          deferredFiles?.mount(module);
          prepareFirstBoot?.(module);
        },
      ],
      // Before main(), so that the library gets the same addresses at the first boot and in every worker.
      onRuntimeInitialized: () => {
        this.runtime = this.module.loadWebAssemblyModule(runtime, {}, 'runtime.so') as RuntimeExports;
        pollTrampoline.setTarget(this.runtime.pyfence_poll_throttled);
        this.linkage = [this.module.wasmTable.length, this.runtime.pyfence_get_data_address()];
      },
    };
  }
}

// Emscripten treats a `grow` that throws as a failed allocation, which Python reports as MemoryError.
function limitGrowth(memory: WebAssembly.Memory, maxBytes: number): void {
  const grow = memory.grow.bind(memory);
  memory.grow = (pageCount: number) => {
    if (memory.buffer.byteLength + pageCount * PAGE_BYTES > maxBytes)
      throw new RangeError(`memory would exceed maxMemoryBytes=${maxBytes}`);
    return grow(pageCount);
  };
}

function createDirectories({ FS }: EmscriptenModule): void {
  for (const directory of [...MODULE_DIRECTORIES, HOME_DIRECTORY]) FS.mkdirTree(directory);
  FS.chdir(HOME_DIRECTORY);
}
