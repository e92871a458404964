// A native Python with the runtime booted in it, for sanitizers and for packages that have no wasm wheel. The script in
// argv[1] has `request(operation, fields)` and `reassemble(code)` in its globals.
#include <unistd.h>

#include "runtime/bytecode/assembler.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/module.h"
#include "runtime/operations/dispatch.h"

namespace pyfence::runtime {
namespace {

Ref sendRequest(Args args) {
  expectArguments(args, 2, 2, "request");
  return dispatchRequest(getUtf8(args[0]), args[1]);
}

Ref reassemble(Args args) {
  auto* code = reinterpret_cast<PyCodeObject*>(args[0]);
  const AssembledCode parts = assemble(disassemble(code), code->co_firstlineno);
  return createList({createBytes(parts.code), createBytes(parts.exceptionTable), createBytes(parts.lineTable)});
}

Ref runScript(const char* path) {
  boot(BootMode::Worker);
  const Ref names = stealOrThrow(PyDict_New());
  setItem(names, "request", getFunctionObject<sendRequest>("request"));
  setItem(names, "reassemble", getFunctionObject<reassemble>("reassemble"));
  return callFunction(importAttribute("runpy", "run_path"), createString(path), names);
}

}  // namespace
}  // namespace pyfence::runtime

int main(int count, char** arguments) {
  if (count != 2) return 2;
  Py_Initialize();
  if (pyfence::runtime::translateExceptions([&] { return pyfence::runtime::runScript(arguments[1]); })) _exit(0);
  PyErr_Print();
  _exit(1);
}
