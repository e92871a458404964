// The operation `map`: one source over a batch of items, each with budgets of its own.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

Ref runMap(PyObject* request);

}  // namespace pyfence::runtime
