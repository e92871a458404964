#pragma once

#include <cstddef>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns repr(object), truncated with an ellipsis after `maxLength` characters. The cost for built-in containers is
// proportional to the output, regardless of their size, depth or sharing. An object whose repr fails is shown as `<type
// object>`.
Ref createBoundedRepr(PyObject* object, std::size_t maxLength);

}  // namespace pyfence::runtime
