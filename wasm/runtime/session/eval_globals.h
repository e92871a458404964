// The globals that guarded code passes to eval or exec. The code holds that dict, so its `__builtins__` must not be the
// session's own dict. It is a module, whose attributes the gates check, over builtins derived from the session's.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Prepares `globals` so that `code` can run in it under the current session, with the caller's `__builtins__` and
// `__name__`, until the end of the scope.
class EvalGlobalsScope {
 public:
  EvalGlobalsScope(PyObject* globals, PyObject* code);
  EvalGlobalsScope(const EvalGlobalsScope&) = delete;
  EvalGlobalsScope& operator=(const EvalGlobalsScope&) = delete;
  ~EvalGlobalsScope();

 private:
  PyObject* globals_;
  // The caller's `__builtins__`, if the destructor must restore it.
  Ref replacedBuiltins_;
};

// Returns the dict that `globals['__builtins__']` is or wraps, or null.
PyObject* findBuiltinsDict(PyObject* globals);

// Whether `name` is a `__name__` of the current session's code, and so the `__module__` of the classes that it defines.
bool isOwnModuleName(PyObject* name);

}  // namespace pyfence::runtime
