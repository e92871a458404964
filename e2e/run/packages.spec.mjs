// Packages from a lock file and from the host application's wheels, served on loopback.
import { expect, mapValues } from '../support/fixtures.mjs';
import { test } from '../support/package-fixtures.mjs';

test('sympy loads from a real wheel and factors a polynomial, guarded', async ({ withPackages }) => {
  const { value, fetchedNames } = await withPackages(async (openSandbox) => {
    const progress = new Map();
    const onProgress = ({ name, loaded, total }) => progress.set(name.split('-')[0], loaded === total);
    const kernel = await (await openSandbox('eval-import=sympy', { onProgress })).kernel({ packages: ['SymPy'] });
    const factored = await kernel.run('import sympy\nx = sympy.Symbol("x")\nsympy.factor(x**3 - 1)');
    const text = await kernel.run('sympy.sympify("__import__(\'os\').getcwd()")');
    return {
      repr: factored.repr ?? factored.text,
      display: factored.displays[0],
      sympifyStatus: text.status,
      isDownloadComplete: Object.fromEntries(progress),
    };
  });
  expect(value).toMatchObject({
    repr: '(x - 1)*(x**2 + x + 1)',
    display: { 'text/latex': expect.stringContaining('x^{2}') },
    sympifyStatus: 'refused',
    isDownloadComplete: { sympy: true, mpmath: true },
  });
  expect(fetchedNames).toEqual(['mpmath', 'pyodide-lock.json', 'sympy']);
});

test('a compiled extension and its shared library load in runs, map and grading', async ({ withPackages }) => {
  const { value, fetchedNames } = await withPackages(async (openSandbox) => {
    const [packages, source] = [['fast_math'], 'from fast_math import triple\n'];
    const sandbox = await openSandbox('eval-import=fast_math');
    const tests = [1, 2].map((n) => ({ stdin: `${n}`, stdout: `${n * 3}` }));
    return {
      run: (await sandbox.run(`${source}triple(2)`, { packages })).text,
      runWithoutPackages: (await sandbox.run(source)).error.type,
      map: (await sandbox.map(`${source}triple(n)`, [{ n: 1 }, { n: 5 }], { packages })).map(({ value }) => value),
      assertGrade: (await sandbox.grade({ fname: 'triple', source, tests: ['assert triple(3) == 9'], packages }))
        .passed,
      ioGrade: (await sandbox.grade({ kind: 'io', source: `${source}print(triple(int(input())))`, tests, packages }))
        .passed,
      setup: (await (await openSandbox(null, { packages, setup: source })).run('triple(4)', { objects: ['triple'] }))
        .text,
    };
  });
  expect(value).toEqual({
    run: '6',
    runWithoutPackages: 'ModuleNotFoundError',
    map: [3, 15],
    assertGrade: true,
    ioGrade: true,
    setup: '12',
  });
  expect(fetchedNames.filter((name) => name !== 'pyodide-lock.json')).toEqual(['fast_math', 'libtriple']);
});

test("'auto' loads what a cell imports, as far as the policy allows", async ({ withPackages }) => {
  const { value, fetchedNames } = await withPackages(async (openSandbox) => {
    const kernel = await (await openSandbox('eval-import=tiny, nowhere')).kernel({ packages: 'auto' });
    const sources = {
      stdlib: 'import math\nx = 1',
      denied: 'import sympy',
      unknown: 'import nowhere',
      granted: 'import tiny\nx, open("/lib/python3.14/site-packages/tiny/data.txt").read()',
      write: 'open("/lib/python3.14/site-packages/tiny/injected.py", "w")',
    };
    return mapValues(sources, (source) => kernel.run(source).then(({ repr, error }) => repr ?? error.type));
  });
  expect(value).toEqual({
    stdlib: 'None',
    denied: 'EvalSyntaxRejected',
    unknown: 'ModuleNotFoundError',
    granted: "(1, 'data')",
    write: 'PermissionError',
  });
  expect(fetchedNames).toEqual(['pyodide-lock.json', 'tiny']);
});

test('wheels load by URL or by name, and the error names one that is missing or corrupt', async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox, url) => {
    const sandbox = await openSandbox(null);
    const tiny = `${url}/tiny-1.0-py3-none-any.whl`;
    const entries = {
      url: tiny,
      wrongHash: `${tiny}#sha256=${'0'.repeat(64)}`,
      missing: 'missing',
      corruptByName: 'corrupt',
      corruptByUrl: `${url}/corrupt-1.0-py3-none-any.whl`,
      unknownName: 'nowhere',
      wrongPlatform: `${url}/a-1-cp314-cp314-linux_x86_64.whl`,
      name: 'tiny',
    };
    return mapValues(entries, (entry) =>
      sandbox.run('import tiny\n"loaded"', { packages: [entry] }).then(({ value }) => value, String),
    );
  });
  expect(value).toEqual({
    url: 'loaded',
    wrongHash: expect.stringMatching(/tiny-1.0.*SHA-256/),
    missing: expect.stringMatching(/missing-1.0.*404/),
    corruptByName: expect.stringMatching(/corrupt-1.0.*SHA-256/),
    corruptByUrl: expect.stringMatching(/corrupt-1.0.*BadZipFile/),
    unknownName: expect.stringMatching(/no package 'nowhere'/),
    wrongPlatform: expect.stringMatching(/linux_x86_64.whl is neither/),
    name: 'loaded',
  });
});

test('a restart interrupts a cell that is loading its packages', async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox) => {
    let restarted;
    const onProgress = ({ name }) => name.startsWith('mpmath') && (restarted ??= kernel.restart());
    const kernel = await (await openSandbox('eval-import=mpmath', { onProgress })).kernel();
    const cell = await kernel.run('import mpmath', { packages: ['mpmath'] });
    await restarted;
    return { status: cell.status, nextValue: (await kernel.run('1')).value };
  });
  expect(value).toEqual({ status: 'interrupted', nextValue: 1 });
});

test('a package finds its data, and in a grade may import ctypes and probe for Pyodide', async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox) => {
    const tests = [
      'import sys; assert "single" in sys.modules and open("/share/probing.txt").read() == "shared"',
      'import probing.late; assert probing.late.ok',
      'import ctypes; ctypes.CDLL(None)',
      'import pyodide_js',
    ];
    const { checks } = await (await openSandbox()).grade({ kind: 'cell', source: '', tests, packages: ['probing'] });
    return checks.map(({ status, error }) => error.split(':')[0] || status);
  });
  expect(value).toEqual(['pass', 'pass', 'PermissionError', 'PermissionError']);
});

test("a cell that can be stopped survives a sleep in a shared library's callback", async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox) => {
    const kernel = await (await openSandbox(null)).kernel({ packages: ['fast_math'] });
    const source = 'import fast_math, time\nfast_math.call_back(lambda: time.sleep(0.05) or 7)';
    return (await kernel.run(source, { signal: new AbortController().signal })).text;
  });
  expect(value).toBe('7');
});

test('a module that a package holds or aliases is checked under its own name', async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox) => {
    const sandbox = await openSandbox('eval-import=aliasing, aliasing.*', { packages: ['aliasing'] });
    const sources = [
      "import aliasing\naliasing.inner.os.listdir('/')",
      'from aliasing.inner import os',
      'import aliasing.system as system',
      'from aliasing.system import listdir',
      'import aliasing\ntry: import aliasing.system.absent\nexcept ImportError: aliasing.system.listdir',
      "import aliasing\naliasing.inner.value, aliasing.math.__name__, 'os' in dir(aliasing)",
    ];
    const results = await Promise.all(sources.map((source) => sandbox.run(source)));
    return results.map(({ value, error }) => error?.message ?? value);
  });
  expect(value).toEqual([...Array(5).fill(expect.stringContaining('add: eval-import=os')), [1, 'math', false]]);
});

test("eval-max-alloc bounds a compiled extension's own allocations", async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox) => {
    const kernel = await (await openSandbox('eval-import=fast_math')).kernel({ packages: ['fast_math'] });
    const allocators = 'malloc malloc_pointer calloc realloc aligned_alloc memalign posix_memalign new new[]';
    const rows = [];
    for (const allocator of allocators.split(' ')) {
      const source = `import fast_math\ntry: fast_math.allocate('${allocator}', size)\nexcept MemoryError: size = 0\nsize`;
      const allocate = (size) => kernel.run(source, { names: { size }, limits: { maxAlloc: '1MB' } });
      rows.push([allocator, (await allocate(640_000)).value, (await allocate(6_400_000)).error?.rule]);
    }
    return rows;
  });
  expect(value).toHaveLength(9);
  expect(value).toEqual(value.map(([allocator]) => [allocator, 640_000, 'eval-max-alloc']));
});

test('without open, a package reads its own data files and no other file', async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox) => {
    const sandbox = await openSandbox('eval-import=reading\neval-call=DENY:open', { packages: ['reading'] });
    const paths = ['data.txt', '../reading/data.txt', 'absent.txt', '/home/pyodide/a', '../../../../home/pyodide/a'];
    const read = (path) => sandbox.run('import reading\nreading.read(path)', { names: { path }, files: { a: 'a' } });
    return (await Promise.all(paths.map(read))).map(({ value, error }) => error?.rule ?? error?.type ?? value);
  });
  expect(value).toEqual(['data', 'data', 'FileNotFoundError', 'eval-call', 'eval-call']);
});

test('two wheels of one file name from different URLs both install', async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox, url) => {
    const packages = ['first', 'second'].map((directory) => `${url}/${directory}/same-1.0-py3-none-any.whl`);
    const sandbox = await openSandbox('eval-import=first, second');
    const source = 'import first, second\nfirst.name, second.name';
    const kernel = await sandbox.kernel({ packages: [packages[0]] });
    await kernel.run('import first');
    return [(await sandbox.run(source, { packages })).text, (await kernel.run(source, { packages })).text];
  });
  expect(value).toEqual(Array(2).fill("('first', 'second')"));
});

test('two wheels that share a file both install, and the file stays read-only', async ({ withPackages }) => {
  const { value } = await withPackages(async (openSandbox) => {
    const sandbox = await openSandbox('eval-import=ns.*');
    const source = 'from ns import first, second\nfirst.name, second.name';
    const kernel = await sandbox.kernel({ packages: ['ns-first'] });
    await kernel.run('from ns import first');
    return {
      run: (await sandbox.run(source, { packages: ['ns-first', 'ns-second'] })).text,
      kernel: (await kernel.run(source, { packages: ['ns-second'] })).text,
      write: (await kernel.run("open('/lib/python3.14/site-packages/ns/__init__.py', 'a')")).error?.type,
    };
  });
  expect(value).toEqual({ run: "('first', 'second')", kernel: "('first', 'second')", write: 'PermissionError' });
});
