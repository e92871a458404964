// The functions of `_pyfence` that the graders use to load a submission as a module.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

extern PyMethodDef kSubmissionMethods[];

}  // namespace pyfence::runtime
