// Converts objects that have no wire tag, such as a Decimal or a DataFrame, to values that have one.
#pragma once

#include <cstddef>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime::codec {

// Performs one conversion step, whose result may hold further objects to convert. Returns null if `object` has no plain
// form, if the conversion raises, or if the current session may not read it. Throws LimitError if it has more than
// `maxBytes` items.
Ref convertToPlain(PyObject* object, std::size_t maxBytes);

// Whether `object` is an Enum member, which can also be an instance of a type that has a tag.
bool isEnumMember(PyObject* object);

// False for pandas.NaT.
bool isDateTime(PyObject* object);

}  // namespace pyfence::runtime::codec
