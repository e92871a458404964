#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns every builtin that a profile can grant. Those that reach attributes, namespaces or code through a string are
// replaced by gated versions.
Ref createAvailableBuiltins();

// Returns a copy of the dict `original` in which each builtin that could bypass the guard is replaced by its gated
// version.
Ref createGatedBuiltins(PyObject* original);

}  // namespace pyfence::runtime
