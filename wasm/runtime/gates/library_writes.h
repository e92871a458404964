// Attribute writes that a library function makes on its own parameters. Guarded code chooses the arguments, so
// `JSONEncoder.__init__(JSONEncoder)` or `abc.abstractmethod(json.dumps)` would write where eval-objects forbids it.
// The check runs on entry to the library function, so it does not depend on how the function was reached or called.
#pragma once

#include "runtime/cpython/method.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// sys.monitoring's PY_START callback, (code, offset). It disables itself for guarded code and for every function that
// writes to none of its parameters.
Ref checkParameterWrites(Args args);

// (target). Refuses a shared object, for a library function whose write the bytecode scan cannot see.
Ref checkWriteTarget(Args args);

}  // namespace pyfence::runtime
