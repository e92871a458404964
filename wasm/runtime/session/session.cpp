#include "runtime/session/session.h"

#include <algorithm>
#include <tuple>

#include "runtime/cpython/errors.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

// The key is not an identifier, so no source can name it.
PyObject* getSessionKey() {
  static PyObject* const key = PyUnicode_InternFromString("<session>");
  return key;
}

void destroySession(PyObject* capsule) {
  --sessions.liveCount;
  delete static_cast<Session*>(PyCapsule_GetPointer(capsule, nullptr));
}

Session* findFrameSession(PyFrameObject* frame) { return findBuiltinsSession(Ref::steal(PyFrame_GetBuiltins(frame))); }

// Returns the session's builtins from which the dict `builtins` was derived, or null.
PyObject* findParentBuiltins(PyObject* builtins) {
  return PyDict_CheckExact(builtins) ? PyDict_GetItem(builtins, getParentBuiltinsKey()) : nullptr;
}

}  // namespace

SessionRegistry sessions;

void Session::addSupplied(PyObject* value) {
  const bool isLiveObject = Py_TYPE(value)->tp_dictoffset != 0 || PyCallable_Check(value);
  if (isLiveObject || (PyMapping_Check(value) && !PyUnicode_Check(value))) {
    supplied.push_back(borrow(value));
    isSuppliedSorted = false;
  }
}

bool Session::isSupplied(PyObject* value) {
  if (!std::exchange(isSuppliedSorted, true)) std::ranges::sort(supplied, {}, &Ref::get);
  return std::ranges::binary_search(supplied, value, {}, &Ref::get);
}

Ref createSession(std::shared_ptr<Rules> rules, bool isLearning, std::string_view moduleName,
                  PyObject* callerBuiltins) {
  Ref builtins = stealOrThrow(PyDict_Copy(callerBuiltins ? callerBuiltins : rules->builtins.get()));
  if (isLearning) rules = std::make_shared<Rules>(*rules);
  auto created = std::make_unique<Session>(std::move(rules), ++sessions.lastSerial, builtins.get(),
                                           createString(moduleName), !callerBuiltins);
  created->isLearning = isLearning;
  const Ref capsule = stealOrThrow(PyCapsule_New(created.get(), nullptr, destroySession));
  std::ignore = created.release();
  ++sessions.liveCount;
  checkStatus(PyDict_SetItem(builtins, getSessionKey(), capsule));
  return builtins;
}

Session* findBuiltinsSession(PyObject* builtins) {
  PyObject* capsule = PyDict_Check(builtins) ? PyDict_GetItem(builtins, getSessionKey()) : nullptr;
  if (PyObject* parent = capsule && PyCapsule_CheckExact(capsule) ? nullptr : findParentBuiltins(builtins)) {
    builtins = parent;
    capsule = PyDict_Check(builtins) ? PyDict_GetItem(builtins, getSessionKey()) : nullptr;
  }
  if (!capsule || !PyCapsule_CheckExact(capsule) || PyCapsule_GetDestructor(capsule) != destroySession) return nullptr;
  auto* found = static_cast<Session*>(PyCapsule_GetPointer(capsule, nullptr));
  // A copy of the builtins dict has the key too.
  return found->builtins == builtins ? found : nullptr;
}

SessionScope::SessionScope(PyObject* builtins)
    : builtins_(borrow(builtins)),
      session_(sessions.active, findBuiltinsSession(builtins)),
      depth_(sessions.activeDepth, getStackDepth()) {}

// Trusted Python can keep the functions of several sessions, and call them at any time.
Session* searchStackForSession() {
  int remainingFrameCount = getStackDepth() - (sessions.active ? sessions.activeDepth : 0);
  if (remainingFrameCount <= 0) return sessions.active;
  if (Session* found = findBuiltinsSession(PyEval_GetBuiltins())) return found;
  for (const auto [frame, code] : StackFrames()) {
    if (remainingFrameCount-- == 0) break;
    if (Session* found = findFrameSession(frame)) return found;
  }
  return sessions.active;
}

void refuseWithoutSession() {
  throwRefusal("eval-call", "this object belongs to guarded code, and can be used only while that code is running");
}

bool isGuestFrame(PyFrameObject* frame) {
  PyCodeObject* code = PyFrame_GetCode(frame);
  const bool isGuestCode = (code->co_flags & kGuestCodeFlag) != 0;
  Py_DECREF(code);
  return isGuestCode || findFrameSession(frame) != nullptr;
}

bool isGuestRunning() {
  if (sessions.liveCount == 0) return false;
  for (const auto [frame, code] : StackFrames()) {
    if (isGuestFrame(frame)) return true;
  }
  return false;
}

}  // namespace pyfence::runtime
