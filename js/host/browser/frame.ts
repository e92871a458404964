// The outer security boundary: a frame with no origin and no network, in which every worker is started.
import type { AssetMessage, MessageFromFrame, MessageToFrame, RelayedMessage } from '../../protocol/frame-messages.ts';
import { getTransferList } from '../../protocol/transfer-list.ts';
import type { WorkerHandle } from '../host.ts';
import { createFrameElement, CSP_ADVICE, isScriptBlocked } from './frame-document.ts';
import { createRelayElement, prefersRelay } from './relay.ts';
import type { RuntimeAssets } from './runtime-assets.ts';

// Counted from the end of the download.
const HANDSHAKE_TIMEOUT_MS = 10_000;
const CSP_PROBE_DELAY_MS = 250;

type FrameWorker = Omit<WorkerHandle, 'loadDeferredFile'>;

export class Frame {
  /** Called if other code removes the frame from the document or moves it, which ends its workers. */
  onLost: (() => void) | undefined;
  readonly #element = createFrameElement();
  readonly #usesRelay = prefersRelay();
  readonly #container = document.createElement('pyfence-frame');
  readonly #channel = new MessageChannel();
  readonly #workers = new Map<number, FrameWorker>();
  readonly #removalObserver = new MutationObserver((records) => {
    const removedNodes = records.flatMap((record) => [...record.removedNodes]);
    if (removedNodes.some((node) => node.contains(this.#container))) this.#handleLoss();
  });
  #nextWorkerId = 0;

  private constructor() {}

  /** The frame is removed when `signal` aborts. */
  static async open(assets: RuntimeAssets, signal: AbortSignal): Promise<Frame> {
    const frame = new Frame();
    signal.addEventListener('abort', () => frame.#remove());
    try {
      await frame.#load(assets, signal);
    } catch (error) {
      frame.#remove();
      throw error;
    }
    return frame;
  }

  startWorker(maxMemoryBytes: number): FrameWorker {
    const id = this.#nextWorkerId++;
    const { port1: pagePort, port2: port } = this.#usesRelay ? {} : new MessageChannel();
    this.#sendCommand({ type: 'start', id, port, maxMemoryBytes }, port && [port]);
    if (pagePort) pagePort.onmessage = pagePort.onmessageerror = ({ data }) => handle.onMessage?.(data);
    const handle: FrameWorker = {
      send: (message) => {
        if (pagePort) pagePort.postMessage(message, getTransferList(message));
        else this.#postToWindow([id, message] satisfies RelayedMessage, getTransferList(message));
      },
      terminate: () => {
        pagePort?.close();
        this.#workers.delete(id);
        this.#sendCommand({ type: 'terminate', id });
      },
    };
    this.#workers.set(id, handle);
    return handle;
  }

  #sendCommand(message: MessageToFrame, transferList: Transferable[] = []): void {
    this.#channel.port1.postMessage(message, transferList);
  }

  #postToWindow(message: unknown, transferList: Transferable[]): void {
    this.#element.contentWindow?.postMessage(message, '*', transferList);
  }

  /** Resolves when the frame's document has loaded. */
  #attach(): Promise<unknown> {
    const element = this.#element;
    element.setAttribute('sandbox', 'allow-scripts');
    const receive = (id: number, data: unknown): void => this.#workers.get(id)?.onMessage?.(data);
    // In a shadow tree it is not among `window.frames`, where a site that embeds the page could navigate it and be
    // sent the port.
    this.#container
      .attachShadow({ mode: 'open' })
      .append(this.#usesRelay ? createRelayElement(element, receive) : element);
    // Not in the body, which frameworks replace.
    document.documentElement.append(this.#container);
    for (const parent of [document, document.documentElement])
      this.#removalObserver.observe(parent, { childList: true });
    return new Promise((resolve) => element.addEventListener('load', resolve));
  }

  /** Resolves when the frame has verified every asset. */
  #load(assets: RuntimeAssets, signal: AbortSignal): Promise<void> {
    const { port1, port2 } = this.#channel;
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const fail = (reason: string): void => reject(new Error(`pyfence could not start its frame: ${reason}`));
    signal.addEventListener('abort', () => reject(signal.reason));
    this.onLost = () => fail('it was removed from the page');
    let probeTimeout: ReturnType<typeof setTimeout> | undefined;
    let handshakeTimeout: ReturnType<typeof setTimeout> | undefined;
    let pendingAssetCount = 0;
    let isSettled = false;
    const connection = this.#attach().then(() => {
      this.#postToWindow(null, [port2]);
      probeTimeout = setTimeout(() => {
        void isScriptBlocked().then((isBlocked) => isBlocked && fail(`its script is blocked. ${CSP_ADVICE}`));
      }, CSP_PROBE_DELAY_MS);
    });
    const sendAsset = async (pendingMessage: Promise<AssetMessage>): Promise<void> => {
      pendingAssetCount++;
      clearTimeout(handshakeTimeout);
      const message = await pendingMessage;
      if (isSettled) return;
      if (--pendingAssetCount === 0) {
        handshakeTimeout = setTimeout(fail, HANDSHAKE_TIMEOUT_MS, `it did not answer. ${CSP_ADVICE}`);
      }
      await connection;
      // Not through the port, which is slower for large buffers in Firefox.
      this.#postToWindow(message, message.content instanceof Blob ? [] : [message.content]);
    };
    for (const asset of Object.values(assets)) sendAsset(asset.load()).catch(reject);

    port1.onmessage = ({ data }: MessageEvent<MessageFromFrame>) => {
      clearTimeout(probeTimeout);
      if (data.type === 'ready') resolve();
      else if (data.type === 'damaged') sendAsset(assets[data.key].download()).catch(reject);
      else if (data.type === 'failed') fail(`${data.message}. ${CSP_ADVICE}`);
      else if (data.type === 'worker-failed') {
        this.#workers.get(data.id)?.onFailure?.(data.message || `the browser refused its script. ${CSP_ADVICE}`);
      }
    };
    return promise.finally(() => {
      isSettled = true;
      clearTimeout(probeTimeout);
      clearTimeout(handshakeTimeout);
    });
  }

  #handleLoss(): void {
    this.#remove();
    this.onLost?.();
    for (const worker of this.#workers.values()) worker.onFailure?.('its frame was removed from the page');
  }

  #remove(): void {
    this.#removalObserver.disconnect();
    this.#channel.port1.close();
    this.#container.remove();
  }
}
