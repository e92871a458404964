// The shadow DOM of <py-exercise>.
import { stopKeyPropagation, createElement, attachStyledShadow } from '../shared/dom.ts';
import progressCss from '../shared/progress.css';
import exerciseCss from './exercise.css';

export type Tone = 'good' | 'bad' | 'plain';

function createButton(name: string, keys?: string): HTMLButtonElement {
  const part = name.toLowerCase();
  const shortcut = keys && { 'aria-keyshortcuts': `Control+${keys} Meta+${keys}`, title: `Ctrl+${keys}` };
  return createElement('button', { type: 'button', class: part, part: `button ${part}`, ...shortcut }, name);
}

export class ExerciseView {
  readonly task = createElement('div');
  readonly editor = createElement('div', { class: 'editor', part: 'editor' });
  readonly run = createButton('Run', 'Enter');
  readonly check = createButton('Check', 'Shift+Enter');
  readonly stop = createButton('Stop');
  readonly reset = createButton('Reset');
  readonly unsavedWarning = createElement(
    'p',
    { class: 'unsaved', role: 'alert', hidden: '' },
    'This browser is not saving your work. Copy it before you leave.',
  );
  readonly output = createElement('py-output', { part: 'output' });
  readonly results = createElement('ol', { part: 'results', 'aria-label': 'Test results' });
  readonly #status = createElement('p', { class: 'status', part: 'status', role: 'status' });
  readonly #progress = createElement('progress', { part: 'progress', 'aria-label': 'Loading Python', hidden: '' });

  constructor(host: HTMLElement) {
    const { run, check, stop, reset } = this;
    const task = createElement('div', { class: 'task', part: 'task' }, createElement('slot'), this.task);
    const keys = createElement('p', { id: 'keys', class: 'keys' }, 'Esc, then Tab leaves the editor');
    const toolbar = createElement(
      'div',
      { class: 'toolbar', part: 'toolbar' },
      this.#progress,
      run,
      check,
      stop,
      this.#status,
      reset,
    );
    const editorArea = createElement('div', { class: 'work' }, this.editor, keys);
    attachStyledShadow(host, progressCss + exerciseCss).append(
      task,
      editorArea,
      toolbar,
      this.unsavedWarning,
      this.output,
      this.results,
    );
    stopKeyPropagation(this.editor);
    this.enableButtons('none');
  }

  setStatus(text: string, tone: Tone = 'plain'): void {
    this.#status.textContent = text;
    this.#status.dataset.tone = tone;
  }

  /** Uses `aria-disabled`, because a `disabled` button loses the keyboard focus. */
  enableButtons(group: 'actions' | 'stop' | 'none'): void {
    for (const action of [this.run, this.check, this.reset]) action.ariaDisabled = String(group !== 'actions');
    this.stop.ariaDisabled = String(group !== 'stop');
  }

  showProgress(fraction: number | undefined): void {
    this.#progress.hidden = fraction === undefined;
    this.#progress.value = fraction ?? 0;
  }

  clearResults(): void {
    this.output.clear();
    this.results.replaceChildren();
  }
}
