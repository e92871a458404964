// Applies eval-max-alloc to sizes beyond wasm32's address space, for which CPython raises its own error without calling
// the allocator. The same errors have other causes, such as the index in `[1].pop(10**20)`, so the failed instruction
// is inspected.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

extern PyMethodDef kSizeErrorMethods[];

}  // namespace pyfence::runtime
