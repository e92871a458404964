#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns a gate that takes `(subject, class)` and implements MATCH_CLASS with each attribute read checked. `case C(x)`
// reads the names that `C.__match_args__` holds at run time.
Ref createClassMatcher(int positionalCount, PyObject* keywordNames);

}  // namespace pyfence::runtime
