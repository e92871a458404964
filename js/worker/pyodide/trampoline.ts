// Lets one wasm module import a function of another that is instantiated later, with no JavaScript between them. Under JSPI,
// Firefox switches stacks for each call to JavaScript.

// (module
//   (table (export "t") 1 funcref)
//   (func (export "f") (result i32) (call_indirect (result i32) (i32.const 0))))
const SECTIONS = {
  header: [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  types: [1, 5, 1, 0x60, 0, 1, 0x7f],
  functions: [3, 2, 1, 0],
  tables: [4, 4, 1, 0x70, 0, 1],
  exports: [7, 9, 2, 1, 0x74, 1, 0, 1, 0x66, 0, 0],
  code: [10, 9, 1, 7, 0, 0x41, 0, 0x11, 0, 0, 0x0b],
};

export interface Trampoline {
  call: () => number;
  /** `target` must be a wasm module's export. */
  setTarget(target: () => number): void;
}

export function createTrampoline(): Trampoline {
  const module = new WebAssembly.Module(new Uint8Array(Object.values(SECTIONS).flat()));
  const { t: table, f: call } = new WebAssembly.Instance(module).exports as { t: WebAssembly.Table; f: () => number };
  return { call, setTarget: (target) => table.set(0, target) };
}
