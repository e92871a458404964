#include "runtime/grading/submission.h"

#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/execution/error_data.h"
#include "runtime/execution/execution.h"
#include "runtime/execution/rules_cache.h"
#include "runtime/limits/budget.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// (source, filename, globals, rule text or None)
Ref executeSubmission(Args args) {
  expectArguments(args, 4, 4, "execute_submission");
  PyObject* globals = args[2];
  if (!PyDict_Check(globals)) throwPythonError(PyExc_TypeError, "globals must be a dict");
  const auto createSubmissionSession = [&] {
    return createSession(getCachedRules(getUtf8(args[3])), false, getUtf8(getItem(globals, "__name__")));
  };
  // Tests call the submission's functions later, so its session lasts as long as the worker.
  static const auto* const execution = new Execution(args[3] == Py_None ? Ref() : createSubmissionSession());
  if (execution->isGuarded()) adoptLimits(getSession().getProfile().limits);
  execution->initializeGlobals(globals, createDict({}));
  const Ref codeObjects = execution->compile({.text = getUtf8(args[0]),
                                              .filename = args[1],
                                              .mode = guard::Mode::Exec,
                                              .names = globals,
                                              .localsAreGlobals = true});
  for (PyObject* code : getItems(codeObjects)) stealOrThrow(PyEval_EvalCode(code, globals, globals));
  return getNone();
}

// (exception, filename)
Ref getErrorLine(Args args) {
  expectArguments(args, 2, 2, "find_error_line");
  if (!PyExceptionInstance_Check(args[0]) || !PyUnicode_Check(args[1])) {
    throwPythonError(PyExc_TypeError, "find_error_line expected an exception and a filename");
  }
  return findErrorLine(args[0], args[1]);
}

}  // namespace

PyMethodDef kSubmissionMethods[] = {
    defineMethod<executeSubmission>("execute_submission"),
    defineMethod<getErrorLine>("find_error_line"),
    {},
};

}  // namespace pyfence::runtime
