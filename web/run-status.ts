// Progress and result formatting shared by the pages that run code.
import type { RunError, RunResult } from '../js/index.ts';
import { getElement, type Tone } from './dom.ts';

/** An `onProgress` callback. */
export function showProgress({ loaded, total }: { loaded: number; total: number }): void {
  Object.assign(getElement('loading', HTMLProgressElement), { value: loaded / total, hidden: loaded >= total });
}

export const getTone = ({ status }: RunResult): Tone =>
  status === 'ok' ? 'good' : status === 'interrupted' ? 'warn' : 'bad';

export const formatError = ({ type, message, traceback, violations }: RunError): string =>
  violations ? message : traceback || `${type}: ${message}`;
