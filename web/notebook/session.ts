// The notebook's kernel and execution queue. An error or Stop cancels the queued cells.
import { createSandbox, type Kernel, presets } from '../../js/index.ts';
import { getElement, getErrorMessage, setTone, type Tone } from '../dom.ts';
import { formatError, showProgress } from '../run-status.ts';
import type { Cell } from './cell.ts';

const stopButton = getElement('stop', HTMLButtonElement);
const queue: Cell[] = [];
let kernel: Promise<Kernel> | undefined;
let activeRun: { controller: AbortController; done: Promise<void> } | undefined;
let executionCount = 0;

function setStatus(text: string, tone: Tone): void {
  setTone(getElement('status', HTMLElement), tone).textContent = text;
}

async function startKernel(): Promise<Kernel> {
  const sandbox = await createSandbox({ policy: presets.unguarded, onProgress: showProgress });
  try {
    return await sandbox.kernel();
  } catch (error) {
    sandbox.close();
    throw error;
  }
}

/** Returns whether the cell finished without an error. */
async function runCell(cell: Cell, signal: AbortSignal): Promise<boolean> {
  const { output, editor } = cell;
  const activeKernel = await (kernel ??= startKernel());
  output.clear();
  const { repr, error, displays, stateLost, rolledBack, truncated } = await activeKernel.run(editor.text, {
    filename: `<cell ${++executionCount}>`,
    value: false,
    stdin: output.readLine,
    onOutput: output.write,
    timeoutMs: Infinity,
    signal,
  });
  output.endInput();
  if (truncated) output.writeLine('The rest of the output was dropped.', 'stderr');
  if (error) output.writeLine(signal.aborted ? 'Stopped.' : formatError(error), 'stderr');
  else if (repr && repr !== 'None' && displays.at(-1)?.['text/plain'] !== repr) output.writeLine(repr);
  cell.executionCount = executionCount;
  if (stateLost) setStatus('Restarted: the variables are lost', 'warn');
  else if (rolledBack) setStatus('Cell undone, earlier variables kept', 'warn');
  else if (signal.aborted) setStatus('Stopped, variables kept', 'warn');
  else if (error || queue.length === 1) setStatus('Ready', 'good');
  return !error;
}

function handleKernelError(error: unknown): void {
  kernel = undefined;
  setStatus(getErrorMessage(error), 'bad');
}

async function runQueue(signal: AbortSignal): Promise<void> {
  stopButton.disabled = false;
  setStatus('Running…', 'plain');
  try {
    for (let shouldContinue = true; shouldContinue && queue[0]; queue.shift())
      shouldContinue = await runCell(queue[0], signal);
  } catch (error) {
    handleKernelError(error);
  }
  for (const cell of queue.splice(0)) cell.executionCount = ' ';
  stopButton.disabled = true;
  activeRun = undefined;
}

export function enqueueCells(cells: Cell[]): void {
  for (const cell of cells.filter((candidate) => !queue.includes(candidate))) {
    cell.executionCount = '*';
    queue.push(cell);
  }
  if (activeRun || queue.length === 0) return;
  const controller = new AbortController();
  activeRun = { controller, done: runQueue(controller.signal) };
}

export const isQueued = (cell: Cell): boolean => queue.includes(cell);

export function stopExecution(): Promise<void> | undefined {
  activeRun?.controller.abort();
  return activeRun?.done;
}

export async function restartKernel(): Promise<void> {
  await stopExecution();
  executionCount = 0;
  setStatus('Starting Python…', 'plain');
  try {
    await (kernel ? (await kernel).restart() : (kernel = startKernel()));
    if (!activeRun) setStatus('Ready', 'good');
  } catch (error) {
    handleKernelError(error);
  }
}
