// Memory that is set aside so that an exhausted heap can still be reported.
#pragma once

namespace pyfence::runtime {

// Whether malloc has failed since the last acquireReserve.
extern bool isHeapExhausted;

void acquireReserve();
void releaseReserve();

}  // namespace pyfence::runtime
