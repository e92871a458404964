#include "runtime/operations/dispatch.h"

#include <array>

#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/values.h"
#include "runtime/operations/map.h"
#include "runtime/operations/reply.h"
#include "runtime/operations/run.h"
#include "runtime/platform/time_zone.h"

namespace pyfence::runtime {
namespace {

struct Operation {
  std::string_view name;
  Ref (*handler)(PyObject* request);
};

Ref handleSetTimeZone(PyObject* request) {
  setTimeZone(getUtf8(getItem(request, "name")));
  return createReply(createDict({}));
}

// The operations that are implemented in Python are in pyfence/_operations.py.
constexpr std::array kOperations = {
    Operation{"run", startRun},
    Operation{"map", runMap},
    Operation{"setTimeZone", handleSetTimeZone},
};

}  // namespace

Ref dispatchRequest(std::string_view operationName, PyObject* request) {
  for (const auto& [name, handler] : kOperations) {
    if (name == operationName) return handler(request);
  }
  return callbacks.dispatchRequest(createString(operationName), request);
}

}  // namespace pyfence::runtime
