// Verifies and compiles the page's files, once for all workers.
// Part of the frame's script, and so of its hash: see js/frame/main.ts.
import { computeSha256 } from '../assets/digest.ts';
import type { AssetKey, AssetMessage, RuntimeModules } from '../protocol/frame-messages.ts';

function receiveAsset(key: AssetKey, page: Window): Promise<AssetMessage> {
  return new Promise((resolve) => {
    addEventListener('message', function handleMessage({ source, data }: MessageEvent<AssetMessage>) {
      if (source !== page || data.key !== key) return;
      removeEventListener('message', handleMessage);
      resolve(data);
    });
  });
}

/** Settles once every file is verified, while they still compile. `onDamaged` requests one again. */
export async function receiveAssets(
  page: Window,
  onDamaged: (key: AssetKey) => void,
): Promise<{ script: Blob; parts: Promise<RuntimeModules> }> {
  async function receiveVerifiedAsset(key: AssetKey): Promise<ArrayBuffer> {
    const { content, sha256 } = await receiveAsset(key, page);
    try {
      const bytes = content instanceof Blob ? await content.arrayBuffer() : content;
      if (!sha256 || (await computeSha256(bytes)) === sha256) return bytes;
    } catch {
      // A Blob cannot be read once its file is gone from the disk.
    }
    onDamaged(key);
    return receiveVerifiedAsset(key);
  }
  const files = [
    receiveVerifiedAsset('pyodide'),
    receiveVerifiedAsset('runtime'),
    receiveVerifiedAsset('snapshot'),
    receiveVerifiedAsset('stdlib'),
  ] as const;
  const parts = Promise.all([
    files[0].then(WebAssembly.compile),
    files[1].then(WebAssembly.compile),
    files[2].then(WebAssembly.compile),
    files[3],
  ]).then(([pyodide, runtime, snapshot, stdlib]) => ({ pyodide, runtime, snapshot, stdlib }));
  const [script] = await Promise.all([receiveVerifiedAsset('workerScript'), ...files]);
  return { script: new Blob([script], { type: 'text/javascript' }), parts };
}
