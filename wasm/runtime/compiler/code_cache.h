// Caches compiled code, because callers often run one source with different values. Only untainted code is cached, as
// it holds no state of the session that compiled it.
#pragma once

#include "runtime/compiler/source.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// As compileGuarded, for the first source of a new session.
Ref compileCached(const Source& source);

}  // namespace pyfence::runtime
