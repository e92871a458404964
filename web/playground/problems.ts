// Renders policy diagnostics and code violations below the editors.
import type { PolicyMessage, Violation } from '../../js/guard.ts';
import { createElement, setTone, type Tone } from '../dom.ts';
import type { Editor } from '../editor.ts';

function createRow(
  editor: Editor,
  { line, column }: { line: number; column?: number },
  tone: Tone,
  text: Node,
): HTMLLIElement {
  const lineButton = createElement(
    'button',
    { className: 'location', onclick: () => editor.moveCursorTo(line, column) },
    `line ${line}`,
  );
  return createElement('li', {}, setTone(lineButton, tone), text);
}

export function createPolicyRow(editor: Editor, { line, message }: PolicyMessage, tone: Tone): HTMLLIElement {
  return createRow(editor, { line }, tone, createElement('span', {}, message));
}

export function createViolationRow(editor: Editor, violation: Violation, onAdd: () => void): HTMLLIElement {
  const { message, add, warning, hint, replaces } = violation;
  const text = createElement('span', {}, message);
  const item = createRow(editor, violation, 'bad', text);
  if (warning) text.append(setTone(createElement('small', {}, `⚠ ${warning}`), 'warn'));
  if (!add && hint) text.append(createElement('small', {}, hint));
  if (add)
    item.append(createElement('button', { className: 'add', onclick: onAdd }, `${replaces ? 'Set' : 'Add'} ${add}`));
  return item;
}
