// `pyfence/guard`: policies and the static check, without Pyodide. Runs in browsers and in Node.
export type { InstalledGuard, PyodideLike } from './guard/install.ts';
export { type GuardOptions, installGuard, type InstallOptions, loadGuard } from './guard/load-guard.ts';
export { ConfigSyntaxError } from './guard/policy.ts';
export { presets } from './guard/presets.ts';
export { parseResult, snippet } from './guard/snippet.ts';
export type { SnippetCheck, SnippetOptions, SnippetReport } from './guard/snippet.ts';
export { InvalidTestError } from './guard/test-suite.ts';
export type { FunctionNames, TestOptions, TestSuite, TestText } from './guard/test-suite.ts';
export type * from './guard/types.ts';
