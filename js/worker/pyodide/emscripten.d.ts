// The parts of Pyodide's Emscripten module that the worker uses. Pyodide publishes no types for them.
declare module 'pyodide/pyodide.asm.mjs' {
  /** Where a copy of a file's present contents is kept. Exactly one is set. */
  export interface FileStorage {
    /** In the files that every worker starts with. */
    initialIndex?: number;
    snapshotOffset?: number;
    /** In a checkpoint. */
    recordKey?: number;
  }

  export interface FileNode {
    name: string;
    parent: FileNode;
    mode: number;
    mtime: number;
    ctime: number;
    rdev: number;
    /** A symbolic link's target. */
    link?: string;
    /** Added by js/worker/image/file-manifest.ts. */
    storage?: FileStorage;
    /** A directory's entries, or a file's bytes. */
    contents?: Record<string, FileNode> | Uint8Array;
    usedBytes?: number;
    /** The next node in the same bucket of `nameTable`. */
    name_next?: FileNode | null;
  }

  export type Transfer = (
    stream: FileStream,
    heap: Int8Array,
    offset: number,
    length: number,
    position: number,
  ) => number;

  export interface FileStream {
    node: FileNode;
    fd: number | null;
    shared: { flags: number; position: number };
    /** The names of a directory that is being read. */
    getdents?: string[] | null;
  }

  export interface FileSystem {
    root: FileNode;
    ignorePermissions: boolean;
    streams: (FileStream | null)[];
    nameTable: (FileNode | null | undefined)[];
    currentPath: string;
    getStreamChecked: (descriptor: number) => FileStream;
    ErrnoError: new (errno: number) => Error;
    isDir(mode: number): boolean;
    isFile(mode: number): boolean;
    destroyNode(node: FileNode): void;
    getDevice(device: number): { stream_ops: { read: Transfer } };
    lookupPath: (path: string, options?: object) => { node: FileNode };
    symlink: (target: string, path: string) => FileNode;
    makedev(major: number, minor: number): number;
    registerDevice(device: number, operations: { read?: Transfer; write?: Transfer }): void;
    mkdev(path: string, device: number): void;
    mkdirTree(path: string): void;
    chdir(path: string): void;
    chmod(path: string, mode: number): void;
    open(file: string | FileNode, flags: string | number): FileStream;
    close(stream: FileStream): void;
    unlink(path: string): void;
    rmdir(path: string): void;
    writeFile(path: string, content: Uint8Array, options?: { canOwn: boolean }): void;
  }

  export interface MemoryFileSystem {
    createNode: (parent: FileNode | null, name: string, mode: number, device: number) => FileNode;
    resizeFileStorage: (node: FileNode, size: number) => void;
    stream_ops: { write: Transfer };
    ops_table: {
      file: { stream: { read: Transfer; write: Transfer; mmap: (stream: FileStream, ...rest: number[]) => unknown } };
    };
  }

  export interface EmscriptenModule {
    FS: FileSystem;
    MEMFS: MemoryFileSystem;
    ENV: Record<string, string>;
    HEAPU8: Uint8Array;
    wasmTable: WebAssembly.Table;
    loadWebAssemblyModule(module: WebAssembly.Module, flags: object, name: string): unknown;
    /** Added by scripts/build/trim-glue.mjs. */
    linkEverySymbol(): void;
    /** How many calls on the stack have passed through JavaScript. The stubs of that script count too. */
    jsFrames: number;
    _emscripten_stack_get_base(): number;
    _emscripten_stack_get_end(): number;
    _sbrk(increment: number): number;
  }

  export default function createModule(settings: object): Promise<EmscriptenModule>;
}
