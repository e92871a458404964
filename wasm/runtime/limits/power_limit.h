// Applies eval-max-alloc to integer powers, which compute for a long time before they allocate a large block.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Raises a stop if `base ** exponent` would exceed the allocation limit.
void checkPower(PyObject* base, PyObject* exponent);

}  // namespace pyfence::runtime
