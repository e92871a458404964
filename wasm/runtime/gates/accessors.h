// A class that overrides attribute access calls `object.__setattr__(self, name, value)` or
// `super().__getattribute__(name)`. The real methods reach any attribute of any object, so guarded code gets gated
// versions.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns a proxy whose attribute `name` is the gated version of that method of `object`. Returns null unless `name` is
// one of the accessor methods.
Ref createAccessorProxy(PyObject* object, PyObject* name);

}  // namespace pyfence::runtime
