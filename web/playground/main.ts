// The playground: checks the code on every edit, and runs it on request.
import { setDiagnostics } from '@codemirror/lint';
import { EditorView } from '@codemirror/view';
import { type LintOptions, pyfenceLint, recheck, withRule } from '../../js/codemirror.ts';
import {
  type CheckResult,
  ConfigSyntaxError,
  loadGuard,
  type Policy,
  type PolicyMessage,
  presets,
  type Violation,
} from '../../js/guard.ts';
import { getElement, getErrorMessage, setTone, type Tone } from '../dom.ts';
import { Editor, pythonSupport } from '../editor.ts';
import { examples, type Example, type PresetName } from './examples.ts';
import { createPolicyRow, createViolationRow } from './problems.ts';
import { ruleLanguage } from './rule-language.ts';
import { runAndReportErrors, type Job, learnRules, runJob, getSandbox } from './runner.ts';

const CUSTOM = 'custom';

const preset = getElement('preset', HTMLSelectElement);
const profile = getElement('profile', HTMLSelectElement);
const data = getElement('data', HTMLTextAreaElement);
const checkStatus = getElement('verdict', HTMLElement);
const runButton = getElement('run', HTMLButtonElement);
const learnButton = getElement('learn', HTMLButtonElement);
const stopButton = getElement('stop', HTMLButtonElement);

const guard = await loadGuard().catch((error: unknown) => {
  setTone(checkStatus, 'bad').textContent = getErrorMessage(error);
  throw error;
});

const code = new Editor(getElement('code', HTMLElement), 'Python', () => undefined, [
  pythonSupport,
  pyfenceLint(getLintOptions),
]);
// Deferred, because CodeMirror forbids a dispatch during an update.
const rules = new Editor(getElement('policy', HTMLElement), 'Policy', () => queueMicrotask(handlePolicyEdit), [
  ruleLanguage,
  EditorView.lineWrapping,
]);

let policy: Policy | undefined;
let example: Example = { code: '', data: '' };
let customRules = '';
let abortController: AbortController | undefined;

function readNames(): Record<string, unknown> {
  try {
    const names: unknown = JSON.parse(data.value.trim() || '{}');
    if (typeof names !== 'object' || !names || Array.isArray(names)) throw new Error('write it as {"name": value}');
    return names as Record<string, unknown>;
  } catch (cause) {
    throw new Error(`The data is not a JSON object: ${getErrorMessage(cause)}`, { cause });
  }
}

function showCheckStatus(text: string, tone: Tone, violations: Violation[] = []): void {
  setTone(checkStatus, tone).textContent = text;
  const list = getElement('violations', HTMLElement);
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...violations.map((violation) => createViolationRow(code, violation, () => addRule(violation))));
  if (hadFocus) (list.querySelector<HTMLElement>('.add') ?? runButton).focus({ preventScroll: true });
}

function showCheckResult({ status, violations }: CheckResult): void {
  if (status === 'syntax-error') showCheckStatus('This is not valid Python.', 'bad', violations);
  else if (status === 'rejected') showCheckStatus('The policy rejects this code.', 'bad', violations);
  else if (policy?.resolve({ profile: profile.value }).state === 'unguarded')
    showCheckStatus('Unguarded: only the syntax is checked.', 'warn');
  else showCheckStatus('✓ The policy allows this code.', 'good');
}

function getLintOptions(): LintOptions {
  try {
    if (!policy) throw new Error('The policy has errors.');
    return {
      policy,
      profile: profile.value,
      names: Object.keys(readNames()),
      onCheck: showCheckResult,
      onAddRule: addRule,
    };
  } catch (error) {
    showCheckStatus(getErrorMessage(error), 'bad');
    throw error;
  }
}

function renderProfiles(names: readonly string[]): void {
  const selectedProfile = profile.value;
  profile.replaceChildren(
    ...['', ...names].map((name) => new Option(name || 'default', name, false, name === selectedProfile)),
  );
  profile.closest('label')?.toggleAttribute('hidden', names.length === 0);
}

function showPolicyProblems(messages: readonly PolicyMessage[], severity: 'error' | 'warning'): void {
  const tone = severity === 'error' ? 'bad' : 'warn';
  getElement('policy-problems', HTMLElement).replaceChildren(
    ...messages.map((message) => createPolicyRow(rules, message, tone)),
  );
  const diagnostics = messages.map(({ line, message }) => ({ ...rules.getLineRange(line), severity, message }));
  rules.view.dispatch(setDiagnostics(rules.view.state, diagnostics));
}

function loadPolicy(): void {
  try {
    policy = guard.parsePolicy(rules.text);
    showPolicyProblems(policy.warnings, 'warning');
    renderProfiles(policy.profiles);
  } catch (error) {
    if (!(error instanceof ConfigSyntaxError)) throw error;
    policy = undefined;
    showPolicyProblems(error.errors, 'error');
  }
  recheck(code.view);
}

// Edited rules get a menu entry, so that selecting a preset does not discard them.
function handlePolicyEdit(): void {
  customRules = rules.text;
  if (!preset.querySelector(`[value=${CUSTOM}]`)) preset.add(new Option(CUSTOM, CUSTOM));
  preset.value = CUSTOM;
  loadPolicy();
}

function replaceRules(text: string): void {
  if (text === rules.text) return;
  rules.text = text;
  handlePolicyEdit();
  const { scrollDOM } = rules.view;
  rules.view.requestMeasure({ read: () => scrollDOM.scrollHeight, write: (end) => (scrollDOM.scrollTop = end) });
}

function addRule(violation: Violation): void {
  replaceRules(withRule(rules.text, violation));
}

function applyPreset(): void {
  const name = preset.value as PresetName | typeof CUSTOM;
  rules.text = name === CUSTOM ? customRules : presets[name];
  // Replace the code only if it is an unmodified example.
  if (name !== CUSTOM && code.text === example.code && data.value === example.data) {
    example = examples[name];
    code.text = example.code;
    data.value = example.data;
    getElement('inputs', HTMLDetailsElement).open = example.data !== '';
  }
  loadPolicy();
}

function setBusy(isBusy: boolean): void {
  runButton.disabled = learnButton.disabled = isBusy;
  stopButton.disabled = !isBusy;
}

async function startJob(action: (job: Job, signal: AbortSignal) => Promise<void>): Promise<void> {
  if (abortController) return;
  const { signal } = (abortController = new AbortController());
  const focused = document.activeElement;
  setBusy(true);
  await runAndReportErrors(() =>
    action({ rules: rules.text, source: code.text, profile: profile.value || undefined, names: readNames() }, signal),
  );
  abortController = undefined;
  setBusy(false);
  if (focused instanceof HTMLButtonElement && document.activeElement === document.body)
    focused.focus({ preventScroll: true });
}

preset.append(...Object.keys(examples).map((name) => new Option(name, name)));
preset.addEventListener('change', applyPreset);
profile.addEventListener('change', () => recheck(code.view));
data.addEventListener('input', () => recheck(code.view));
runButton.addEventListener('click', () => void startJob(runJob));
learnButton.addEventListener(
  'click',
  () => void startJob(async (job, signal) => replaceRules(await learnRules(job, signal))),
);
stopButton.addEventListener('click', () => abortController?.abort());
document.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  void startJob(runJob);
});

applyPreset();
setBusy(false);
// Preload Python. A load failure is reported by the first run.
getSandbox(rules.text).catch(() => undefined);
