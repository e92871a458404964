// The worker's entry point. It waits for the frame's setup message, and sends the handshake.
import type { WorkerSetup } from '../protocol/frame-messages.ts';
import type { WorkerHandshake } from '../protocol/worker-messages.ts';
import type { Port } from './channel.ts';
import { describeFailure, startServer } from './server.ts';

// WebKit gives a worker with no origin a Cache API that outlasts it. A nested worker would have that again.
for (let scope: object | null = self; scope; scope = Reflect.getPrototypeOf(scope)) {
  for (const name of ['caches', 'Worker']) Reflect.deleteProperty(scope, name);
}

onmessage = ({ data: setup }: MessageEvent<WorkerSetup>) => {
  onmessage = null;
  const port = setup.port ?? (self as unknown as Port);
  const sendHandshake = (handshake: WorkerHandshake): void => port.postMessage(handshake);
  startServer(setup, port).then(
    () => sendHandshake({ type: 'ready' }),
    (error: unknown) => sendHandshake({ type: 'failed', message: describeFailure(error) }),
  );
};
