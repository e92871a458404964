// The guard's state for one body of guarded code: a run, a kernel, or one call of guarded_eval.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "policy/learning.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/scoped_value.h"
#include "runtime/session/rules.h"

namespace pyfence::runtime {

// The code's builtins dict owns the session. Every guest frame and function references that dict, so the session lives
// as long as any of the code can run.
struct Session {
  std::shared_ptr<Rules> rules;
  std::uint64_t serial;
  PyObject* builtins;
  // The code's `__name__`. Python copies this same object into each class and function that the code defines.
  Ref moduleName;
  // Whether `builtins` came from eval-call, and not from a caller.
  bool ownsBuiltins = true;
  // Whether an earlier cell of the kernel has run.
  bool hasPriorCells = false;
  // Whether later cells can add supplied objects.
  bool isPersistent = false;
  bool isLearning = false;
  // False if the code runs in its call site's own namespace.
  bool learnsCalls = true;
  // The containers and live objects that the caller supplied, which the code may not modify.
  std::vector<Ref> supplied;
  bool isSuppliedSorted = true;
  // Module views by dotted name, and the parent packages of granted modules.
  std::unordered_map<std::string, Ref> views;
  std::unordered_set<std::string> parentPackages;
  // Code objects that the guarded `compile` returned.
  std::unordered_map<PyObject*, Ref> compiled;
  // The value of the final expression.
  Ref result;
  // True while the runtime itself calls CPython's compiler.
  bool isCompiling = false;
  // Whether the code can have changed something that a later run would see; see taint.h.
  bool isTainted = false;

  [[nodiscard]] const policy::Profile& getProfile() const { return rules->profile; }
  void addSupplied(PyObject* value);
  [[nodiscard]] bool isSupplied(PyObject* value);
};

// Returns the builtins dict, which owns the new session. `callerBuiltins`, if set, replace those that eval-call grants.
Ref createSession(std::shared_ptr<Rules> rules, bool isLearning, std::string_view moduleName,
                  PyObject* callerBuiltins = nullptr);
// In derived builtins (eval_globals.h), the key of the session's builtins. It is not a string, so no variable,
// attribute or view reaches its value.
inline PyObject* getParentBuiltinsKey() { return Py_Ellipsis; }
// Returns null unless `builtins` are a session's, or are derived from a session's.
Session* findBuiltinsSession(PyObject* builtins);

// Makes the session of `builtins` active until the end of the scope. The gates use it unless a more recent frame
// belongs to another session.
class SessionScope {
 public:
  explicit SessionScope(PyObject* builtins);

 private:
  Ref builtins_;
  ScopedValue<Session*> session_;
  ScopedValue<int> depth_;
};

// The interpreter's state that concerns all sessions.
struct SessionRegistry {
  // The session of the innermost SessionScope, and the depth of the Python stack when that scope began.
  Session* active = nullptr;
  int activeDepth = 0;
  std::size_t liveCount = 0;
  std::uint64_t lastSerial = 0;
  // While it is true, audit events other than imports come from the runtime and do not taint the session.
  bool ignoresAuditEvents = false;
  // The grants that learning sessions have made since the last takeObservations.
  policy::Observations observations;
};

extern SessionRegistry sessions;

// The slow paths of findSession and getSession.
Session* searchStackForSession();
[[noreturn]] void refuseWithoutSession();

// Returns the session of the running guarded code, or null. Walks the stack if a session other than the active one is
// alive.
inline Session* findSession() {
  return sessions.liveCount == (sessions.active ? 1 : 0) ? sessions.active : searchStackForSession();
}

// As findSession, but raises if there is none. Guarded code can pass a gated function to trusted Python, which may call
// it at any time.
inline Session& getSession() {
  Session* found = findSession();
  if (!found) refuseWithoutSession();
  return *found;
}

// Returns the limits of the current session, or null if there is no session.
inline const policy::Limits* findSessionLimits() {
  const Session* session = findSession();
  return session ? &session->getProfile().limits : nullptr;
}

// Marks rewritten code objects, in a bit of `co_flags` that CPython does not use. Code that passes its own globals to
// exec can replace their `__builtins__`, so the builtins alone do not identify every guest frame.
inline constexpr int kGuestCodeFlag = 1 << 30;

bool isGuestFrame(PyFrameObject* frame);
// Whether guarded code is anywhere on the stack.
bool isGuestRunning();

}  // namespace pyfence::runtime
