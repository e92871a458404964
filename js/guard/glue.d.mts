// Type declarations for Emscripten's generated module. It resolves to the exports of wasm/bindings.
export function createModule<Exports>(settings: {
  instantiateWasm(imports: WebAssembly.Imports, onInstance: (instance: WebAssembly.Instance) => void): void;
}): Promise<Exports>;
