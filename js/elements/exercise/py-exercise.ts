// <py-exercise>: connects an exercise's editor, draft and buttons to the shared sandbox.
import type { Report, RunResult } from '../../index.ts';
import { BaseElement } from '../shared/dom.ts';
import { getErrorMessage } from '../../support/errors.ts';
import { Draft } from './drafts.ts';
import { Editor } from '../shared/editor.ts';
import { type Exercise, loadExercise } from './loading/exercise.ts';
import { EXERCISE_ATTRIBUTES, readMarkup, readTaskText } from './loading/markup.ts';
import { type SharedSandbox, getSharedSandbox } from './shared-sandbox.ts';
import { renderCheckRow, renderFailureRows, POLICY_REJECTION_MESSAGE, formatSummary } from './results.ts';
import { renderTask } from './loading/task.ts';
import { ExerciseView } from './view.ts';

export interface ExerciseEventMap {
  'py-ready': CustomEvent<null>;
  'py-run': CustomEvent<{ source: string; result: RunResult }>;
  'py-check': CustomEvent<{ source: string; passed: boolean; report: Report }>;
  'py-error': CustomEvent<{ error: unknown }>;
}

interface LoadedState {
  exercise: Exercise;
  editor: Editor;
  sharedSandbox: SharedSandbox;
}

const waitForDocumentParsed = (): Promise<unknown> | undefined =>
  document.readyState === 'loading'
    ? new Promise((resolve) => document.addEventListener('DOMContentLoaded', resolve))
    : undefined;

export class PyExercise extends BaseElement {
  static readonly observedAttributes = [...EXERCISE_ATTRIBUTES, 'id'];

  readonly #view = new ExerciseView(this);
  readonly #childObserver = new MutationObserver(() => this.#scheduleReload());
  // Python is a large download, so it starts when an exercise becomes visible. The first Run or Check reports a failure.
  readonly #visibilityObserver = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    this.#visibilityObserver.disconnect();
    this.#loaded?.sharedSandbox.start().catch(() => undefined);
  });
  #connectionController: AbortController | undefined;
  /** The serialized markup that is loaded or loading. */
  #markupSignature = '';
  #loading: Promise<void> = Promise.resolve();
  #loaded: LoadedState | undefined;
  #draft: Draft | undefined;
  #actionController: AbortController | undefined;
  /** The lines that `input()` read during the last Run. Check replays them as stdin. */
  #inputLines: string[] = [];
  #sourceBeforeReset: string | undefined;
  #isRestoringDraft = false;

  constructor() {
    super();
    const view = this.#view;
    view.run.addEventListener('click', () => void this.run());
    view.check.addEventListener('click', () => void this.check());
    view.stop.addEventListener('click', () => this.stop());
    view.reset.addEventListener('click', () => {
      if (this.#actionController) return;
      if (this.#sourceBeforeReset === undefined) return this.reset();
      this.source = this.#sourceBeforeReset;
      view.setStatus('Your code is back.');
    });
  }

  connectedCallback(): void {
    const { signal } = (this.#connectionController = new AbortController());
    addEventListener('storage', ({ key }) => this.#draft?.hasKey(key) && this.#restoreDraft(), { signal });
    // A page restored from the back/forward cache has missed `storage` events.
    addEventListener('pageshow', () => this.#restoreDraft(), { signal });
    this.#childObserver.observe(this, { childList: true, subtree: true, characterData: true });
    this.#draft?.reserveKey();
    this.#restoreDraft();
    this.#observeSandbox();
    this.#scheduleReload();
  }

  disconnectedCallback(): void {
    this.stop();
    this.#connectionController?.abort();
    this.#childObserver.disconnect();
    this.#visibilityObserver.disconnect();
    this.#draft?.releaseKey();
  }

  attributeChangedCallback(): void {
    if (this.#connectionController) this.#scheduleReload();
  }

  /** Settles once the editor shows the exercise, and rejects if the exercise cannot be loaded. */
  get ready(): Promise<void> {
    return this.#loading;
  }

  /** The code in the editor. */
  get source(): string {
    return this.#loaded?.editor.text ?? '';
  }

  set source(text: string) {
    if (!this.#loaded) throw new Error('<py-exercise> has not loaded: await its `ready` first');
    this.#loaded.editor.text = text;
  }

  /** Undefined if the code did not start: the exercise is busy or invalid, or its policy rejects the code. */
  run(): Promise<RunResult | undefined> {
    return this.#runAction('Running…', async ({ exercise, sharedSandbox, editor }, source, signal) => {
      const view = this.#view;
      const { status, violations } = exercise.policy.check(source, { mode: 'exec' });
      if (status === 'rejected') {
        view.results.append(...renderFailureRows({ line: null, violations }, (line) => editor.moveCursorToLine(line)));
        view.setStatus(POLICY_REJECTION_MESSAGE, 'bad');
        return undefined;
      }
      const result = await sharedSandbox.run(exercise, source, view.output, (this.#inputLines = []), signal);
      const { error, truncated } = result;
      if (truncated) view.output.writeLine('The rest of the output was dropped.', 'stderr');
      if (error && !signal.aborted)
        view.output.writeLine(
          result.status === 'rejected' ? error.message : error.traceback || `${error.type}: ${error.message}`,
          'stderr',
        );
      if (signal.aborted) view.setStatus('Stopped.');
      else if (result.status === 'interrupted') view.setStatus('Stopped: it ran for too long.', 'bad');
      else if (error) view.setStatus(`Ended with ${error.type}.`, 'bad');
      else
        view.setStatus(
          result.stdout || result.stderr || result.displays.length > 0 ? 'Finished.' : 'Finished, and printed nothing.',
        );
      return this.#dispatch('py-run', { source, result }).result;
    });
  }

  /** Undefined if the exercise is busy, is invalid or has no tests, or if the check is stopped. */
  check(): Promise<Report | undefined> {
    return this.#runAction('Checking…', async ({ exercise, sharedSandbox, editor }, source, signal) => {
      const { tests } = exercise;
      if (!tests) throw new TypeError('This exercise has no tests.');
      const view = this.#view;
      const moveCursorToLine = (line: number): void => editor.moveCursorToLine(line);
      const stdin = this.#inputLines.map((line) => `${line}\n`).join('');
      const report = await sharedSandbox.check(
        exercise,
        source,
        stdin,
        (check) => signal.aborted || view.results.append(renderCheckRow(check, tests, moveCursorToLine)),
        signal,
      );
      signal.throwIfAborted();
      view.results.append(...renderFailureRows(report, moveCursorToLine));
      // The row of an io test already shows its stdout.
      if (report.stdout && tests.kind !== 'io') view.output.write(report.stdout);
      if (report.stderr) view.output.write(report.stderr, 'stderr');
      view.setStatus(formatSummary(report), report.passed ? 'good' : 'bad');
      this.toggleAttribute('passed', report.passed && source === editor.text);
      return this.#dispatch('py-check', { source, passed: report.passed, report }).report;
    });
  }

  stop(): void {
    this.#actionController?.abort();
  }

  /** Restores the stub. Until the next edit, the Reset button undoes this. */
  reset(): void {
    if (!this.#loaded) return;
    const [previousSource, { stub }] = [this.source, this.#loaded.exercise];
    this.stop();
    this.source = stub;
    this.#inputLines = [];
    this.#view.clearResults();
    this.#view.setStatus('Back to the starting code.');
    if (previousSource !== stub) this.#setUndoSource(previousSource);
  }

  #setUndoSource(text: string | undefined): void {
    this.#sourceBeforeReset = text;
    this.#view.reset.textContent = text === undefined ? 'Reset' : 'Undo reset';
  }

  #dispatch<Type extends keyof ExerciseEventMap>(type: Type, detail: ExerciseEventMap[Type]['detail']): typeof detail {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
    return detail;
  }

  async #runAction<T>(
    statusText: string,
    action: (loaded: LoadedState, source: string, signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    await this.#loading.catch(() => undefined);
    const [loaded, view] = [this.#loaded, this.#view];
    if (!loaded || this.#actionController) return undefined;
    const { signal } = (this.#actionController = new AbortController());
    view.enableButtons('stop');
    view.clearResults();
    view.setStatus(statusText);
    try {
      return await action(loaded, loaded.editor.text, signal);
    } catch (error) {
      view.setStatus(signal.aborted ? 'Stopped.' : getErrorMessage(error), signal.aborted ? 'plain' : 'bad');
      if (!signal.aborted) this.#dispatch('py-error', { error });
      return undefined;
    } finally {
      this.#actionController = undefined;
      view.output.endInput();
      view.output.flush();
      view.enableButtons(this.#loaded ? 'actions' : 'none');
    }
  }

  #scheduleReload(): void {
    // Deferring also coalesces several mutations into one load.
    const previous = this.#loading;
    this.#loading = Promise.resolve(waitForDocumentParsed()).then(() => this.#loadIfChanged() ?? previous);
    this.#loading.catch(() => undefined);
  }

  #loadIfChanged(): Promise<void> | undefined {
    const markup = readMarkup(this);
    const signature = JSON.stringify([this.id, markup]);
    if (signature === this.#markupSignature || !this.isConnected) return undefined;
    this.#markupSignature = signature;
    this.#unload();
    const draft = (this.#draft = new Draft(this.id, markup, readTaskText(this)));
    draft.reserveKey();
    return loadExercise(markup).then(
      (exercise) => (this.#draft === draft ? this.#render(exercise) : this.#loading),
      (error: unknown) => {
        if (this.#draft !== draft) return this.#loading;
        this.#view.setStatus(`This exercise cannot be shown: ${getErrorMessage(error)}`, 'bad');
        this.#dispatch('py-error', { error });
        throw error;
      },
    );
  }

  #unload(): void {
    this.stop();
    this.#draft?.releaseKey();
    this.#loaded?.editor.destroy();
    this.#loaded = undefined;
    this.#inputLines = [];
    this.#view.unsavedWarning.hidden = true;
    this.#setUndoSource(undefined);
    this.removeAttribute('passed');
    this.#view.task.replaceChildren();
    this.#view.clearResults();
    this.#view.enableButtons('none');
    this.#view.setStatus('');
  }

  #render(exercise: Exercise): void {
    const view = this.#view;
    const name = this.querySelector('h1, h2, h3, h4, h5, h6')?.textContent.trim() || exercise.fname.join(', ');
    const editor = new Editor({
      parent: view.editor,
      text: this.#draft?.load() ?? exercise.stub,
      policy: exercise.policy,
      assetsUrl: exercise.assetsUrl,
      attributes: { 'aria-label': name ? `Python code: ${name}` : 'Python code', 'aria-describedby': 'keys' },
      onChange: () => this.#handleEdit(),
      onRun: () => void this.run(),
      onCheck: () => void this.check(),
    });
    this.#loaded = { exercise, editor, sharedSandbox: getSharedSandbox(exercise) };
    view.task.replaceChildren(...renderTask(exercise.task));
    view.check.hidden = !exercise.tests;
    view.enableButtons('actions');
    view.setStatus('');
    if (this.isConnected) this.#observeSandbox();
    this.#dispatch('py-ready', null);
  }

  readonly #showProgress = (): void => this.#view.showProgress(this.#loaded?.sharedSandbox.progress);

  #observeSandbox(): void {
    if (!this.#loaded) return;
    this.#loaded.sharedSandbox.addEventListener('change', this.#showProgress, {
      signal: this.#connectionController?.signal,
    });
    this.#showProgress();
    this.#visibilityObserver.observe(this);
  }

  #handleEdit(): void {
    this.#setUndoSource(undefined);
    this.removeAttribute('passed');
    if (this.#isRestoringDraft) return;
    const { source } = this;
    this.#view.unsavedWarning.hidden =
      this.#draft?.save(source === this.#loaded?.exercise.stub ? null : source) === true;
  }

  /** Applies a draft saved by another tab, so that this tab does not overwrite it with older text. */
  #restoreDraft(): void {
    if (!this.#loaded || !this.#view.unsavedWarning.hidden) return;
    const text = this.#draft?.load();
    if (text === undefined) return;
    this.#isRestoringDraft = true;
    this.source = text ?? this.#loaded.exercise.stub;
    this.#isRestoringDraft = false;
  }
}
