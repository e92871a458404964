// Rich output. Untrusted code made it, so it may not run a script, restyle the page or reach the network.
import purify from 'dompurify';
import { createElement } from '../shared/dom.ts';
import {
  getAllowedLength,
  INERT_PREFIX,
  limitTableSpans,
  renameFormattingTags,
  restoreFormattingTags,
} from './markup-limits.ts';

/** One value in several formats, by MIME type. PNG and JPEG are base64. */
export type MimeBundle = Readonly<Record<string, string | undefined>>;

// The browser parses and lays out one display in one task, so these limits bound that task.
const MAX_HTML_LENGTH = 300_000;
const MAX_HTML_TAG_COUNT = 2000;
const MAX_SVG_LENGTH = 1_000_000;
const MAX_SVG_TAG_COUNT = 5000;
const MAX_BITMAP_LENGTH = 2_666_668;
const MAX_ALT_LENGTH = 200;
const BITMAP_TYPES = ['image/png', 'image/jpeg'];
const PLAIN_ATTRIBUTES = 'alt title colspan rowspan scope start open width height align dir lang'.split(' ');
const TAGS =
  `abbr b blockquote br caption code col colgroup dd del details div dl dt em figcaption figure h1 h2 h3 h4 h5
  h6 hr i img ins kbd li mark ol p pre s samp small span strong sub summary sup table tbody td tfoot th thead tr u ul
  var`.split(/\s+/);

function sanitizeHtml(html: string): DocumentFragment | null {
  const fragment = purify.sanitize(renameFormattingTags(html), {
    ALLOWED_TAGS: TAGS.flatMap((tag) => [tag, INERT_PREFIX + tag]),
    ALLOWED_ATTR: [...PLAIN_ATTRIBUTES, 'src'],
    ADD_URI_SAFE_ATTR: PLAIN_ATTRIBUTES,
    ALLOWED_URI_REGEXP: /^data:image\//,
    ALLOW_DATA_ATTR: false,
    ALLOW_ARIA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  if (!fragment) return null;
  restoreFormattingTags(fragment);
  limitTableSpans(fragment);
  for (const image of fragment.querySelectorAll('img:not([alt])')) image.setAttribute('alt', 'Image');
  return fragment;
}

function createImageUrl(bundle: MimeBundle): string | undefined {
  const svg = bundle['image/svg+xml'];
  if (svg && svg.length <= MAX_SVG_LENGTH && getAllowedLength(svg, MAX_SVG_TAG_COUNT) === svg.length) {
    // As an image, SVG runs no script and loads nothing.
    const standalone = svg.replace(/<svg\b[^>]*>?/, (tag) =>
      /\sxmlns=/.test(tag) ? tag : `<svg xmlns="http://www.w3.org/2000/svg"${tag.slice('<svg'.length)}`,
    );
    return `data:image/svg+xml,${encodeURIComponent(standalone.toWellFormed().trimStart())}`;
  }
  const type = BITMAP_TYPES.find((each) => bundle[each] && bundle[each].length <= MAX_BITMAP_LENGTH);
  return type && `data:${type};base64,${bundle[type]}`;
}

const createNotice = (text: string): HTMLElement => createElement('p', { class: 'dropped' }, text);

/** Fills `node` with the richest form of `bundle` that can be shown, or with `text`. Yields between costly steps. */
export function* renderDisplay(node: HTMLElement, text: string, bundle: MimeBundle): Generator<void> {
  const html = bundle['text/html'] ?? '';
  const end = html.length <= MAX_HTML_LENGTH ? getAllowedLength(html, MAX_HTML_TAG_COUNT) : 0;
  if (end > 0) {
    const fragment = sanitizeHtml(html.slice(0, end));
    if (fragment?.textContent.trim() || fragment?.querySelector('img[src]')) {
      yield;
      node.className = 'rich';
      node.append(fragment);
      if (end < html.length) node.append(createNotice('The rest of this display is not shown.'));
      return;
    }
  }
  const src = createImageUrl(bundle);
  if (src) {
    yield;
    node.className = 'rich';
    node.append(createElement('img', { src, alt: text.slice(0, MAX_ALT_LENGTH) || 'Image' }));
    return;
  }
  node.className = 'plain';
  node.append(text);
  if (end < html.length || ['image/svg+xml', ...BITMAP_TYPES].some((type) => bundle[type])) {
    node.append(createNotice('This display is too large to draw.'));
  }
}
