// The page's functions and its live input, as the caller declares them.
import { normalizeIdentifier } from '../../protocol/codec/format.ts';
import { expectKnownOptions, expectObject, expectStrings } from '../../support/validate.ts';

/** Its arguments come from untrusted code, whatever types it declares for them. */
export type ToolFunction = (...args: never[]) => unknown;

export interface DeclaredTool {
  call: ToolFunction;
  /** With these, keyword arguments arrive by position. Without, as a last object. */
  params?: readonly string[];
  /** Python awaits it, which works in every browser and lets calls overlap. */
  async?: boolean;
}
export type Tool = ToolFunction | DeclaredTool;
export type ToolMap = Map<string, DeclaredTool>;

/** Returns one line, or `null` at the end of input. The prompt has already been printed. */
export type ReadLine = (prompt: string) => string | null | undefined | Promise<string | null | undefined>;

export function parseTools(functions: unknown): ToolMap {
  const tools: ToolMap = new Map();
  if (functions === undefined) return tools;
  for (const [spelling, value] of Object.entries(expectObject(functions, 'functions')) as [string, unknown][]) {
    const [name, label] = [normalizeIdentifier(spelling), `functions.${spelling}`];
    const tool = (typeof value === 'function' ? { call: value } : expectObject(value, label)) as DeclaredTool;
    expectKnownOptions(tool, ['call', 'params', 'async'], label);
    if (typeof tool.call !== 'function') throw new TypeError(`${label}.call must be a function`);
    if (tools.has(name)) throw new TypeError(`functions: '${name}' is given twice`);
    tools.set(name, {
      ...tool,
      params: tool.params && expectStrings(tool.params, `${label}.params`).map(normalizeIdentifier),
    });
  }
  return tools;
}
