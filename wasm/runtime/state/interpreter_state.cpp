#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): its containers start empty, and "UTC" needs no allocation.
NoDestructor<InterpreterState> interpreterStateStorage;

}  // namespace pyfence::runtime
