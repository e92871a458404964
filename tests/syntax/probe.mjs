// Loads probe.cpp, built as the shipped code is.
export async function loadProbe() {
  const probe = await (await import('../../build/wasm/syntax_probe.mjs')).default();
  const call = (exported, source, flag) => {
    const bytes = new TextEncoder().encode(source);
    const address = probe._malloc(bytes.length + 1);
    probe.HEAPU8.set(bytes, address);
    const result = exported(address, bytes.length, flag);
    probe._free(address);
    return result;
  };
  return {
    inspect: (source, evalMode) => probe.UTF8ToString(call(probe._inspect, source, evalMode)),
    accepts: (source) => Boolean(call(probe._accepts, source)),
  };
}
