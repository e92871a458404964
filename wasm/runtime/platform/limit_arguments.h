// Lets library functions accept a 64-bit `sys.maxsize` as an argument that means "no limit".
#pragma once

#include <cstdint>
#include <limits>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

inline constexpr long long kDesktopMaxSize = std::numeric_limits<std::int64_t>::max();

inline bool isLargeInteger(PyObject* object) {
  return PyLong_CheckExact(object) && !PyUnstable_Long_IsCompact(reinterpret_cast<PyLongObject*>(object));
}

void patchLimitArguments();

}  // namespace pyfence::runtime
