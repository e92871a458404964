#include "runtime/gates/callers.h"

#include "runtime/cpython/call.h"
#include "runtime/cpython/frames.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

PyObject* importFunctionCode = nullptr;

}  // namespace

bool isCalledForGuest() {
  for (const auto [frame, code] : StackFrames()) {
    if (isGuestFrame(frame)) return true;
    if (reinterpret_cast<PyObject*>(code) == importFunctionCode) return false;
  }
  return false;
}

bool isImporting() {
  for (const auto [frame, code] : StackFrames()) {
    if (reinterpret_cast<PyObject*>(code) == importFunctionCode) return true;
    if (isGuestFrame(frame)) return false;
  }
  return false;
}

void initializeImportDetection() {
  importFunctionCode = getAttribute(importAttribute("_frozen_importlib", "_find_and_load"), "__code__").release();
}

}  // namespace pyfence::runtime
