// Dispatches the page's requests. js/protocol/operations.ts has the type of each request and reply.
#pragma once

#include <string_view>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Returns the reply, or None if the operation has yielded to the host.
Ref dispatchRequest(std::string_view operationName, PyObject* request);

}  // namespace pyfence::runtime
