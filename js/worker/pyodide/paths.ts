// The directories of a worker's file system.

export const HOME_DIRECTORY = '/home/pyodide';
export const STDLIB_PATH = '/lib/python314.zip';
/** wasm/runtime/python/_pyfence_bytecode.py reads it. */
export const BYTECODE_PATH = '/lib/python3.14/stdlib-bytecode.bin';
export const SITE_PACKAGES_DIRECTORY = '/lib/python3.14/site-packages';
export const MODULE_DIRECTORIES = [SITE_PACKAGES_DIRECTORY, '/lib/python3.14/lib-dynload', '/usr/lib'];

/** Guarded code that may write files must not be able to add a module, which would run unguarded. */
export const READ_ONLY_PATHS = [
  '/',
  '/usr',
  '/lib',
  '/lib/python3.14',
  STDLIB_PATH,
  BYTECODE_PATH,
  ...MODULE_DIRECTORIES,
];
