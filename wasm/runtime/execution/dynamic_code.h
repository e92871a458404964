// The guest's eval, exec and compile, if eval-call grants them. The source is guarded by the same session and budget.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

Ref callEval(PyObject* args, PyObject* keywords);
Ref callExec(PyObject* args, PyObject* keywords);
Ref callCompile(PyObject* args, PyObject* keywords);

}  // namespace pyfence::runtime
