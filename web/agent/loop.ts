// The agent loop: runs the code in each model reply and sends back the result, until a reply contains no code.
import { type DeclaredTool, loadGuard, presets, type RunResult, type Sandbox } from '../../js/index.ts';
import type { Message, Model } from './model.ts';
import { formatSignature, TOOLS } from './tools.ts';

export const RULES = `${presets.agent}eval-call=print\n`;
const MAX_TURNS = 8;
const FENCED_BLOCK = /^[ \t]*```(\S*)[ \t]*\r?\n([^]*?)^[ \t]*```/gm;
const PYTHON_LANGUAGE_TAG = /^(python3?|py)?$/i;

export interface Observer {
  onReply(text: string, code: string | undefined): void;
  onToolCall(name: string, args: unknown[]): void;
  onResult(result: RunResult): void;
}

export async function createSystemPrompt(): Promise<string> {
  const tools = Object.entries(TOOLS).map(([name, tool]) => `- ${formatSignature(name, tool)}: ${tool.description}`);
  return [
    'Solve the task by writing Python. Reply with one ```python block, and you will get its output and the value of ' +
      'its last expression. Variables are kept. When you know the answer, reply in plain words with no code block.',
    `You can call these functions:\n${tools.join('\n')}`,
    (await loadGuard()).parsePolicy(RULES).describe(),
  ].join('\n\n');
}

function parseReply(reply: string): { prose: string; code: string | undefined } {
  const blocks: string[] = [];
  const prose = reply.replace(FENCED_BLOCK, (match, language: string, block: string) => {
    if (!PYTHON_LANGUAGE_TAG.test(language)) return match;
    blocks.push(block);
    return '';
  });
  return { prose: prose.trim(), code: blocks.join('\n').trimEnd() || undefined };
}

function createObservedTools(observer: Observer): Record<string, DeclaredTool> {
  const entries = Object.entries(TOOLS).map(([name, { params, call }]) => {
    const callAndNotify = (...args: unknown[]): unknown => {
      observer.onToolCall(name, args);
      return call(...args);
    };
    return [name, { params, call: callAndNotify }] as const;
  });
  return Object.fromEntries(entries);
}

export async function solveTask(
  sandbox: Sandbox,
  model: Model,
  task: string,
  observer: Observer,
  signal: AbortSignal,
): Promise<void> {
  const messages: Message[] = [
    { role: 'system', content: await createSystemPrompt() },
    { role: 'user', content: task },
  ];
  const kernel = await sandbox.kernel({ functions: createObservedTools(observer) });
  try {
    for (let turn = 0; turn < MAX_TURNS; turn++) {
      const reply = await model(messages, signal);
      const { prose, code } = parseReply(reply);
      observer.onReply(prose, code);
      if (code === undefined) return;
      const result = await kernel.run(code, { signal });
      observer.onResult(result);
      signal.throwIfAborted();
      messages.push({ role: 'assistant', content: reply }, { role: 'user', content: result.text });
    }
    throw new Error(`The model gave no answer in ${MAX_TURNS} turns.`);
  } finally {
    kernel.close();
  }
}
