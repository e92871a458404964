// From package names to verified wheels. The page fetches them, as a worker has no network.
import { DEFAULT_PACKAGES_URL, LOCK_FILE_NAME, type LockFile, parseLockFile } from '../assets/packages/lock-file.ts';
import type { WheelFile } from '../assets/packages/package-entry.ts';
import { type PackageRequest, resolvePackages } from '../assets/packages/resolve.ts';
import type { Host } from '../host/host.ts';
import type { Wheel } from '../protocol/operations.ts';
import { resolveDirectoryUrl } from '../support/url.ts';

const LIBRARY_FILE_NAMES = ['stdlib-bytecode.bin', 'cjk-tables.bin'] as const;

export class PackageResolver {
  readonly #host: Host;
  readonly #packagesUrl: URL | undefined;
  readonly #installedPackages: readonly string[];
  readonly #downloads = new Map<string, Promise<ArrayBuffer>>();
  #lockFile: Promise<LockFile> | undefined;

  /** Without `packagesUrl`, uses the pinned lock file. `installedPackages` are those that every worker has. */
  constructor(host: Host, packagesUrl?: string | URL, installedPackages: readonly string[] = []) {
    this.#host = host;
    this.#packagesUrl = packagesUrl === undefined ? undefined : resolveDirectoryUrl(packagesUrl, host.baseUrl);
    this.#installedPackages = installedPackages;
  }

  /** Includes every dependency. Rejects with an error that names the package or the wheel. */
  async resolve({ packages = [], imports = [] }: Pick<PackageRequest, 'packages' | 'imports'>): Promise<Wheel[]> {
    if (packages.length + imports.length === 0) return [];
    const resolution = resolvePackages(
      { packages, imports, installedPackages: this.#installedPackages },
      {
        baseUrl: this.#host.baseUrl,
        loadLockFile: () => this.#loadLockFileOnce(),
        download: (file) => this.#downloadOnce(file),
      },
    );
    const resolvedPackages = await this.#loadLibraryWith(resolution, packages.length > 0);
    return resolvedPackages.map(({ file, content, lockEntry, isDirectDependency }) => ({
      name: file.name,
      url: file.url.href.replace(/#.*/, ''),
      content,
      installDirectory: lockEntry?.install_dir === 'dynlib' ? 'dynlib' : 'site',
      isDirectDependency,
    }));
  }

  /** A compiled library can import a module or use a codec where Python cannot wait for a download. */
  async #loadLibraryWith<T>(resolution: Promise<T[]>, hasWheels: boolean): Promise<T[]> {
    if (!hasWheels && (await resolution).length === 0) return [];
    const loads = LIBRARY_FILE_NAMES.map((name) => this.#host.loadDeferredFile(name));
    return (await Promise.all([resolution, ...loads]))[0];
  }

  #downloadOnce({ name, url, sha256 }: WheelFile): Promise<ArrayBuffer> {
    const key = `${url.href} ${sha256}`;
    const content = this.#downloads.get(key) ?? this.#host.download({ name, url, sha256 }, true);
    this.#downloads.set(key, content);
    content.catch(() => this.#downloads.delete(key));
    return content;
  }

  /** After a failure, the next call tries again. */
  #loadLockFileOnce(): Promise<LockFile> {
    return (this.#lockFile ??= this.#loadLockFile().catch((error: unknown) => {
      this.#lockFile = undefined;
      throw error;
    }));
  }

  async #loadLockFile(): Promise<LockFile> {
    const directoryUrl = this.#packagesUrl;
    if (!directoryUrl) return parseLockFile(await this.#host.loadPinnedLockFile(), new URL(DEFAULT_PACKAGES_URL));
    const file = { name: LOCK_FILE_NAME, url: new URL(LOCK_FILE_NAME, directoryUrl) };
    return parseLockFile(await this.#host.download(file, false), directoryUrl);
  }
}
