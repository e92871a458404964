// The dependency order that `npm run lint` enforces.

export interface LayerRules {
  /**
   * For each directory, its children from the lowest layer to the highest. A child is a subdirectory, a file's name
   * without its extension, or `*` for all files not named. It may depend only on earlier children, so the children of
   * a nested array cannot depend on each other.
   */
  order: Record<string, (string | string[])[]>;
}

export const LAYER_RULES: LayerRules = {
  order: {
    js: [
      'support',
      ['protocol', 'assets'],
      ['frame', 'worker', 'guard', 'host'],
      ['pool', 'cli', 'codemirror'],
      'sandbox',
      'create-sandbox',
      'index',
      'elements',
      'element',
    ],
    'wasm/runtime/python/pyfence': [
      ['_checks', '_guard'],
      ['__init__', 'check', '_protocol'],
      '_platform',
      '_execution',
      '_grading',
      '_operations',
      '_callbacks',
      '_boot',
    ],
    'wasm/runtime/python/pyfence/_grading': [['__init__', 'submission'], ['asserts', 'testfile'], 'operations'],
    'js/protocol': ['codec', '*'],
    'js/worker': ['pyodide', 'image', '*'],
    'js/host': ['host', 'browser'],
    'js/sandbox': ['tools', '*', 'run', ['map', 'kernel', 'grading'], 'sandbox'],
    wasm: ['support', 'syntax', 'policy', 'guard', 'exercise', ['bindings', 'runtime']],
    'wasm/runtime': [
      ['cpython', 'python'],
      'bytecode',
      'limits',
      'session',
      'state',
      ['gates', 'platform'],
      ['codec', 'compiler'],
      ['host', 'execution'],
      ['operations', 'grading'],
      'module',
      'lifecycle',
      'exports',
    ],
  },
};
