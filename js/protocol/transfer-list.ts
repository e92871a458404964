// Part of the frame's script, and so of its hash: see js/frame/main.ts.
import type { RelayedMessage } from './frame-messages.ts';

/** Transferring a small body costs more than copying it. */
export const getTransferList = (message: RelayedMessage[1]): Transferable[] =>
  'body' in message && message.body.length > 10_000 ? [message.body.buffer] : [];
