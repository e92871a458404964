// The frame's document. A srcdoc frame is bound by the page's Content-Security-Policy as well as by its own.
import { prefersRelay } from './relay.ts';

const POLICY = `default-src 'none'; ${FRAME_DIRECTIVES}`;

export const CSP_ADVICE =
  `The page's Content-Security-Policy must allow ${FRAME_DIRECTIVES}` +
  ' (and, if it lists trusted-types, pyfence and pyfence-worker).';

let trustedHtml: string | undefined;

export function createFrameElement(): HTMLIFrameElement {
  const element = document.createElement('iframe');
  element.style.display = 'none';
  // Not the element's name, by which a site that embeds the page could navigate it.
  const title = prefersRelay() ? '<title>Relay</title>' : '';
  const html = `<meta http-equiv="Content-Security-Policy" content="${POLICY}">${title}<script>${FRAME_SCRIPT}</script>`;
  try {
    trustedHtml ??= globalThis.trustedTypes?.createPolicy('pyfence', { createHTML: (text) => text }).createHTML(html);
    element.srcdoc = trustedHtml ?? html;
  } catch (cause) {
    throw new Error(`pyfence could not create its frame. ${CSP_ADVICE}`, { cause });
  }
  return element;
}

/**
 * A sandboxed frame whose script is blocked looks like one that is slow. This loads the same document where the page
 * can inspect it. It is sent no port, so it starts nothing.
 */
export async function isScriptBlocked(): Promise<boolean> {
  const probe = createFrameElement();
  await new Promise((resolve) => {
    probe.addEventListener('load', resolve);
    document.documentElement.append(probe);
  });
  // Null where the page is itself sandboxed, and cannot tell.
  const isBlocked = probe.contentDocument?.defaultView?.onmessage === null;
  probe.remove();
  return isBlocked;
}
