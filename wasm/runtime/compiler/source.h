// The input of the compiler.
#pragma once

#include <string_view>

#include "guard/check.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

struct Source {
  std::string_view text;
  PyObject* filename;
  guard::Mode mode;
  // An iterable of the names that are supplied to the code.
  PyObject* names;
  bool allowsTopLevelAwait = false;
  // If true, a rejected source raises EvalSyntaxRejected instead of RuleEvalPermissionError.
  bool isForApplication = false;
  // Whether the code always runs with one dict as both its globals and its locals.
  bool localsAreGlobals = false;
};

inline guard::Mode parseMode(std::string_view name) {
  if (name == "eval") return guard::Mode::Eval;
  if (name != "exec" && name != "auto") throwPythonError(PyExc_ValueError, "mode must be 'auto', 'eval' or 'exec'");
  return name == "auto" ? guard::Mode::Auto : guard::Mode::Exec;
}

}  // namespace pyfence::runtime
