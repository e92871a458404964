#include "runtime/gates/intrinsics.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "runtime/cpython/errors.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/sealed_type.h"
#include "runtime/limits/budget.h"
#include "runtime/session/session.h"

// From CPython's pycore_ceval.h and pycore_intrinsics.h. Each entry starts with its function.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" char _PyEval_ConversionFuncs[], _PyIntrinsics_UnaryFunctions[], _PyIntrinsics_BinaryFunctions[];
// NOLINTEND(bugprone-reserved-identifier)

namespace pyfence::runtime {
namespace {

[[noreturn]] void raiseLimitExceeded(const std::string& rule, std::uint64_t policy::Limits::* limit) {
  if (!isStopped() && budget.limits) {
    requestStop(getInterruptionType(), rule, rule + "=" + std::to_string(budget.limits->*limit));
  }
  raiseStop();
}

[[gnu::noinline]] PyObject* handleIterationLimit(PyObject* top) {
  if (isStopped() && !isGuestBlocked()) return Py_NewRef(top);
  return translateExceptions(
      []() -> Ref { raiseLimitExceeded("eval-max-iterations", &policy::Limits::maxIterations); });
}

PyObject* countIteration(PyObject* top) {
  if (budget.remainingIterations == 0) return handleIterationLimit(top);
  --budget.remainingIterations;
  return Py_NewRef(top);
}

std::uint64_t countGuestCalls() {
  std::uint64_t depth = 0;
  for (const auto [frame, code] : StackFrames()) {
    const bool isFunction = (code->co_flags & CO_NEWLOCALS) && !PyUnicode_EqualToUTF8(code->co_name, "<genexpr>");
    if (isFunction && isGuestFrame(frame)) ++depth;
  }
  return depth;
}

[[gnu::noinline]] PyObject* checkCallDepthExactly(PyObject* top) {
  return translateExceptions([&] {
    if (isGuestBlocked() || (budget.limits && countGuestCalls() > budget.limits->maxCallDepth)) {
      raiseLimitExceeded("eval-max-call-depth", &policy::Limits::maxCallDepth);
    }
    return borrow(top);
  });
}

// The stack also holds library frames, so its depth is only an upper bound of the guest's call depth.
PyObject* checkCallDepth(PyThreadState* thread, PyObject* top) {
  return getStackDepth(thread) <= budget.safeStackDepth ? Py_NewRef(top) : checkCallDepthExactly(top);
}

[[gnu::noinline]] PyObject* applyGateUncached(Gate& gate, PyObject* object) {
  return translateExceptions([&] { return gate.apply(gate, object); });
}

PyObject* applyGate(PyThreadState* /*thread*/, PyObject* object, PyObject* boxed) {
  Gate& gate = Box<Gate>::getValue(boxed);
  const bool isCached = gate.allowedClassVersion != 0 && gate.allowedClassVersion == Py_TYPE(object)->tp_version_tag;
  return isCached ? Py_NewRef(object) : applyGateUncached(gate, object);
}

template <typename Function>
void setFirstEntry(char* table, Function* function) {
#ifndef __EMSCRIPTEN__
  // The tables are read-only data, which only a native build write-protects.
  const auto pageBytes = static_cast<std::size_t>(getpagesize());
  mprotect(table - reinterpret_cast<std::uintptr_t>(table) % pageBytes, pageBytes, PROT_READ | PROT_WRITE);
#endif
  std::memcpy(table, static_cast<const void*>(&function), sizeof(function));
}

}  // namespace

Ref createGateObject(Gate gate) {
  static std::array slots = {defineSlot(Py_tp_dealloc, Box<Gate>::destroy), PyType_Slot{}};
  static PyTypeObject* const type = createSealedType("pyfence.Gate", sizeof(Box<Gate>), slots.data());
  return Box<Gate>::create(type, std::move(gate));
}

void installIntrinsics() {
  setFirstEntry(_PyEval_ConversionFuncs, countIteration);
  setFirstEntry(_PyIntrinsics_UnaryFunctions, checkCallDepth);
  setFirstEntry(_PyIntrinsics_BinaryFunctions, applyGate);
}

}  // namespace pyfence::runtime
