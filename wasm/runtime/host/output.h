// Writes the code's stdout, stderr and displays.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Patches print() so that the writes of one call are sent in one message.
void batchPrintOutput();

extern PyMethodDef kOutputMethods[];

}  // namespace pyfence::runtime
