// Reads the markup of an exercise: the element's attributes, its <script> blocks and its task.

export const EXERCISE_ATTRIBUTES = [
  'src',
  'stub',
  'tests',
  'files',
  'kind',
  'fname',
  'policy',
  'secs',
  'total',
  'packages',
  'packages-url',
  'assets-url',
] as const;

export interface Block {
  /** The value of `data-role`; `file` for a block with `data-file`. */
  role: string;
  file: string;
  text: string;
}

export interface Markup {
  attributes: Partial<Record<(typeof EXERCISE_ATTRIBUTES)[number], string>>;
  blocks: Block[];
  /** Markdown wraps an unknown tag in a <p>, whose end tag closes the element before its blocks. */
  isClosedByParagraph: boolean;
}

const getIndentation = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? '';

/** Removes the indentation that a block has in the HTML source. */
function dedent(text: string, isPython: boolean): string {
  const lines = text.replace(/^[ \t]*\r?\n/, '').split(/\r\n?|\n/);
  if (lines.at(-1)?.trim() === '') lines.pop();
  const nonBlankLines = lines.filter((line) => line.trim());
  // A program's first statement is never indented, whereas a comment or a line of a multiline string may start anywhere.
  const firstStatement = isPython ? nonBlankLines.find((line) => !/^\s*#/.test(line)) : undefined;
  const indentation = firstStatement
    ? getIndentation(firstStatement)
    : (nonBlankLines.map(getIndentation).sort((a, b) => a.length - b.length)[0] ?? '');
  return lines
    .map((line) => `${line.startsWith(indentation) ? line.slice(indentation.length) : line.trim() && line}\n`)
    .join('');
}

export function readMarkup(element: HTMLElement): Markup {
  const attributes: Markup['attributes'] = {};
  for (const name of EXERCISE_ATTRIBUTES) attributes[name] = element.getAttribute(name)?.trim() || undefined;
  const scripts = [...element.querySelectorAll('script')];
  let hasStub = Boolean(attributes.stub) || scripts.some(({ dataset }) => dataset.role === 'stub');
  const blocks = scripts.flatMap(({ type, text, dataset }): Block[] => {
    const isPython = /python/i.test(type);
    const role = dataset.file === undefined ? (dataset.role ?? (isPython && (hasStub ? 'tests' : 'stub'))) : 'file';
    hasStub ||= role === 'stub';
    return role === false ? [] : [{ role, file: dataset.file ?? '', text: dedent(text, isPython) }];
  });
  const isEmpty = blocks.length === 0 && !attributes.src && !attributes.stub && !attributes.tests;
  return { attributes, blocks, isClosedByParagraph: isEmpty && element.parentElement?.localName === 'p' };
}

export const getBlockTexts = ({ blocks }: Markup, role: string): string[] =>
  blocks.filter((block) => block.role === role).map(({ text }) => text);

/** Returns the element's text content, excluding its <script> blocks. */
export function readTaskText(element: HTMLElement): string {
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  for (const script of copy.querySelectorAll('script')) script.remove();
  return copy.textContent.replace(/\s+/g, ' ').trim();
}
