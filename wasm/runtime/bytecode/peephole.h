// Optimizations that offset the cost of the guard's instructions. None changes the behavior of the code.
#pragma once

#include "runtime/bytecode/assembler.h"

namespace pyfence::runtime {

// `code[index]` loads True for the intrinsic that follows it. Removes that load and the instructions that discard the
// True, if another value can be on top of the stack for the intrinsic.
void shortenProbe(Instructions& code, std::size_t index);

// For top-level code whose locals are its globals. The interpreter has an inline cache for LOAD_GLOBAL, but not for
// LOAD_NAME.
void loadNamesAsGlobals(Instructions& code);

// Creates STORE_FAST_LOAD_FAST across lines. CPython's compiler does so only within one line, to support debuggers.
void joinStoresWithLoads(Instructions& code);

}  // namespace pyfence::runtime
