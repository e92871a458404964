// The functions of `_pyfence` that pyfence/_guard uses to patch the standard library.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

extern PyMethodDef kStdlibPatchMethods[];

}  // namespace pyfence::runtime
