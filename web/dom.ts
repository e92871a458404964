export function getElement<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no ${type.name} #${id}`);
  return element;
}

/** String children become text nodes and are never parsed as HTML. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export type Tone = 'good' | 'bad' | 'warn' | 'plain';

export function setTone<T extends HTMLElement>(element: T, tone: Tone): T {
  element.dataset.tone = tone;
  return element;
}

export const getErrorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));
