export { default as createModule } from '../../build/wasm/guard.mjs';
