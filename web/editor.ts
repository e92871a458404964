// The site's CodeMirror setup. Like any user of pyfence/codemirror, the site supplies its own editor.
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { pythonLanguage } from '@codemirror/lang-python';
import { indentOnInput, indentUnit, syntaxHighlighting } from '@codemirror/language';
import { lintKeymap } from '@codemirror/lint';
import type { Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { classHighlighter, highlightCode } from '@lezer/highlight';
import { createElement } from './dom.ts';

export const pythonSupport: Extension = [pythonLanguage, indentUnit.of('    '), indentOnInput()];

/** Tab moves the focus. Enter keeps the indentation, and Ctrl+] and Ctrl+[ change it. */
export class Editor {
  readonly view: EditorView;

  constructor(parent: HTMLElement, label: string, onEdit: () => void, extensions: Extension, doc = '') {
    this.view = new EditorView({
      parent,
      doc,
      extensions: [
        extensions,
        lineNumbers(),
        history(),
        syntaxHighlighting(classHighlighter),
        // Each page binds Ctrl+Enter itself.
        keymap.of([...defaultKeymap.filter(({ key }) => key !== 'Mod-Enter'), ...historyKeymap, ...lintKeymap]),
        EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
        EditorView.updateListener.of(({ transactions }) => {
          if (transactions.some((transaction) => transaction.docChanged && !transaction.isUserEvent('page'))) onEdit();
        }),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** Does not call `onEdit`. */
  set text(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert }, userEvent: 'page' });
  }

  getLineRange(lineNumber: number): { from: number; to: number } {
    const { doc } = this.view.state;
    const { from, to } = doc.line(Math.max(1, Math.min(lineNumber, doc.lines)));
    return { from, to };
  }

  moveCursorTo(line: number, column = 0): void {
    const { from, to } = this.getLineRange(line);
    this.view.dispatch({ selection: { anchor: Math.min(from + column, to) }, scrollIntoView: true });
    this.view.focus();
  }
}

export function renderHighlightedCode(source: string): HTMLElement {
  const block = createElement('pre', {});
  const appendToken = (text: string, className = ''): void => block.append(createElement('span', { className }, text));
  highlightCode(source, pythonLanguage.parser.parse(source), classHighlighter, appendToken, () => appendToken('\n'));
  return block;
}
