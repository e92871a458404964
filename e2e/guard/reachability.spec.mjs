// Under presets.python, the system, frames, the guard's helpers and unguarded evaluation are unreachable.
import { readFileSync } from 'node:fs';
import { getCorpusPath } from '../support/corpus.mjs';
import { expect, py, test } from '../support/fixtures.mjs';
import { createProfileRunner, expectResults, presets } from '../support/run-cases.mjs';

const listGrantedNames = (key) =>
  [...presets.python.matchAll(new RegExp(`^${key}=(.*)`, 'gm'))].flatMap(([, names]) => names.split(', '));

test('a traversal of everything that the preset reaches finds nothing forbidden', async ({ app }) => {
  const [modules, builtins] = [listGrantedNames('eval-import'), listGrantedNames('eval-call')];
  const source = py`
    import ${modules.join(', ')}
    async def live():
        return asyncio.get_running_loop(), asyncio.current_task(), asyncio.Queue(), asyncio.get_running_loop().call_later(9, print)
    def generator(): yield
    @dataclasses.dataclass
    class Own:
        x: int = 0
    try: [].nope
    except AttributeError as caught: error = caught
    logging.basicConfig()
    samples = [*asyncio.run(live()), generator(), generator, Own(), dataclasses.fields(Own), error, re.match('', ''), open('f', 'w'),
               logging.getLogger('a'), logging.makeLogRecord({}), functools.cache(len), functools.singledispatch(len), super(Own, Own()),
               typing.List['int'], typing.TypeVar('T'), enum.Enum('E', 'a'), contextlib.contextmanager(generator)(), t'{1}', tool]
    roots = {${[...modules, ...builtins, 'samples'].map((name) => `'${name}': ${name}`).join(', ')}}
    walk(roots, lambda value, name: getattr(value, name), lambda value: dir(value), magic)`;
  const { value, text } = await app.evaluate(
    async ([setup, source, magic]) => {
      const sandbox = await getSandbox({ policy: pyfence.presets.python, setup });
      return sandbox.run(source, { objects: ['walk'], names: { magic }, functions: { tool() {} }, timeoutMs: 100_000 });
    },
    [
      readFileSync(getCorpusPath('reachable.py'), 'utf8'),
      source,
      [...listGrantedNames('eval-magic'), '__dict__', '__self__', '__globals__'],
    ],
  );
  const [visitedCount, violations] = value ?? [];
  expect(violations, text).toEqual([]);
  expect(visitedCount).toBeGreaterThan(5000);
});

const { run, expectCases } = createProfileRunner({
  python: presets.python,
  wider: `${presets.python}eval-attribute=path\neval-call=compile`,
});
const expectRefusals = (sources, profile = 'python') =>
  expectCases(
    profile,
    sources.map((source) => [source, { status: 'refused', stdout: '' }]),
  );

test(
  'modules expose only their allowlisted members',
  expectRefusals([
    ...['modules', 'path', 'meta_path', 'settrace', 'monitoring'].map((name) => `import sys\nsys.${name}`),
    'from sys import modules',
    'import logging\nlogging.currentframe',
    'import asyncio\nasyncio.capture_call_graph',
    'import asyncio\nasyncio.create_subprocess_shell',
    'import enum\nenum.global_enum',
    'import io\nio.FileIO',
    'import copy\ncopy.dispatch_table',
    'import typing\ntyping.evaluate_forward_ref',
    'import collections.abc\ncollections.abc.framelocalsproxy',
  ]),
);

test('a rule that names a member grants it', async ({ app }) => {
  expect(await run(app, 'wider', 'import sys\nlen(sys.path) > 0')).toMatchObject({ value: true });
});

const EXECUTABLE_ANNOTATION = '"print(1) or int"';
test(
  'no library function evaluates text',
  expectRefusals([
    `import typing\ndef f(a: ${EXECUTABLE_ANNOTATION}): pass\ntyping.get_type_hints(f)`,
    `import typing\nclass A:\n a: ${EXECUTABLE_ANNOTATION}\ntyping.get_type_hints(A)`,
    `import typing\ntyping.ForwardRef(${EXECUTABLE_ANNOTATION}).evaluate()`,
    `import typing\nclass A(typing.TypedDict):\n a: ${EXECUTABLE_ANNOTATION}\ntyping.get_type_hints(A)`,
    `import typing\nclass A(typing.NamedTuple):\n a: ${EXECUTABLE_ANNOTATION}\ntyping.get_type_hints(A)`,
    `import dataclasses\nclass Name(str):\n def isidentifier(self): return True\ndataclasses.dataclass(type('A', (), {'__annotations__': {Name('a=print(1)'): int}}))`,
    'list(map(eval, ["().__class__.__base__"]))',
    'import heapq\nheapq.nsmallest(2, ["print(1)", "2", "3"], key=eval)',
  ]),
);

test('library functions that generate code from names refuse any other text', async ({ app }) => {
  const sources = [
    'import collections\ncollections.namedtuple("A", ["a=print(1)"])',
    'import typing\ntyping.NamedTuple("A", [("a=print(1)", int)])',
    'import dataclasses\ndataclasses.make_dataclass("A", ["a=print(1)"])',
    `import functools\nclass A:\n @functools.singledispatchmethod\n def f(self, a): pass\n @f.register\n def g(self, a: ${EXECUTABLE_ANNOTATION}): pass`,
  ];
  await expectResults(
    (source) => run(app, 'python', source),
    sources.map((source) => [source, { status: 'error', stdout: '' }]),
  );
});

test(
  'no library looks up a name for the code that the code could not',
  expectRefusals([
    'import contextlib\nclass R(contextlib.redirect_stdout):\n _stream = "modules"\nwith R(1): pass',
    'import copy\nclass A:\n def __reduce_ex__(self, p): return (lambda: print), (), (None, {"__self__": 1})\ncopy.copy(A())',
    'import copy, json\nclass A:\n def __reduce_ex__(self, p): return (lambda: json.JSONEncoder), (), (None, {"encode": 1})\ncopy.copy(A())',
    'import copy\nclass A:\n __module__ = "m"\n def __reduce_ex__(self, p): return (lambda: copy.copy), (), {"x": 1}\ncopy.copy(A())',
    'import asyncio\nasync def f(): return asyncio.current_task().get_stack()\nasyncio.run(f())',
    'class A: pass\nobject.__getattribute__(print, "__self__")',
    'class A: pass\nprint.__getattribute__("__self__")',
    'import json\nclass A: pass\ntype.__setattr__(json.JSONEncoder, "encode", 1)',
    'import json\ndef f(): pass\njson.dumps.x = 1',
    'def f(): pass\nf.__defaults__ = ()',
  ]),
);

test(
  'even with compile granted, code objects cannot be forged',
  expectRefusals(
    ['compile("1", "f", "eval").replace(co_names=())', 'type(lambda: 0)(compile("1", "f", "eval"), {})'],
    'wider',
  ),
);
