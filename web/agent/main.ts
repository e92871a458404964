// The agent page. It sends no request until the user enters an endpoint and starts, and it stores nothing.
import { createSandbox } from '../../js/index.ts';
import { getElement, createElement, getErrorMessage, setTone } from '../dom.ts';
import { showProgress } from '../run-status.ts';
import { RULES, solveTask, createSystemPrompt } from './loop.ts';
import { createRemoteModel } from './model.ts';
import { replayModel, REPLAYED_TASK } from './replay.ts';
import { formatSignature, TOOLS } from './tools.ts';
import { createTranscript } from './transcript.ts';

const task = getElement('task', HTMLTextAreaElement);
const endpoint = getElement('endpoint', HTMLInputElement);
const status = getElement('status', HTMLElement);
const startButton = getElement('start', HTMLButtonElement);
const stopButton = getElement('stop', HTMLButtonElement);

const sandbox = createSandbox({ policy: RULES, onProgress: showProgress });
let abortController: AbortController | undefined;
let customTask = REPLAYED_TASK;

function renderMode(): void {
  const hasEndpoint = endpoint.value.trim() !== '';
  task.readOnly = !hasEndpoint;
  task.value = hasEndpoint ? customTask : REPLAYED_TASK;
  startButton.textContent = hasEndpoint ? 'Ask the model' : 'Replay the script';
  setTone(getElement('mode', HTMLElement), hasEndpoint ? 'plain' : 'warn').textContent = hasEndpoint
    ? 'The task, the system prompt and each result go to your endpoint.'
    : 'Scripted replay: no model is connected, so its replies are written beforehand. The checks, runs and tool calls are real.';
}

async function startAgent(): Promise<void> {
  if (abortController) return;
  const { signal } = (abortController = new AbortController());
  [startButton.disabled, stopButton.disabled] = [true, false];
  setTone(status, 'plain').textContent = 'Working…';
  try {
    const [url, name, key] = [
      endpoint.value.trim(),
      getElement('model', HTMLInputElement).value.trim(),
      getElement('key', HTMLInputElement).value.trim(),
    ];
    const observer = createTranscript(getElement('turns', HTMLElement), url ? name || 'Model' : 'Scripted model');
    await solveTask(await sandbox, url ? createRemoteModel(url, name, key) : replayModel, task.value, observer, signal);
    status.textContent = 'Done.';
  } catch (error) {
    setTone(status, signal.aborted ? 'warn' : 'bad').textContent = signal.aborted ? 'Stopped.' : getErrorMessage(error);
  }
  abortController = undefined;
  [startButton.disabled, stopButton.disabled] = [false, true];
}

getElement('ask', HTMLFormElement).addEventListener('submit', (event) => {
  event.preventDefault();
  void startAgent();
});
stopButton.addEventListener('click', () => abortController?.abort());
endpoint.addEventListener('input', renderMode);
task.addEventListener('input', () => (customTask = task.value));

renderMode();
getElement('tools', HTMLElement).append(
  ...Object.entries(TOOLS).flatMap(([name, tool]) => [
    createElement('dt', {}, formatSignature(name, tool)),
    createElement('dd', {}, tool.description),
  ]),
);
getElement('rules', HTMLElement).textContent = RULES;
getElement('prompt', HTMLElement).textContent = await createSystemPrompt();
