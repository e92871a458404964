/** `Symbol.dispose`, or in a browser that lacks it, the symbol that esbuild's lowering of `using` looks up. */
export const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? Symbol.for('Symbol.dispose');
