#include "runtime/operations/kernel.h"

#include <memory>

#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/values.h"
#include "runtime/execution/rules_cache.h"
#include "runtime/session/rules.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {

Ref Kernel::beginCell(const SourceRequest& request) {
  // The traceback of a later cell can pass through this one.
  callbacks.cacheSourceLines(request.source, request.filename);
  if (!builtins_) builtins_ = request.createRequestSession();
  if (!builtins_) return {};
  Session& kernelSession = *findBuiltinsSession(builtins_);
  const std::shared_ptr<Rules> rules = getCachedRules(getUtf8(request.rules));
  kernelSession.rules = request.isLearning ? std::make_shared<Rules>(*rules) : rules;
  kernelSession.isPersistent = true;
  kernelSession.hasPriorCells = globals_ != nullptr;
  std::erase_if(kernelSession.supplied, [](const Ref& value) { return Py_REFCNT(value.get()) == 1; });
  return builtins_;
}

Ref Kernel::getGlobals(const Execution& execution, PyObject* names) {
  if (!globals_) globals_ = execution.createGlobals(names);
  return globals_;
}

Kernel& getKernel() {
  static auto* const kernel = new Kernel;
  return *kernel;
}

}  // namespace pyfence::runtime
