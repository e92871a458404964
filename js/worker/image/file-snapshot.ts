// Captures and restores Emscripten's in-memory file system: nodes, open descriptors and the working directory.
import type { EmscriptenModule, FileNode, FileStream, FileSystem } from 'pyodide/pyodide.asm.mjs';

const STANDARD_STREAM_COUNT = 3;

// A directory's entries have no prototype, so that `__proto__` is an ordinary file name.
const copyEntries = (entries: object): Record<string, FileNode> =>
  Object.assign(Object.create(null) as Record<string, FileNode>, entries);

export class FileSnapshot {
  /** How many system calls have used a path or a descriptor. */
  accessCount = 0;
  readonly #fs: FileSystem;
  #nodes = new Map<FileNode, FileNode>();
  #nameTable: FileSystem['nameTable'] = [];
  #streams: ({ stream: FileStream; shared: FileStream['shared'] } | null)[] = [];
  #workingDirectory = '';
  #isAccessed = false;

  /** `onAccess` is called by each system call on a path or a descriptor. */
  constructor({ FS: fs, MEMFS: memfs }: EmscriptenModule, onAccess: () => void) {
    this.#fs = fs;
    const { lookupPath, getStreamChecked } = fs;
    const { write } = memfs.stream_ops;
    const recordAccess = (): void => {
      this.markAccessed();
      onAccess();
    };
    fs.lookupPath = (path, options) => (recordAccess(), lookupPath(path, options));
    fs.getStreamChecked = (descriptor) => (recordAccess(), getStreamChecked(descriptor));
    // Copy on write. Truncation needs no hook, as it always allocates a new array.
    memfs.stream_ops.write = memfs.ops_table.file.stream.write = (stream, ...rest) => {
      const { node } = stream;
      if (node.contents === this.#nodes.get(node)?.contents) node.contents = (node.contents as Uint8Array).slice();
      return write(stream, ...rest);
    };
    this.capture();
  }

  /** Whether the code has opened a descriptor and left it open. */
  get hasOpenFiles(): boolean {
    return this.#fs.streams.some((stream, descriptor) => stream && stream !== this.#streams[descriptor]?.stream);
  }

  markAccessed(): void {
    this.#isAccessed = true;
    this.accessCount++;
  }

  capture(): void {
    const fs = this.#fs;
    this.#nameTable = fs.nameTable.slice();
    this.#nodes = new Map();
    for (const bucket of fs.nameTable) {
      for (let node = bucket; node; node = node.name_next) this.#nodes.set(node, this.#copyNode(node));
    }
    this.#streams = fs.streams.map((stream) => stream && { stream, shared: { ...stream.shared } });
    this.#workingDirectory = fs.currentPath;
    this.#isAccessed = false;
  }

  /** For when the interpreter's memory is restored too, so that nothing holds a newer descriptor. */
  restore(): void {
    if (!this.#isAccessed) return;
    this.restoreFiles();
    this.#fs.streams.length = 0;
    this.#restoreStreams(this.#streams.length);
    this.#isAccessed = false;
  }

  /** Leaves newer descriptors open, on unlinked files: a module may still hold one, and its number must not be reused. */
  restoreFiles(): void {
    for (const [node, saved] of this.#nodes) Object.assign(node, this.#copyNode(saved));
    this.#fs.nameTable = this.#nameTable.slice();
    this.#fs.currentPath = this.#workingDirectory;
    this.#restoreStreams(STANDARD_STREAM_COUNT);
  }

  /** Reopens each standard stream that the code closed, as `open(0).read()` does. */
  reopenStandardStreams(): void {
    if (this.#isAccessed) this.#restoreStreams(STANDARD_STREAM_COUNT, (descriptor) => !this.#fs.streams[descriptor]);
  }

  #restoreStreams(count: number, includes: (descriptor: number) => boolean = () => true): void {
    for (const [descriptor, saved] of this.#streams.slice(0, count).entries()) {
      if (!saved || !includes(descriptor)) continue;
      this.#fs.streams[descriptor] = Object.assign(saved.stream, { fd: descriptor, shared: { ...saved.shared } });
    }
  }

  #copyNode(node: FileNode): FileNode {
    const { contents } = node;
    return { ...node, contents: contents && this.#fs.isDir(node.mode) ? copyEntries(contents) : contents };
  }
}
