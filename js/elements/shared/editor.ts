// The CodeMirror editor of an element.
import { defaultKeymap, history, historyKeymap, indentLess, indentMore, isolateHistory } from '@codemirror/commands';
import { pythonLanguage } from '@codemirror/lang-python';
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from '@codemirror/language';
import { lintKeymap } from '@codemirror/lint';
import { EditorState } from '@codemirror/state';
import { type Command, EditorView, keymap, lineNumbers } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import { pyfenceLint } from '../../codemirror.ts';
import type { Policy } from '../../guard.ts';

interface EditorOptions {
  parent: HTMLElement;
  text: string;
  policy: Policy;
  assetsUrl: string | undefined;
  /** Attributes for the editable element. */
  attributes: Record<string, string>;
  onChange: () => void;
  onRun: () => void;
  onCheck: () => void;
}

// One day, which is effectively no timeout. Passing `true` instead would keep the mode on after a key press.
const TAB_FOCUS_MODE_MS = 86_400_000;

const toCommand =
  (action: () => void): Command =>
  () => {
    action();
    return true;
  };

/** Returns the indentation of the first block, because Python rejects mixed tabs and spaces. */
const detectIndentUnit = (text: string): string => /:[ \t]*\n+(\t| +)\S/.exec(text)?.[1] ?? '    ';

export class Editor {
  readonly #view: EditorView;

  constructor({ parent, text, policy, assetsUrl, attributes, onChange, onRun, onCheck }: EditorOptions) {
    const extensions = [
      lineNumbers(),
      history(),
      pythonLanguage,
      indentUnit.of(detectIndentUnit(text)),
      indentOnInput(),
      bracketMatching(),
      syntaxHighlighting(classHighlighter),
      pyfenceLint({ policy, assetsUrl, mode: 'exec', showRules: false }),
      keymap.of([
        { key: 'Mod-Enter', run: toCommand(onRun) },
        { key: 'Mod-Shift-Enter', run: toCommand(onCheck) },
        { key: 'Tab', run: indentMore, shift: indentLess },
        ...defaultKeymap,
        ...historyKeymap,
        ...lintKeymap,
      ]),
      EditorView.contentAttributes.of({ ...attributes, tabindex: '0' }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onChange()),
      // After the editor gains focus, Tab moves the focus on. A click or any other key makes Tab indent.
      EditorView.domEventObservers({
        focus: (_, view) => view.setTabFocusMode(TAB_FOCUS_MODE_MS),
        click: (_, view) => view.setTabFocusMode(false),
      }),
    ];
    this.#view = new EditorView({ parent, state: EditorState.create({ doc: text, extensions }) });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Replaces the text in one undoable transaction. */
  set text(insert: string) {
    if (insert === this.text) return;
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, annotations: isolateHistory.of('full') });
  }

  moveCursorToLine(line: number): void {
    const { doc } = this.#view.state;
    const { to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    this.#view.dispatch({ selection: { anchor: to }, scrollIntoView: true });
    this.#view.focus();
  }

  destroy(): void {
    this.#view.destroy();
  }
}
