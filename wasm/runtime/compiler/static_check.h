// Runs the guard's static check under the current session.
#pragma once

#include "runtime/compiler/source.h"

namespace pyfence::runtime {

// Returns the syntax tree. Raises SyntaxError, or an exception with the report of the violations.
syntax::Node& checkSource(const Source& source, syntax::Arena& arena);

}  // namespace pyfence::runtime
