// Runs code and fills the result panel.
import { PyOutput } from '../../js/element.ts';
import { createSandbox, type RunResult, type Sandbox } from '../../js/index.ts';
import { getElement, getErrorMessage, setTone, type Tone } from '../dom.ts';
import { formatError, showProgress, getTone } from '../run-status.ts';

export interface Job {
  rules: string;
  source: string;
  profile: string | undefined;
  names: Record<string, unknown>;
}

// Laying out a megabyte of text would stall the page.
const MAX_REPR_LENGTH = 20_000;

const status = getElement('status', HTMLElement);
const note = getElement('note', HTMLElement);
const output = getElement('output', PyOutput);
const value = getElement('value', HTMLElement);
const errorOutput = getElement('error', HTMLElement);

let current: { rules: string; sandbox: Promise<Sandbox> } | undefined;

/** A sandbox's policy is immutable, so changed rules need a new sandbox. */
export function getSandbox(rules: string): Promise<Sandbox> {
  if (current?.rules === rules) return current.sandbox;
  const previous = current;
  const entry = (current = { rules, sandbox: createSandbox({ policy: rules, onProgress: showProgress }) });
  entry.sandbox.catch(() => {
    if (current === entry) current = undefined;
  });
  previous?.sandbox.then(
    (sandbox) => sandbox.close(),
    () => undefined,
  );
  return entry.sandbox;
}

function resetResultPanel(label: string, tone: Tone): void {
  setTone(status, tone).textContent = label;
  for (const element of [note, value, errorOutput]) element.replaceChildren();
  output.clear();
}

function showResult(result: RunResult): void {
  const { repr, error } = result;
  setTone(status, getTone(result)).textContent = result.status;
  errorOutput.classList.toggle('report', result.status === 'rejected');
  if (error) errorOutput.textContent = formatError(error);
  else if (repr && repr !== 'None')
    value.textContent = repr.length > MAX_REPR_LENGTH ? `${repr.slice(0, MAX_REPR_LENGTH)}…` : repr;
  else if (!result.stdout && !result.stderr && result.displays.length === 0)
    note.textContent = 'No output, and no final expression with a value.';
}

async function runInSandbox(sandbox: Sandbox, { source, profile, names }: Job, signal: AbortSignal): Promise<void> {
  showResult(await sandbox.run(source, { profile, names, signal, stdin: output.readLine, onOutput: output.write }));
}

/** Shows an error thrown by `action`, such as invalid JSON data, in the result panel. */
export async function runAndReportErrors(action: () => Promise<void>): Promise<void> {
  resetResultPanel('running…', 'plain');
  try {
    await action();
  } catch (error) {
    resetResultPanel('not run', 'bad');
    errorOutput.textContent = getErrorMessage(error);
  }
  output.endInput();
}

export async function runJob(job: Job, signal: AbortSignal): Promise<void> {
  await runInSandbox(await getSandbox(job.rules), job, signal);
}

/** Runs the code in learning mode, and returns the rule text with the learned rules added. */
export async function learnRules(job: Job, signal: AbortSignal): Promise<string> {
  const sandbox = await createSandbox({ policy: job.rules, learn: true, onProgress: showProgress });
  try {
    await runInSandbox(sandbox, job, signal);
    const learned = sandbox.learned();
    note.textContent =
      learned.trim() === job.rules.trim()
        ? 'Nothing was learned: the policy is unchanged.'
        : 'The policy now grants what this code used. Learn only from code that you trust.';
    return learned;
  } finally {
    sandbox.close();
  }
}
