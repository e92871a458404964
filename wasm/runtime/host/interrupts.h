// Interrupts running or sleeping Python code for a timeout, an alarm, a Stop or a deferred task, and sends heartbeats.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns the signal to raise now, or 0.
int pollSignal();
// Call it at the start of a request. A request that ends within the heartbeat interval sends no heartbeat.
void scheduleHeartbeat();

extern PyMethodDef kInterruptMethods[];

}  // namespace pyfence::runtime
