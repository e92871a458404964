#include "runtime/state/request_state.h"

namespace pyfence::runtime {

RequestState requestState;

}  // namespace pyfence::runtime
