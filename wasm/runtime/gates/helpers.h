// The helpers that rewritten code calls. guard/rewrite.h shows how each is used.
#pragma once

#include "guard/rewrite.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns the constant that replaces the placeholder of `helper`. It is True for Tick and Enter, which become
// intrinsics.
Ref createHelperObject(guard::Helper helper, std::string_view attributeName);

}  // namespace pyfence::runtime
