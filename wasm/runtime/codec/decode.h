// Decodes Python values from the format of tags.h.
#pragma once

#include <functional>
#include <string_view>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime::codec {

// Safe on any bytes: malformed ones raise ValueError.
Ref decode(std::string_view data);

// Decodes a list whose items share no container, one item at a time, until `visit` returns false. For an item that
// Python cannot build, such as a set with an unhashable member, `visit` gets null with the exception set, and must
// clear it.
void decodeEach(std::string_view data, const std::function<bool(PyObject*)>& visit);

}  // namespace pyfence::runtime::codec
