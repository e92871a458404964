#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Exposes wasm/exercise to pyfence.check.
extern PyMethodDef kExerciseMethods[];

}  // namespace pyfence::runtime
