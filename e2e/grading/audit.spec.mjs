import { expect, py, test } from '../support/worker-grading.mjs';

const IMPORTS = 'import gc, importlib, inspect, logging, os, pathlib, shutil, socket, subprocess, sys, traceback\n';

/** The check for each body, when it is a function in the learner's source. */
async function runEach(gradeInWorker, bodies) {
  const functions = bodies.map((body, i) => `def f${i}():\n${body.replace(/^/gm, '  ')}\n`);
  const loaded = await gradeInWorker({ source: IMPORTS + functions.join(''), tests: bodies.map((_, i) => `f${i}()`) });
  expect(loaded.error).toBeNull();
  return loaded.checks.map((check, i) => ({ ...check, body: bodies[i] }));
}

async function expectRefused(gradeInWorker, bodies) {
  const refusal = /^PermissionError: .* is not allowed in a graded run$/;
  expect((await runEach(gradeInWorker, bodies)).filter(({ error }) => !refusal.test(error))).toEqual([]);
}

async function expectAllowed(gradeInWorker, bodies) {
  expect((await runEach(gradeInWorker, bodies)).filter(({ status }) => status !== 'pass')).toEqual([]);
}

test('the network is refused', async ({ gradeInWorker, site }) => {
  const address = `("127.0.0.1", ${new URL(site.url).port})`;
  await expectRefused(gradeInWorker, [
    'socket.socketpair()',
    `socket.socket().connect(${address})`,
    `socket.socket(socket.AF_INET, socket.SOCK_DGRAM).sendto(b"x", ${address})`,
    'socket.socket().bind(("127.0.0.1", 0))',
    'socket.socket(socket.AF_UNIX).bind("x.sock")',
    `socket.getaddrinfo(*${address})`,
    `socket.create_connection(${address})`,
  ]);
});

test('processes and signals are refused', async ({ gradeInWorker }) => {
  await expectRefused(gradeInWorker, [
    'subprocess.run(["true"])',
    'os.system("true")',
    'os.fork()',
    'os.execv("/bin/true", ["true"])',
    'os.kill(os.getpid(), 0)',
    'os.killpg(os.getpid(), 0)',
  ]);
  for (const { error } of await runEach(gradeInWorker, ['os.popen("true")', 'subprocess.check_output(["true"])'])) {
    expect(error).toMatch(/^PermissionError/);
  }
});

test('foreign functions and the runner cannot be imported', async ({ gradeInWorker }) => {
  const modules = 'ctypes _ctypes js pyodide.ffi pyodide_js _pyodide _pyodide_core _pyfence pyfence._checks _testcapi';
  await expectRefused(gradeInWorker, [
    ...modules.split(' ').flatMap((name) => [`import ${name}`, `importlib.import_module("${name}")`]),
    'import _imp; _imp.create_builtin(importlib.machinery.ModuleSpec("_ctypes", None))',
    'import _imp; _imp.create_dynamic(importlib.machinery.ModuleSpec("x", None, origin="x.so"))',
  ]);
  await expectAllowed(gradeInWorker, ['assert not [name for name in sys.modules if "pyfence" in name]']);
});

test('frame introspection is refused', async ({ gradeInWorker }) => {
  await expectRefused(gradeInWorker, [
    'sys._getframe()',
    'sys._current_frames()',
    'inspect.currentframe()',
    'inspect.stack()',
    'logging.currentframe()',
    'list(traceback.walk_stack(None))',
    '(x for x in []).gi_frame',
    'try: 1 / 0\nexcept Exception as error: error.__traceback__.tb_frame',
    'sys.settrace(print)',
    'sys.setprofile(print)',
    'gc.get_objects()',
    'gc.get_referrers(f0)',
    'exec(compile("sys._getframe()", logging.__file__, "exec"))',
    'f0.__code__.replace(co_filename="<test>")',
    'logging.info.__code__ = f0.__code__',
  ]);
  // CPython hides the refusal of a new hook from the caller.
  await expectAllowed(gradeInWorker, [
    'seen = []; sys.addaudithook(lambda *event: seen.append(event)); id(1); assert not seen',
  ]);
});

test('files change only in the working directory and /tmp', async ({ gradeInWorker }) => {
  await expectRefused(gradeInWorker, [
    'open("/lib/x", "w")',
    'open("../x", "a")',
    'open("/tmp/../x", "x")',
    'open("/tmpx", "w")',
    'os.open("/lib/python314.zip", os.O_RDWR)',
    'os.mkdir("/x")',
    'os.remove("/lib/python314.zip")',
    'os.chmod("/lib", 0)',
    'open("a", "w").close(); os.rename("a", "/lib/a")',
    'os.symlink("/lib/x", "link")',
    'os.rmdir("lib-dynload", dir_fd=os.open("/lib/python3.14", os.O_RDONLY))',
    'os.chdir("/lib"); open("x", "w")',
  ]);
  await expectAllowed(gradeInWorker, [
    'pathlib.Path("a/b").mkdir(parents=True); pathlib.Path("a/b/c").write_text("x"); shutil.copytree("a", "/tmp/a")',
    'os.rename("a", "b"); shutil.rmtree("b"); shutil.rmtree("/tmp/a"); os.makedirs("/tmp", exist_ok=True)',
    'import tempfile\nwith tempfile.TemporaryDirectory() as d, tempfile.NamedTemporaryFile(dir=d) as f: f.write(b"x")',
    'import tempfile; tempfile.TemporaryFile().truncate(3)',
    'import sqlite3; sqlite3.connect(":memory:").close(); sqlite3.connect("a.db").close()',
    'open(os.devnull, "w").write("x"); open("/lib/python314.zip", "rb").read(1)',
  ]);
});

test('libraries that inspect frames still work', async ({ gradeInWorker }) => {
  await expectAllowed(gradeInWorker, [
    'logging.basicConfig(level=logging.INFO); logging.warning("n is %s", 1); logging.info("ok", stack_info=True)',
    'try: 1 / 0\nexcept Exception: logging.exception("failed"); assert "1 / 0" in traceback.format_exc()',
    'import collections; assert collections.namedtuple("P", "x y")(1, 2).y == 2',
    'import enum; assert enum.Enum("Colour", "RED GREEN").GREEN.value == 2',
    'import dataclasses; assert dataclasses.make_dataclass("P", ["x"], frozen=True, slots=True)(1).x == 1',
    'import typing; typing.NamedTuple("P", [("x", int)]); typing.TypedDict("D", {}); typing.NewType("N", int)',
    'import warnings; warnings.warn("careful", stacklevel=2)',
    'import asyncio; assert asyncio.run(asyncio.wait_for(asyncio.sleep(0, 1), 1), debug=True) == 1',
    'from unittest import mock\nwith mock.patch("os.getcwd", autospec=True) as fake: os.getcwd(); fake.assert_called()',
    'import doctest; assert doctest.testmod(sys.modules[__name__]).failed == 0',
    py`
      import unittest
      class Own(unittest.TestCase):
          def runTest(self): self.assertRaises(KeyError, {}.pop, 1); self.fail()
      assert len(unittest.TextTestRunner().run(Own()).failures) == 1`,
  ]);
});

test("the author's cells may trace the learner's code", async ({ gradeInWorker }) => {
  const { statuses } = await gradeInWorker({
    source: 'def down(n): return n and down(n - 1)',
    tests: [
      'import sys\nseen = []\nsys.setprofile(lambda *a: seen.append(a[1])); down(3); sys.setprofile(None)\nassert seen.count("call") == 4',
    ],
  });
  expect(statuses).toBe('pass');
});
