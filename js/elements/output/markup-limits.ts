// Bounds the work of parsing and laying out untrusted markup, which the browser does in one task.

const MAX_ATTRIBUTES_PER_TAG = 100;
const MAX_TABLE_SLOT_COUNT = 4000;
// An unmatched </p> or </br> creates an element too.
const NODE_START = /<[^/\s]|<\/(?:p|br)\b/gi;
// As in the HTML tokenizer. The first match in a tag is its name.
const ATTRIBUTE =
  /[\t\n\f\r /]*[^\t\n\f\r />][^\t\n\f\r />=]*(?:[\t\n\f\r ]*=[\t\n\f\r ]*(?:"[^"]*"|'[^']*'|[^\t\n\f\r >]*))?/y;
// The parser copies each unclosed formatting element into every later block, which takes quadratic time.
const FORMATTING_TAG = /(<\/?)(a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])/gi;
export const INERT_PREFIX = 'inert-';

/** The length of the longest prefix of `markup` that has at most `maxTagCount` tags, and four times as many attributes. */
export function getAllowedLength(markup: string, maxTagCount: number): number {
  let [tagCount, attributeCount, scannedLength] = [0, 0, 0];
  for (const { index } of markup.matchAll(NODE_START)) {
    let count = -1;
    let end = (ATTRIBUTE.lastIndex = index + 1);
    for (; count <= MAX_ATTRIBUTES_PER_TAG && ATTRIBUTE.test(markup); count++) end = ATTRIBUTE.lastIndex;
    attributeCount += count;
    // A `<` in an attribute's value is scanned as a tag too.
    scannedLength += end - index;
    const hasTooManyAttributes = count > MAX_ATTRIBUTES_PER_TAG || attributeCount > 4 * maxTagCount;
    if (++tagCount > maxTagCount || hasTooManyAttributes || scannedLength > 3 * markup.length) return index;
  }
  return markup.length;
}

/** Renames formatting elements, so that the parser treats them as it does <span>. */
export const renameFormattingTags = (html: string): string => html.replace(FORMATTING_TAG, `$1${INERT_PREFIX}$2`);

/** Undoes `renameFormattingTags` in a sanitized fragment. */
export function restoreFormattingTags(fragment: DocumentFragment): void {
  for (const element of fragment.querySelectorAll('*')) {
    if (!element.localName.startsWith(INERT_PREFIX)) continue;
    const restored = document.createElement(element.localName.slice(INERT_PREFIX.length));
    for (const { name, value } of element.attributes) restored.setAttribute(name, value);
    restored.append(...element.childNodes);
    element.replaceWith(restored);
  }
}

/** A few cells can span millions of table slots. In that case, all spans are removed. */
export function limitTableSpans(fragment: DocumentFragment): void {
  const cells = [...fragment.querySelectorAll<HTMLTableCellElement>('td, th')];
  const rowCount = fragment.querySelectorAll('tr').length;
  // A `rowSpan` of 0 reaches the last row.
  const countSlots = ({ colSpan, rowSpan }: HTMLTableCellElement): number =>
    colSpan * Math.min(rowSpan || rowCount, rowCount);
  if (cells.reduce((sum, cell) => sum + countSlots(cell), 0) <= MAX_TABLE_SLOT_COUNT) return;
  for (const cell of cells) for (const name of ['colspan', 'rowspan']) cell.removeAttribute(name);
}
