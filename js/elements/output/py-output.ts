// <py-output>: shows a run's output and displays, and reads lines for its `input()`.
import { type MimeBundle, renderDisplay } from './display.ts';
import { BaseElement, stopKeyPropagation, createElement, attachStyledShadow } from '../shared/dom.ts';
import { OutputBuffer, type OutputEntry } from './output-buffer.ts';
import css from './output.css';

// A frame stops rendering displays after this long.
const FRAME_BUDGET_MS = 10;

export class PyOutput extends BaseElement {
  readonly #droppedNotice = createElement('p', { class: 'dropped' });
  readonly #content = createElement('div');
  readonly #log = createElement('div', {
    class: 'log',
    role: 'log',
    'aria-label': 'Output',
    tabindex: '0',
    hidden: '',
  });
  readonly #field = createElement('input', {
    autocomplete: 'off',
    autocapitalize: 'off',
    spellcheck: 'false',
    enterkeyhint: 'send',
  });
  readonly #form = createElement('form', { hidden: '' });
  #buffer = new OutputBuffer();
  readonly #nodes = new Map<OutputEntry, HTMLElement>();
  /** For each display that is not complete, in order, the steps that fill its node. */
  readonly #pendingDisplays = new Map<OutputEntry, Iterator<void>>();
  #animationFrameId: number | undefined;
  #resolveLine: ((line: string | null) => void) | undefined;

  constructor() {
    super();
    const end = createElement('button', { type: 'button' }, 'End input');
    this.#log.append(this.#droppedNotice, this.#content);
    this.#form.append(this.#field, createElement('button', {}, 'Send'), end);
    stopKeyPropagation(this.#field);
    end.addEventListener('click', () => this.endInput());
    this.#form.addEventListener('submit', (event) => {
      event.preventDefault();
      this.write(`${this.#field.value}\n`, 'stdin');
      this.#resolveLine?.(this.#field.value);
    });
    attachStyledShadow(this, css).append(this.#log, this.#form);
  }

  /** An `onOutput` callback. */
  readonly write = (text: string, stream = 'stdout', bundle?: MimeBundle): void => {
    this.#buffer.append(text, stream, bundle);
    this.#requestFrame();
  };

  /** Writes on a line of its own. */
  writeLine(text: string, stream = 'stdout'): void {
    this.write(`${this.#buffer.isMidLine ? '\n' : ''}${text.replace(/\n$/, '')}\n`, stream);
  }

  /** A `stdin` callback. Resolves to null for the end of input. */
  readonly readLine = (prompt = ''): Promise<string | null> => {
    this.endInput();
    this.flush();
    this.#field.value = '';
    this.#field.ariaLabel = prompt.trim() ? `Input: ${prompt.trim().slice(-200)}` : 'Input';
    this.#form.hidden = false;
    return new Promise((resolve) => {
      this.#resolveLine = (line) => {
        this.#resolveLine = undefined;
        // Hiding the focused field would reset the focus to the document.
        if (this.#form.matches(':focus-within')) this.#log.focus({ preventScroll: true });
        this.#form.hidden = true;
        resolve(line);
      };
      // Do not take the focus from a field outside this element's owner.
      if (this.#mayTakeFocus()) this.#field.focus();
    });
  };

  /** Resolves a pending `readLine` with null. */
  endInput(): void {
    this.#resolveLine?.(null);
  }

  clear(): void {
    this.endInput();
    this.#buffer = new OutputBuffer();
    this.flush();
  }

  /** Draws now instead of at the next frame. Displays that exceed the frame's budget follow in later frames. */
  flush(): void {
    if (this.#animationFrameId !== undefined) cancelAnimationFrame(this.#animationFrameId);
    this.#animationFrameId = undefined;
    const log = this.#log;
    const isFollowing = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    const entries = this.#buffer.trim();
    const notice = this.#buffer.hasDropped ? 'Earlier output is not shown.' : '';
    if (this.#droppedNotice.textContent !== notice) this.#droppedNotice.textContent = notice;
    log.hidden = entries.length === 0;
    this.#updateNodes(entries);
    this.#renderDisplays();
    if (isFollowing && !entries.at(-1)?.bundle) log.scrollTop = log.scrollHeight;
  }

  #requestFrame(): void {
    this.#animationFrameId ??= requestAnimationFrame(() => this.flush());
  }

  /** Nodes that stay are not touched, or a screen reader would read them again. */
  #updateNodes(entries: readonly OutputEntry[]): void {
    const retained = new Set(entries);
    for (const [entry, node] of this.#nodes) {
      if (retained.has(entry)) continue;
      node.remove();
      this.#nodes.delete(entry);
      this.#pendingDisplays.delete(entry);
    }
    for (const [index, entry] of entries.entries()) {
      if (this.#nodes.has(entry)) continue;
      const node = entry.bundle ? createElement('div') : createElement('span', { class: entry.stream }, entry.text);
      if (entry.bundle) this.#pendingDisplays.set(entry, renderDisplay(node, entry.text, entry.bundle));
      this.#nodes.set(entry, node);
      this.#content.insertBefore(node, this.#content.children[index] ?? null);
    }
  }

  #renderDisplays(): void {
    const deadline = performance.now() + FRAME_BUDGET_MS;
    let hasStepped = false;
    for (const [entry, steps] of this.#pendingDisplays) {
      do {
        if (hasStepped && performance.now() > deadline) return this.#requestFrame();
        hasStepped = true;
      } while (!steps.next().done);
      this.#pendingDisplays.delete(entry);
      // Forces layout, so that it counts against the budget.
      this.#log.getBoundingClientRect();
    }
  }

  #mayTakeFocus(): boolean {
    const active = document.activeElement;
    const root = this.getRootNode();
    const owner = root instanceof ShadowRoot ? root.host : this.parentElement;
    return active === document.body || active instanceof HTMLButtonElement || owner?.matches(':focus-within') === true;
  }
}
