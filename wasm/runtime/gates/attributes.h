// Checks every attribute write, and every read that the static check could not decide. Each `name` must be an exact
// str.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// `object` is null if it is unknown, as in a format template. Then only the profile's rules apply.
bool mayRead(PyObject* object, PyObject* name);
void checkRead(PyObject* object, PyObject* name);
void checkWrite(PyObject* object, PyObject* name);

// Whether the current session defined `type` and has eval-objects=own.
bool isOwnClass(PyTypeObject* type);

// Returns a copy of `mapping`, the attributes of `object`, with only the names that the code may read.
Ref copyReadableEntries(PyObject* object, PyObject* mapping);

// Copies `name` to an exact str. A subclass could compare as one name in the check and as another in the lookup.
Ref toExactName(PyObject* name);

// Call it at the end of a session.
void clearAccessCache();

// Whether an earlier check allowed `name` on every instance of the current version of the object's class.
bool isAccessCached(PyObject* object, PyObject* name);

}  // namespace pyfence::runtime
