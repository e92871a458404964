// Encodes Python values in the format of tags.h.
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime::codec {

// How to encode an object with no plain form, or a key that would equal another key in JavaScript.
enum class OpaquePolicy : std::uint8_t { Describe, RaiseTypeError };

// Encodes an instance of a subclass as its built-in base, and other objects through convertToPlain.
std::string encode(PyObject* value, std::size_t maxBytes = std::numeric_limits<std::size_t>::max(),
                   OpaquePolicy opaquePolicy = OpaquePolicy::Describe);

}  // namespace pyfence::runtime::codec
