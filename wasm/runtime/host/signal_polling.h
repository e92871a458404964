// Answers CPython's polls for signals. Only the wasm build has it.
#pragma once

namespace pyfence::runtime {

void enableSignalPolling();

}  // namespace pyfence::runtime
