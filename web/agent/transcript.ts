// Renders the conversation. Model replies and program output are inserted as text, never as HTML.
import { createElement, setTone } from '../dom.ts';
import { renderHighlightedCode } from '../editor.ts';
import { getTone } from '../run-status.ts';
import type { Observer } from './loop.ts';

const MAX_VISIBLE_CALLS = 12;
const MAX_CALL_LENGTH = 80;

const formatArgument = (value: unknown): string =>
  ['string', 'number'].includes(typeof value) ? JSON.stringify(value) : '…';

export function createTranscript(list: HTMLElement, modelName: string): Observer {
  let calls: string[] = [];
  const appendTurn = (className: string, heading: (Node | string)[], ...content: Node[]): void => {
    const turn = createElement(
      'div',
      { className: `turn ${className}` },
      createElement('h3', {}, ...heading),
      createElement('div', { className: 'panel' }, ...content),
    );
    list.append(turn);
  };
  list.replaceChildren();
  return {
    onReply(text, code) {
      const content = [...(text ? [createElement('p', {}, text)] : []), ...(code ? [renderHighlightedCode(code)] : [])];
      appendTurn(code ? 'model' : 'model answer', [modelName], ...content);
    },
    onToolCall(name, args) {
      calls.push(`${name}(${args.map(formatArgument).join(', ').slice(0, MAX_CALL_LENGTH)})`);
    },
    onResult(result) {
      const callItems = calls.slice(0, MAX_VISIBLE_CALLS).map((call) => createElement('li', {}, call));
      if (calls.length > callItems.length)
        callItems.push(createElement('li', {}, `${calls.length - callItems.length} more`));
      calls = [];
      const badge = setTone(createElement('span', { className: 'badge' }, result.status), getTone(result));
      const callList = createElement('ul', { className: 'calls', ariaLabel: 'Tool calls' }, ...callItems);
      appendTurn('fence', ['pyfence ', badge], callList, createElement('pre', { tabIndex: 0 }, result.text));
    },
  };
}
