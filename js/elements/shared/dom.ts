/** String children become text nodes and are never parsed as HTML. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Falls back to Object where HTMLElement is undefined, so that a server can import the element classes. */
export const BaseElement = (globalThis.HTMLElement as typeof HTMLElement | undefined) ?? (Object as never);

const sheets = new Map<string, CSSStyleSheet>();

/** Unlike a <style> element, a constructed sheet needs no `style-src` in the page's Content-Security-Policy. */
export function attachStyledShadow(host: HTMLElement, css: string): ShadowRoot {
  let sheet = sheets.get(css);
  if (!sheet) {
    sheets.set(css, (sheet = new CSSStyleSheet()));
    sheet.replaceSync(css);
  }
  const root = host.attachShadow({ mode: 'open' });
  root.adoptedStyleSheets = [sheet];
  return root;
}

/** A page cannot see that a field in a shadow root has the focus, so its keyboard shortcuts would fire on typing. */
export function stopKeyPropagation(field: HTMLElement): void {
  for (const type of ['keydown', 'keypress', 'keyup'] as const) {
    field.addEventListener(type, (event) => event.ctrlKey || event.metaKey || event.stopPropagation());
  }
}
