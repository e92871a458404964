#include "runtime/execution/dynamic_code.h"

#include <array>

#include "runtime/compiler/compile.h"
#include "runtime/compiler/source.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/namespace_views.h"
#include "runtime/session/eval_globals.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

Ref compileText(PyObject* source, PyObject* filename, guard::Mode mode, PyObject* names) {
  const Ref text =
      PyUnicode_Check(source) ? borrow(source) : stealOrThrow(PyUnicode_FromEncodedObject(source, "utf-8", nullptr));
  return compileGuarded({getUtf8(text), filename, mode, names});
}

PyFrameObject* getCallingGuestFrame() {
  PyFrameObject* frame = PyEval_GetFrame();
  if (!frame || !isGuestFrame(frame)) throwRefusal("eval-call", "only the code itself may call eval, exec and compile");
  return frame;
}

// Returns the mapping behind a view of variables, and any other `mapping` unchanged.
PyObject* unwrapVariables(PyObject* mapping) {
  const Namespace* viewed = findViewedNamespace(mapping);
  return viewed && !viewed->owner ? viewed->target : mapping;
}

Ref evaluateDynamicCode(PyObject* args, PyObject* keywords, guard::Mode mode) {
  static constexpr std::array<const char*, 4> kNames = {"", "globals", "locals", nullptr};
  PyObject* source = nullptr;
  PyObject* globalsArgument = Py_None;
  PyObject* localsArgument = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|OO", kNames.data(), &source, &globalsArgument, &localsArgument)) {
    throw PythonError{};
  }
  PyFrameObject* frame = getCallingGuestFrame();
  globalsArgument = unwrapVariables(globalsArgument);
  localsArgument = unwrapVariables(localsArgument);
  Ref attributes;
  if (const Namespace* viewed = findViewedNamespace(globalsArgument)) {
    // Globals must be a plain dict. An expression can read a copy, but a statement would write to it.
    if (mode != guard::Mode::Eval) {
      throwRefusal("eval-objects", "exec() cannot use this object's attributes as its globals");
    }
    attributes = copyVisibleEntries(*viewed);
    if (localsArgument == Py_None) localsArgument = globalsArgument;
    globalsArgument = attributes;
  }
  const bool inheritsGlobals = globalsArgument == Py_None;
  if (!inheritsGlobals && !PyDict_CheckExact(globalsArgument)) {
    throwPythonError(PyExc_TypeError, "globals must be a dict");
  }
  if (localsArgument != Py_None && !PyMapping_Check(localsArgument)) {
    throwPythonError(PyExc_TypeError, "locals must be a mapping");
  }
  const Ref globals = inheritsGlobals ? stealOrThrow(PyFrame_GetGlobals(frame)) : borrow(globalsArgument);
  Ref locals = borrow(localsArgument);
  if (locals == Py_None) locals = inheritsGlobals ? stealOrThrow(PyEval_GetFrameLocals()) : globals;
  if (getSession().isSupplied(globals) || getSession().isSupplied(locals)) {
    throwRefusal("names", "a supplied object cannot be used as a namespace, which would write to it");
  }

  if (PyCode_Check(source) && !getSession().compiled.contains(source)) {
    throwRefusal("eval-call", "only code from compile() may be run");
  }
  PyObject* builtins = findBuiltinsDict(globals);
  const Ref names = collectKeys({globals, locals, builtins == getSession().builtins ? nullptr : builtins});
  const Ref code = PyCode_Check(source) ? borrow(source) : compileText(source, createString("<string>"), mode, names);
  const EvalGlobalsScope scope(globals, code);
  return stealOrThrow(PyEval_EvalCode(code, globals, locals));
}

}  // namespace

Ref callEval(PyObject* args, PyObject* keywords) { return evaluateDynamicCode(args, keywords, guard::Mode::Eval); }

Ref callExec(PyObject* args, PyObject* keywords) {
  evaluateDynamicCode(args, keywords, guard::Mode::Exec);
  return getNone();
}

Ref callCompile(PyObject* args, PyObject* keywords) {
  static constexpr std::array<const char*, 4> kNames = {"source", "filename", "mode", nullptr};
  PyObject* source = nullptr;
  PyObject* filename = nullptr;
  const char* modeName = nullptr;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "OUs:compile", kNames.data(), &source, &filename, &modeName)) {
    throw PythonError{};
  }
  const std::string_view mode = modeName;
  if (mode != "eval" && mode != "exec") throwPythonError(PyExc_ValueError, "compile() mode must be 'exec' or 'eval'");
  const Ref names =
      collectKeys({stealOrThrow(PyFrame_GetGlobals(getCallingGuestFrame())), stealOrThrow(PyEval_GetFrameLocals())});
  Ref code = compileText(source, filename, parseMode(mode), names);
  getSession().compiled.emplace(code, code);
  return code;
}

}  // namespace pyfence::runtime
