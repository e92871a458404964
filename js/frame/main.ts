// Runs in the sandboxed frame: starts and terminates workers.
// Sites allow this script by its hash, so its minified text must not change. It treats the messages between the page and
// a worker as opaque: send a new setting or file to the worker in one of those.
import type {
  AssetMessage,
  MessageFromFrame,
  MessageToFrame,
  RelayedMessage,
  WorkerSetup,
} from '../protocol/frame-messages.ts';
import { getTransferList } from '../protocol/transfer-list.ts';
import { receiveAssets } from './assets.ts';

// A frame that has a title relays its workers' messages, and its parent is then only an inbox; see js/host/browser/relay.ts.
const pageWindow = document.title ? parent.parent : parent;
const workers = new Map<number, Worker>();

function relayFromWorker(worker: Worker, id: number): void {
  worker.onmessage = worker.onmessageerror = ({ data }: MessageEvent<RelayedMessage[1]>) => {
    try {
      parent.postMessage([id, data] satisfies RelayedMessage, '*', getTransferList(data));
    } catch {
      // The page terminates a worker that sends a malformed message.
      parent.postMessage([id, {}], '*');
    }
  };
}

function relayToWorkers({ source, data }: MessageEvent<RelayedMessage | AssetMessage>): void {
  if (source === pageWindow && Array.isArray(data))
    workers.get(data[0])?.postMessage(data[1], getTransferList(data[1]));
}

async function servePage(page: MessagePort): Promise<void> {
  const sendToPage = (message: MessageFromFrame): void => page.postMessage(message);
  sendToPage({ type: 'alive' });
  const urlPolicy = globalThis.trustedTypes?.createPolicy('pyfence-worker', { createScriptURL: (url) => url });
  const { script, parts } = await receiveAssets(pageWindow, (key) => sendToPage({ type: 'damaged', key }));

  page.onmessage = ({ data }: MessageEvent<MessageToFrame>) => {
    const { id } = data;
    if (data.type === 'terminate') {
      workers.get(id)?.terminate();
      workers.delete(id);
      return;
    }
    // A worker can revoke the URL it was started from, so no two share one.
    const url = URL.createObjectURL(script);
    const worker = new Worker(urlPolicy?.createScriptURL(url) ?? url);
    URL.revokeObjectURL(url);
    workers.set(id, worker);
    const reportFailure = (message = ''): void => sendToPage({ type: 'worker-failed', id, message });
    worker.addEventListener('error', (event) => reportFailure(event.message), { once: true });
    const { port, maxMemoryBytes } = data;
    if (!port) relayFromWorker(worker, id);
    // The first worker starts while they compile.
    parts.then(
      (compiled) => worker.postMessage({ ...compiled, port, maxMemoryBytes } satisfies WorkerSetup, port ? [port] : []),
      (error: unknown) => reportFailure(String(error)),
    );
  };
  sendToPage({ type: 'ready' });
}

onmessage = ({ source, ports: [page] }) => {
  if (source !== pageWindow || !page) return;
  onmessage = relayToWorkers;
  servePage(page).catch((error: unknown) =>
    page.postMessage({ type: 'failed', message: String(error) } satisfies MessageFromFrame),
  );
};
