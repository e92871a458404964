// Implements guarded_eval, and guards the host application's own calls of eval, exec and compile.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

extern PyMethodDef kGuardedEvalMethods[];

}  // namespace pyfence::runtime
