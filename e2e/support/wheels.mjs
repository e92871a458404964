// Builds the packages that the tests load, in build/wheels.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  getCompilerEnvironment,
  getToolPath,
  installTools,
  root,
  runCommand,
  runIfChanged,
} from '../../scripts/support/toolchain.ts';
import { getCorpusPath } from './corpus.mjs';

const LIBRARY = 'long times_three(long n) { return 3 * n; } void* apply(void* (*f)(void*), void* x) { return f(x); }';
const EXTENSION = `#include <Python.h>
#include <malloc.h>
long times_three(long n);
static PyObject* triple(PyObject* self, PyObject* n) {
  // A function of the interpreter must have the same address in every module.
  if (PyBaseObject_Type.tp_getattro != PyObject_GenericGetAttr) Py_RETURN_NONE;
  return PyLong_FromLong(times_three(PyLong_AsLong(n)));
}
PyObject* apply(PyObject* (*f)(PyObject*), PyObject* x);
static PyObject* call_back(PyObject* self, PyObject* f) { return apply(PyObject_CallNoArgs, f); }
int try_new(size_t size, int is_array);
static void* (*volatile malloc_pointer)(size_t) = malloc;
static PyObject* allocate(PyObject* self, PyObject* args) {
  const char* allocator;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(args, "sn", &allocator, &size)) return NULL;
  void* volatile block = NULL;
  if (!strcmp(allocator, "malloc")) block = malloc(size);
  if (!strcmp(allocator, "malloc_pointer")) block = malloc_pointer(size);
  if (!strcmp(allocator, "calloc")) block = calloc(size / 8, 8);
  if (!strcmp(allocator, "realloc")) block = realloc(malloc_pointer(8), size);
  if (!strcmp(allocator, "aligned_alloc")) block = aligned_alloc(64, size);
  if (!strcmp(allocator, "memalign")) block = memalign(64, size);
  if (!strcmp(allocator, "posix_memalign")) posix_memalign((void**)&block, 64, size);
  if (!strncmp(allocator, "new", 3) && try_new(size, allocator[3] == '[')) return PyLong_FromSsize_t(size);
  if (!block) return PyErr_NoMemory();
  free(block);
  return PyLong_FromSsize_t(size);
}
static PyMethodDef methods[] = {
  {"triple", triple, METH_O}, {"call_back", call_back, METH_O}, {"allocate", allocate, METH_VARARGS}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_native", 0, 0, methods};
PyMODINIT_FUNC PyInit__native(void) { return PyModuleDef_Init(&module); }`;

const CPP_LIBRARY = `#include <new>
extern "C" int try_new(unsigned long size, int is_array) {
  try {
    if (is_array) operator delete[](operator new[](size));
    else operator delete(operator new(size));
    return 1;
  } catch (const std::bad_alloc&) {
    return 0;
  }
}`;

export function buildWheels() {
  const outputDirectory = join(root, 'build/wheels');
  const [counterPath, layerPath] = ['counter.c', 'layer.cpp'].map((name) => getCorpusPath(`extensions/${name}`));
  const link = (name, ...compilerArguments) => {
    const flags = ['-O1', '-fPIC', '-sSIDE_MODULE', `-I${root}/build/wasm/python`];
    runCommand(
      getToolPath('build', 'emcc'),
      [...flags, ...compilerArguments, '-o', join(outputDirectory, `${name}.so`)],
      getCompilerEnvironment(),
    );
  };
  const compile = (name, source, ...extraArguments) => {
    const path = join(outputDirectory, `${name}.c`);
    writeFileSync(path, source);
    link(name, path, ...extraArguments);
  };
  const corpusSources = [getCorpusPath('wheels.py'), counterPath, layerPath].map((path) => readFileSync(path, 'utf8'));
  runIfChanged(join(outputDirectory, 'stamp'), LIBRARY + EXTENSION + CPP_LIBRARY + corpusSources.join(), () => {
    installTools('science');
    mkdirSync(outputDirectory, { recursive: true });
    compile('libtriple', LIBRARY);
    writeFileSync(join(outputDirectory, 'try_new.cpp'), CPP_LIBRARY);
    compile(
      'native',
      EXTENSION,
      '-fwasm-exceptions',
      join(outputDirectory, 'try_new.cpp'),
      join(outputDirectory, 'libtriple.so'),
    );
    link('libcounter', counterPath, join(outputDirectory, 'libtriple.so'));
    for (const name of ['_base', '_derived', '_late']) {
      const flags = [`-DMODULE_NAME=${name}`, '-fwasm-exceptions', '-Wl,-rpath,$ORIGIN/../layered.libs'];
      link(name, layerPath, ...flags, join(outputDirectory, 'libcounter.so'));
    }
    runCommand(getToolPath('science', 'python'), [getCorpusPath('wheels.py'), outputDirectory]);
  });
  return outputDirectory;
}
