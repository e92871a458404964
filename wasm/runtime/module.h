#pragma once

#include "runtime/cpython/callbacks.h"

namespace pyfence::runtime {

// Creates the module `_pyfence`, installs the guard and imports the Python that `mode` needs. Call it once.
void boot(BootMode mode);

}  // namespace pyfence::runtime
