// Joins the sandbox, which is independent of its host, to the browser's host.
import { loadGuard } from './guard.ts';
import { BrowserHost, type BrowserHostOptions } from './host/browser/browser-host.ts';
import { BROWSER_SNAPSHOT_CACHE } from './host/browser/snapshot-cache.ts';
import { Sandbox, SANDBOX_SETTINGS, type SandboxSettings } from './sandbox/sandbox.ts';
import { expectKnownOptions } from './support/validate.ts';

export interface SandboxOptions extends SandboxSettings, BrowserHostOptions {}

/** Resolves as soon as the guard can check code, while Python continues to load. With `setup`, once that has run. */
export async function createSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  expectKnownOptions(options, [...SANDBOX_SETTINGS, 'assetsUrl', 'onProgress'], 'createSandbox');
  if (typeof document === 'undefined') {
    throw new Error("createSandbox needs a web page; 'pyfence/guard' checks code anywhere");
  }
  const guard = await loadGuard({ assetsUrl: options.assetsUrl });
  const sandbox = new Sandbox(guard, new BrowserHost(options), options, BROWSER_SNAPSHOT_CACHE);
  try {
    if (options.setup !== undefined) await sandbox.ready();
    return sandbox;
  } catch (error) {
    sandbox.close();
    throw error;
  }
}
