// The timer behind the graders' per-test timeouts. It raises TimeoutError.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Raises the stop or the alarm's TimeoutError, if either is pending.
void raisePendingInterrupt();

extern PyMethodDef kAlarmMethods[];

}  // namespace pyfence::runtime
