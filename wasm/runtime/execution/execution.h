// The one path from a source to its value: for a run, a kernel's cell, `map`, a submission and guarded_eval.
#pragma once

#include <optional>

#include "runtime/compiler/source.h"
#include "runtime/cpython/ref.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {

// Keeps a session active, with the recursion limit that its policy needs.
class Execution {
 public:
  // `builtins` own the session. They are null for unguarded code.
  explicit Execution(Ref builtins);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  [[nodiscard]] bool isGuarded() const { return session_ != nullptr; }
  // Guarded code runs in `names` itself, and unguarded code in a new `__main__` module.
  [[nodiscard]] Ref createGlobals(PyObject* names) const;
  // Adds `names` to `globals` as supplied values, and gives `globals` the session's builtins.
  void initializeGlobals(PyObject* globals, PyObject* names) const;
  // Returns a list of code objects to evaluate in order. Guarded code has exactly one.
  [[nodiscard]] Ref compile(const Source& source) const;
  // Returns the source's result, given the value of its last code object. Raises if the code has been stopped.
  [[nodiscard]] Ref takeResult(Ref lastValue) const;

  // False once the worker is certain to need a restore.
  [[nodiscard]] bool mayLeaveWorkerClean() const;
  // Releases the code's values. Returns whether the worker needs no restore.
  bool close();

 private:
  void releaseValues() const;

  Ref builtins_;
  Session* session_;
  std::optional<SessionScope> sessionScope_;
  int initialRecursionLimit_ = Py_GetRecursionLimit();
  int raisedRecursionLimit_ = 0;
};

// Sets a pending interrupt until the current budget ends, so that guest `__del__` methods raise at their first tick
// and their output is discarded.
void suppressFinalizers();

}  // namespace pyfence::runtime
