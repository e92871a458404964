// The faster channel to a worker in Firefox. Firefox routes a port's messages through its main process, but keeps the
// frame in the page's process, so a message is faster if the frame relays it. In Chromium the port is faster. The frame
// posts to a blank window between itself and the page, where no other script listens.
import type { RelayedMessage } from '../../protocol/frame-messages.ts';
import { getTransferList } from '../../protocol/transfer-list.ts';

/** A page that is itself sandboxed has no access to the blank window. */
export const prefersRelay = (): boolean => navigator.userAgent.includes('Firefox') && origin !== 'null';

/** Returns the element of the blank window, to attach in place of `frame`. It attaches `frame` when it loads. */
export function createRelayElement(
  frame: HTMLIFrameElement,
  onMessage: (...message: RelayedMessage) => void,
): HTMLIFrameElement {
  const inbox = document.createElement('iframe');
  inbox.style.display = 'none';
  const attachFrame = (): void => {
    inbox.contentWindow?.addEventListener('message', ({ source, data }: MessageEvent<RelayedMessage>) => {
      // The clone has this window's classes, not the inbox's.
      if (source === frame.contentWindow) onMessage(...structuredClone(data, { transfer: getTransferList(data[1]) }));
    });
    inbox.contentDocument?.body.append(frame);
  };
  inbox.addEventListener('load', attachFrame, { once: true });
  return inbox;
}
