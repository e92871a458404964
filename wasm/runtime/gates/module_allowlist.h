// The reviewed members of the standard modules that presets.python grants.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// For a module with an allowlist, `public` and patterns grant only the listed members. A rule that names `name` grants
// it too.
bool isMemberAllowed(PyObject* module, PyObject* name);

// Raises RuleEvalPermissionError unless isMemberAllowed.
void checkMember(PyObject* module, PyObject* name);

}  // namespace pyfence::runtime
