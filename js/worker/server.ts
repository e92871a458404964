// Starts an interpreter from the build's image, then handles the page's requests one at a time.
import { DEFERRED_FILE_NAMES, type DeferredFileSizes } from '../protocol/deferred-files.ts';
import type { WorkerSetup } from '../protocol/frame-messages.ts';
import type { MessageToWorker, RequestEvent, RequestMessage } from '../protocol/worker-messages.ts';
import { PageChannel, type Port } from './channel.ts';
import { StateManager } from './image/state-manager.ts';
import { DeferredFiles } from './pyodide/deferred-files.ts';
import { QuotaFileSystem } from './pyodide/file-system.ts';
import { Suspending } from './pyodide/host-imports.ts';
import { PyodideInstance } from './pyodide/instance.ts';

export function describeFailure(error: unknown): string {
  // Emscripten's ExitStatus and ErrnoError are not Errors.
  const { name, message } = Object(error) as Partial<Error>;
  return `${name ?? 'Error'}: ${message ?? JSON.stringify(error)}`;
}

/** Resolves when the worker can take a request. */
export async function startServer(setup: WorkerSetup, port: Port): Promise<void> {
  const channel = new PageChannel(port);
  const fileSizes = JSON.parse(new TextDecoder().decode(setup.stdlib)) as DeferredFileSizes;
  const deferredFiles = new DeferredFiles(fileSizes, channel.sendFileRequest);
  const instance = await PyodideInstance.start(
    { ...setup, deferredFiles },
    { ...channel, resetFiles: () => state.files.restoreFiles(), hasOpenFiles: () => state.files.hasOpenFiles },
  );
  const fileSystem = new QuotaFileSystem(instance.module, {
    read: channel.readStdin,
    write(descriptor, bytes) {
      channel.write(descriptor, bytes);
      channel.flushOutputIfDue();
    },
  });
  const state: StateManager = new StateManager(instance, fileSystem, setup.snapshot);
  const { restorePoint } = state;

  async function executeRequest(request: RequestMessage): Promise<RequestEvent> {
    if (request.command) {
      const result = await state.execute(request.command, request.body, channel.sendPartialReply);
      const { body = new Uint8Array(), snapshot } = result;
      return { type: 'reply', body, snapshot, isRestorable: restorePoint.isRestorable };
    }
    state.files.reopenStandardStreams();
    fileSystem.maxFileBytes = request.maxFileBytes ?? fileSystem.maxFileBytes;
    const message = request.files && fileSystem.writeFiles(request.files);
    if (message) return { type: 'unwritable', message };
    // Without JSPI, Python could not wait for a file when it needs one.
    if (!Suspending && !deferredFiles.isComplete) await deferredFiles.waitForFiles(DEFERRED_FILE_NAMES, false);
    const callRuntime = (): Promise<Uint8Array> => instance.request(request.body, request.isSuspendable === true);
    const body = await (request.installsPackages ? fileSystem.runInstaller(callRuntime) : callRuntime());
    return { type: 'reply', body, isRestorable: restorePoint.isRestorable };
  }

  port.onmessage = async ({ data: message }: MessageEvent<MessageToWorker>) => {
    switch (message.type) {
      case 'track-changes':
        return state.checkpointer.trackChanges();
      case 'restore':
        return restorePoint.restore();
      case 'file':
        return deferredFiles.receive(message);
      case 'host-message':
        return channel.receiveHostMessage(message.nonce, message.body);
      case 'request':
        channel.beginRequest(message);
        deferredFiles.beginRequest(message.nonce);
        return channel.endRequest(
          await executeRequest(message).catch(
            (error: unknown) => ({ type: 'crashed', message: describeFailure(error) }) as const,
          ),
        );
    }
  };
}
