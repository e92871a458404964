// The worker's in-memory files. They are outside the limited wasm memory, so they have quotas of their own.
import type { EmscriptenModule, FileNode, FileSystem, Transfer } from 'pyodide/pyodide.asm.mjs';
import { MAX_FILE_COUNT, MAX_TOTAL_FILE_BYTES } from '../../protocol/limits.ts';
import type { FileEntry } from '../../protocol/worker-messages.ts';
import { HOME_DIRECTORY } from './paths.ts';

const EFBIG = 22;
const ENAMETOOLONG = 37;
const ENOSPC = 51;
const MAX_PATH_LENGTH = 4096;
const GUEST_QUOTA = { bytes: MAX_TOTAL_FILE_BYTES, entryCount: MAX_FILE_COUNT };
const INSTALLER_QUOTA = { bytes: 1_000_000_000, entryCount: 100_000 };
const PACKAGE_PATH = /^\/(usr\/)?(lib|share|etc)\//;
const STANDARD_STREAMS = [
  ['/dev/stdin', 'r'],
  ['/dev/stdout', 'w'],
  ['/dev/stderr', 'w'],
] as const;

export interface Terminal {
  read(length: number): Uint8Array;
  write(descriptor: number, bytes: Uint8Array): void;
}

export class QuotaFileSystem {
  /** Applies only to what guest code writes. */
  maxFileBytes = Infinity;
  readonly #fs: FileSystem;
  /** The nodes of a new worker and its packages, which count against no quota. */
  readonly #baseNodes: Set<FileNode>;
  // Upper bounds: deleting lowers neither until one exceeds its quota and everything is counted again.
  #usedBytes = 0;
  #entryCount = 0;
  #writer: 'guest' | 'page' | 'installer' = 'guest';

  constructor(module: EmscriptenModule, terminal: Terminal) {
    this.#fs = module.FS;
    this.#connectTerminal(terminal);
    this.#baseNodes = new Set([...this.#walkTree()].map(([, node]) => node));
    this.#enforceQuotas(module);
  }

  /** Returns an error message if one cannot be written. */
  writeFiles(files: FileEntry[]): string | undefined {
    this.#writer = 'page';
    let errorMessage: string | undefined;
    for (const [name, content] of files) errorMessage ??= this.#writeFile(name, content);
    this.#writer = 'guest';
    return errorMessage;
  }

  /** Lets `install` write packages, which are then exempt from the quotas, and read-only. */
  async runInstaller<T>(install: () => Promise<T>): Promise<T> {
    this.#writer = 'installer';
    this.#fs.ignorePermissions = true;
    const result = await install();
    for (const [path, node] of this.#walkTree()) {
      if (!PACKAGE_PATH.test(path)) continue;
      node.mode &= ~0o222;
      this.#baseNodes.add(node);
    }
    this.#fs.ignorePermissions = false;
    this.#writer = 'guest';
    return result;
  }

  isExempt(node: FileNode): boolean {
    return this.#baseNodes.has(node);
  }

  /** Lets `rebuildTree` change any file. It returns the nodes that are exempt from the quotas. */
  rebuild(rebuildTree: () => FileNode[]): void {
    this.#writer = 'installer';
    this.#fs.ignorePermissions = true;
    for (const node of rebuildTree()) this.#baseNodes.add(node);
    this.#fs.ignorePermissions = false;
    this.#writer = 'guest';
    // The next write counts everything again.
    this.#usedBytes = Infinity;
  }

  #writeFile(name: string, content: Uint8Array): string | undefined {
    const path = `${HOME_DIRECTORY}/${name}`;
    try {
      this.#fs.mkdirTree(path.slice(0, path.lastIndexOf('/')));
      this.#fs.writeFile(path, content);
      return undefined;
    } catch (error) {
      const { errno } = error as { errno?: number };
      const reason =
        errno === ENOSPC
          ? 'the disk is full'
          : `the path conflicts with an existing file or directory (errno ${errno})`;
      return `cannot write '${name}': ${reason}`;
    }
  }

  /** Children come before their directory. */
  *#walkTree(path = '', directory = this.#fs.root): Generator<[string, FileNode]> {
    for (const [name, node] of Object.entries(directory.contents as Record<string, FileNode>)) {
      if (this.#fs.isDir(node.mode)) yield* this.#walkTree(`${path}/${name}`, node);
      yield [`${path}/${name}`, node];
    }
  }

  #connectTerminal(terminal: Terminal): void {
    const fs = this.#fs;
    STANDARD_STREAMS.forEach(([path], descriptor) => {
      const device = fs.makedev(64, descriptor);
      fs.registerDevice(device, {
        read(_stream, heap, offset, length) {
          const bytes = terminal.read(length);
          heap.set(bytes, offset);
          return bytes.length;
        },
        write(_stream, heap, offset, length) {
          terminal.write(descriptor, new Uint8Array(heap.buffer, offset, length));
          return length;
        },
      });
      fs.unlink(path);
      fs.mkdev(path, device);
    });
    // Emscripten's own terminals buffer what is written to them without a limit.
    for (const path of ['/dev/tty', '/dev/tty1']) fs.unlink(path);
    for (const stream of fs.streams) if (stream) fs.close(stream);
    for (const [path, flags] of STANDARD_STREAMS) fs.open(path, flags);
  }

  #reserveSpace(bytes: number, entryCount: number): void {
    const quota = this.#writer === 'installer' ? INSTALLER_QUOTA : GUEST_QUOTA;
    const isWithinQuota = (): boolean =>
      this.#usedBytes + bytes <= quota.bytes && this.#entryCount + entryCount <= quota.entryCount;
    if (!isWithinQuota()) {
      // A deleted file keeps its bytes while it is open.
      const openNodes = this.#fs.streams.flatMap((stream) => (stream ? [stream.node] : []));
      const nodes = new Set([...[...this.#walkTree()].map(([, node]) => node), ...openNodes]);
      const addedNodes = [...nodes].filter((node) => !this.#baseNodes.has(node));
      this.#entryCount = addedNodes.length;
      this.#usedBytes = addedNodes.reduce((sum, node) => sum + (node.usedBytes ?? 0), 0);
      if (!isWithinQuota()) throw new this.#fs.ErrnoError(ENOSPC);
    }
    this.#usedBytes += bytes;
    this.#entryCount += entryCount;
  }

  #enforceQuotas({ FS: fs, MEMFS: memfs }: EmscriptenModule): void {
    const reserveGrowth = (node: FileNode, size: number): void => {
      const growth = size - (node.usedBytes ?? 0);
      if (growth <= 0) return;
      const isTooLarge = this.#writer === 'guest' && size > this.maxFileBytes;
      // Wheels of one namespace package can each contain its `__init__.py`.
      const isReadOnly = this.#writer !== 'installer' && this.#baseNodes.has(node);
      if (isTooLarge || isReadOnly) throw new fs.ErrnoError(EFBIG);
      this.#reserveSpace(growth, 0);
    };
    const checkPathLength = (path: string): string => {
      if (path.length > MAX_PATH_LENGTH) throw new fs.ErrnoError(ENAMETOOLONG);
      return path;
    };
    // MEMFS lists a directory in a plain object, where an entry named `__proto__` would be neither counted nor cleared.
    const allowAnyName = (node: FileNode): FileNode => {
      if (fs.isDir(node.mode)) Object.setPrototypeOf(node.contents, null);
      return node;
    };
    const { createNode, resizeFileStorage, stream_ops: streams } = memfs;
    const { write } = streams;
    const { lookupPath, symlink } = fs;

    streams.write = memfs.ops_table.file.stream.write = ((stream, heap, offset, length, position) => {
      reserveGrowth(stream.node, position + length);
      return write(stream, heap, offset, length, position);
    }) satisfies Transfer;
    memfs.resizeFileStorage = (node, size) => {
      reserveGrowth(node, size);
      resizeFileStorage(node, size);
    };
    memfs.createNode = (...args) => {
      this.#reserveSpace(0, 1);
      return allowAnyName(createNode(...args));
    };
    for (const node of [fs.root, ...this.#baseNodes]) allowAnyName(node);
    fs.lookupPath = (path, options) => lookupPath(checkPathLength(path), options);
    fs.symlink = (target, path) => symlink(checkPathLength(target), path);
  }
}
