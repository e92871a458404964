/** The release that runtime.wasm and the snapshot are built for. A test compares it with package.json. */
export const PYODIDE_VERSION = '314.0.8';
/** These three describe that release. */
export const PYTHON_VERSION = '3.14.2';
export const EMSCRIPTEN_VERSION = '5.0.3';
export const ABI_VERSION = '2026_0';
