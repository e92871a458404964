import { keymap } from '@codemirror/view';
import { pyfenceLint } from '../../js/codemirror.ts';
import { PyOutput } from '../../js/element.ts';
import { presets } from '../../js/index.ts';
import { createElement } from '../dom.ts';
import { Editor, pythonSupport } from '../editor.ts';

export interface CellActions {
  run(cell: Cell, focusNext: boolean): void;
  remove(cell: Cell): void;
  onEdit(): void;
}

export class Cell {
  readonly element = createElement('div', { className: 'panel cell' });
  readonly output = new PyOutput();
  readonly editor: Editor;
  readonly #executionCount = createElement('span', { className: 'count' }, '[ ]');

  constructor(source: string, actions: CellActions) {
    const createRunCommand = (focusNext: boolean) => (): boolean => {
      actions.run(this, focusNext);
      return true;
    };
    const keys = keymap.of([
      { key: 'Shift-Enter', run: createRunCommand(true) },
      { key: 'Mod-Enter', run: createRunCommand(false) },
    ]);
    const editorParent = createElement('div', { className: 'editor' });
    const extensions = [keys, pythonSupport, pyfenceLint({ policy: presets.unguarded })];
    this.editor = new Editor(editorParent, 'Cell', () => actions.onEdit(), extensions, source);
    const runButton = createElement('button', {
      className: 'play',
      ariaLabel: 'Run the cell',
      onclick: createRunCommand(false),
    });
    const removeButton = createElement(
      'button',
      { className: 'remove', ariaLabel: 'Delete the cell', onclick: () => actions.remove(this) },
      '×',
    );
    this.element.append(
      editorParent,
      createElement('div', { className: 'side' }, runButton, this.#executionCount, removeButton),
      this.output,
    );
  }

  /** A number after the cell has run; `*` while it is queued or running. */
  set executionCount(executionCount: number | '*' | ' ') {
    this.#executionCount.textContent = `[${executionCount}]`;
    this.element.classList.toggle('busy', executionCount === '*');
  }
}
