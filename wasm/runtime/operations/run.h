// The operation `run`: for `sandbox.run`, a kernel's cell, `runSubmission` and an `io` test.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Both return the reply, or None while the run has yielded to the host: at a top-level await, without JSPI.
Ref startRun(PyObject* request);
Ref resumeRun();

}  // namespace pyfence::runtime
