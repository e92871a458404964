// Checks imports. Guarded code never holds a module, only a read-only view that exposes another module only if it is
// granted.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

bool isModuleView(PyObject* object);

// The `__import__` that the code can call, if eval-call grants it.
Ref importByCall(PyObject* args, PyObject* keywords);

// The `__import__` in the code's builtins. It serves import statements, and C code such as strftime, which imports
// through the builtins of its Python caller.
Ref importByStatement(PyObject* args, PyObject* keywords);

}  // namespace pyfence::runtime
