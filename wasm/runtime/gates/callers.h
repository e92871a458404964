// Inspects the call stack to decide on whose behalf library code runs.
#pragma once

namespace pyfence::runtime {

// Whether a guest frame is on the stack, with no import in progress between it and the running frame.
bool isCalledForGuest();

// Whether a module is being loaded, with no guarded frame between its loader and the running frame.
bool isImporting();

// Called once, at boot.
void initializeImportDetection();

}  // namespace pyfence::runtime
