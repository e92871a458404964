// Loads a file, in a browser or in Node.
import { downloadFile, type RemoteFile, verifyContent, rethrowWithHostingAdvice } from './download.ts';
import { createLoadError } from '../support/errors.ts';

async function readFromDisk(file: RemoteFile): Promise<ArrayBuffer> {
  try {
    // Not an import, which every bundler would try to resolve.
    const { buffer } = new Uint8Array(await process.getBuiltinModule('node:fs/promises').readFile(file.url));
    return await verifyContent(file, buffer);
  } catch (cause) {
    throw createLoadError(file, cause);
  }
}

/** Returns the verified content. Node reads a `file:` URL from the disk. */
export function loadFile(file: RemoteFile): Promise<ArrayBuffer> {
  const isLocalFile = file.url.protocol === 'file:' && typeof process === 'object';
  return isLocalFile ? readFromDisk(file) : downloadFile(file);
}

/** For one of the package's own assets. */
export const loadAsset = (file: RemoteFile): Promise<ArrayBuffer> => loadFile(file).catch(rethrowWithHostingAdvice);
