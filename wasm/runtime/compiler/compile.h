// The compile pipeline of guarded code, under the current session.
#pragma once

#include "runtime/compiler/source.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Checks, rewrites, compiles and links `source`, and returns its code object.
Ref compileGuarded(const Source& source);

}  // namespace pyfence::runtime
