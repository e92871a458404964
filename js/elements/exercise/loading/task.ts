// Renders a task loaded from a file. Only paragraphs, headings and code are formatted; HTML is not parsed.
import { createElement } from '../../shared/dom.ts';

function renderInlineCode(text: string): (Node | string)[] {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? createElement('code', {}, part) : part));
}

function renderParagraph(text: string): HTMLElement {
  const heading = /^#+ +(.*)$/.exec(text)?.[1];
  return createElement('p', heading ? { class: 'heading' } : {}, ...renderInlineCode(heading ?? text));
}

export function renderTask(task: string): HTMLElement[] {
  return task.split(/^```.*\n([^]*?)\n```[ \t]*$/m).flatMap((part, index) => {
    if (index % 2) return createElement('pre', {}, part);
    const paragraphs = part.replace(/^#+ .*/gm, '\n$&\n').split(/\n\s*\n/);
    return paragraphs.filter((text) => text.trim()).map((text) => renderParagraph(text.trim()));
  });
}
