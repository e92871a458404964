// Exceptions as the data of js/protocol/errors.ts.
#pragma once

#include <string_view>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns a dict of the fields that every error has. `filename` is that of the guest's source.
Ref createErrorData(std::string_view code, PyObject* error, PyObject* message, PyObject* filename);

// Runs the exception's own `__str__`, so call it under a budget.
Ref describeException(PyObject* error, PyObject* filename);

// Describes a SyntaxError that prevented the source from running.
Ref describeSyntaxError(PyObject* error, PyObject* filename);

// Returns the innermost line of `filename` in the traceback of `error`, or None. It runs no guest code.
Ref findErrorLine(PyObject* error, PyObject* filename);

}  // namespace pyfence::runtime
