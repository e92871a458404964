#include "runtime/execution/execution.h"

#include <unistd.h>

#include <algorithm>

#include "runtime/compiler/code_cache.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/limits/budget.h"
#include "runtime/session/taint.h"

namespace pyfence::runtime {
namespace {

// Freeing a heap larger than this takes longer than restoring or replacing the worker.
constexpr std::uintptr_t kMaxReusedHeapBytes = 128'000'000;

Ref getModeName(guard::Mode mode) {
  if (mode == guard::Mode::Auto) return createString("auto");
  return createString(mode == guard::Mode::Eval ? "eval" : "exec");
}

// Allows three Python frames per guest call, for decorators, so that eval-max-call-depth is reached before a
// RecursionError.
void raiseRecursionLimit() {
  const std::uint64_t depth = std::min<std::uint64_t>(getSession().getProfile().limits.maxCallDepth, 10'000'000);
  Py_SetRecursionLimit(std::max(static_cast<int>(depth * 3 + 100) + getStackDepth(), Py_GetRecursionLimit()));
}

}  // namespace

Execution::Execution(Ref builtins)
    : builtins_(std::move(builtins)), session_(builtins_ ? findBuiltinsSession(builtins_) : nullptr) {
  if (!session_) return;
  sessionScope_.emplace(builtins_);
  raiseRecursionLimit();
  raisedRecursionLimit_ = Py_GetRecursionLimit();
}

Execution::~Execution() {
  releaseValues();
  if (Py_GetRecursionLimit() == raisedRecursionLimit_) Py_SetRecursionLimit(initialRecursionLimit_);
}

Ref Execution::createGlobals(PyObject* names) const { return session_ ? borrow(names) : callbacks.createMainGlobals(); }

void Execution::initializeGlobals(PyObject* globals, PyObject* names) const {
  if (globals != names) checkStatus(PyDict_Update(globals, names));
  if (!session_) return;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(names, &position, nullptr, &value);) session_->addSupplied(value);
  setItem(globals, "__builtins__", getSession().builtins);
  setItem(globals, "__name__", getSession().moduleName);
}

Ref Execution::compile(const Source& source) const {
  if (session_) return createList({compileCached(source)});
  return callbacks.compileUnguarded(createString(source.text), source.filename, getModeName(source.mode),
                                    createBool(source.allowsTopLevelAwait));
}

Ref Execution::takeResult(Ref lastValue) const {
  if (isStopped()) raiseStop();
  return session_ && session_->result ? std::exchange(session_->result, {}) : std::move(lastValue);
}

bool Execution::mayLeaveWorkerClean() const {
  // `setup` can have replaced the stream that print() writes to.
  return session_ && !session_->isPersistent && !session_->isTainted &&
         PySys_GetObject("stdout") == PySys_GetObject("__stdout__") &&
         reinterpret_cast<std::uintptr_t>(sbrk(0)) <= kMaxReusedHeapBytes;
}

bool Execution::close() {
  const bool mayBeClean = mayLeaveWorkerClean();
  releaseValues();
  // Every guest function and frame holds the builtins. If only this object does, no guest code can run again.
  constexpr Py_ssize_t kOwnReferenceCount = 2;
  if (mayBeClean && Py_REFCNT(builtins_.get()) > kOwnReferenceCount) PyGC_Collect();
  clearAccessCache();
  return mayBeClean && Py_REFCNT(builtins_.get()) == kOwnReferenceCount && !session_->isTainted;
}

// These values can refer to the builtins, in a cycle that the garbage collector cannot see.
void Execution::releaseValues() const {
  if (!session_) return;
  session_->result = {};
  if (!session_->isPersistent) session_->supplied.clear();
}

void suppressFinalizers() {
  // An interrupt can arrive in the middle of the runtime's or a library's own bookkeeping.
  if (budget.stop.allowsGuestCleanup && findSession()) markTainted();
  requestStop(getInterruptionType(), {}, {});
  budget.raisesOnPoll = budget.retainsTraceback = budget.stop.allowsGuestCleanup = false;
  budget.allocationLimit = kNoLimit;
}

}  // namespace pyfence::runtime
