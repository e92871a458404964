// Dispatches one run's tool calls and input requests.
import type { HostCallHandler } from '../../pool/pending-request.ts';
import { normalizeIdentifier } from '../../protocol/codec/format.ts';
import type { HostCall, HostMessage } from '../../protocol/operations.ts';
import type { DeclaredTool, ReadLine, ToolMap } from './declarations.ts';

type ToolCall = Extract<HostCall, { type: 'tool' }>;

function bindArguments({ params }: DeclaredTool, { name, args, keywords }: ToolCall): unknown[] {
  const keywordEntries = Object.entries(keywords);
  if (!params) return keywordEntries.length > 0 ? [...args, keywords] : args;
  const signature = `${name}(${params.join(', ')})`;
  if (args.length > params.length) throw new TypeError(`${signature} got ${args.length} positional arguments`);
  const bound = [...args];
  for (const [key, value] of keywordEntries) {
    const index = params.indexOf(normalizeIdentifier(key));
    if (index < 0) throw new TypeError(`${signature} got an unexpected keyword argument '${key}'`);
    if (index < args.length) throw new TypeError(`${signature} got multiple values for argument '${key}'`);
    bound[index] = value;
  }
  return bound;
}

export class HostCallDispatcher implements HostCallHandler {
  readonly maxCalls: number;
  readonly maxWaitMs: number;
  readonly #tools: ToolMap;
  readonly #readLine: ReadLine | undefined;
  /** What has been printed since the last line end or input request. */
  #prompt = '';

  constructor(tools: ToolMap, readLine: ReadLine | undefined, limits: { maxCalls: number; maxWaitMs: number }) {
    this.#tools = tools;
    this.#readLine = readLine;
    this.maxCalls = limits.maxCalls;
    this.maxWaitMs = limits.maxWaitMs;
  }

  recordStdout(text: string): void {
    const lineStart = text.lastIndexOf('\n') + 1;
    this.#prompt = (lineStart > 0 ? '' : this.#prompt) + text.slice(lineStart);
  }

  /** Of an error, only the message goes back. */
  async dispatch(call: HostCall): Promise<HostMessage> {
    try {
      return {
        type: 'result',
        id: call.id,
        value: await (call.type === 'tool' ? this.#callTool(call) : this.#readInput()),
      };
    } catch (error) {
      const { message = error } = Object(error) as { message?: unknown };
      return { type: 'error', id: call.id, message: typeof message === 'string' ? message : 'the function failed' };
    }
  }

  #callTool(call: ToolCall): unknown {
    const tool = this.#tools.get(call.name);
    if (!tool) throw new TypeError(`there is no function '${call.name}'`);
    return Reflect.apply(tool.call, undefined, bindArguments(tool, call));
  }

  async #readInput(): Promise<string | null> {
    const [prompt, readLine] = [this.#prompt, this.#readLine];
    this.#prompt = '';
    const line = await readLine?.(prompt);
    return line === null || line === undefined ? null : String(line).replace(/\r?\n$/, '');
  }
}
