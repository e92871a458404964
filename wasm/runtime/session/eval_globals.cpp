#include "runtime/session/eval_globals.h"

#include <algorithm>
#include <array>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/sealed_type.h"
#include "runtime/cpython/values.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// A key of the builtins dict. It is not a string, so no variable, attribute or view reaches its value.
PyObject* getModuleNamesKey() { return Py_NotImplemented; }

// Class ownership depends on the identity of `__module__`. Python shares and interns exact strings, but not instances
// of this str subclass.
PyTypeObject* moduleNameType = nullptr;

// Returns the session's own object for the str `name`.
Ref getOwnModuleName(PyObject* name) {
  const Ref text = stealOrThrow(PyUnicode_FromObject(name));
  if (PyUnicode_Compare(text, getSession().moduleName) == 0) return getSession().moduleName;
  if (!moduleNameType) {
    std::array slots = {defineSlot(Py_tp_base, &PyUnicode_Type), PyType_Slot{}};
    PyType_Spec spec{"builtins.str", 0, 0, Py_TPFLAGS_IMMUTABLETYPE, slots.data()};
    moduleNameType = reinterpret_cast<PyTypeObject*>(stealOrThrow(PyType_FromSpec(&spec)).release());
    moduleNameType->tp_name = "str";
  }
  PyObject* names = PyDict_SetDefault(getSession().builtins, getModuleNamesKey(), stealOrThrow(PyDict_New()));
  if (!names) throw PythonError{};
  return stealOrThrow(
      Py_XNewRef(PyDict_SetDefault(names, text, callFunction(reinterpret_cast<PyObject*>(moduleNameType), text))));
}

// Copies only identifiers. That excludes the session's key, and any object that could compare equal to it.
void copyBuiltins(PyObject* source, PyObject* destination) {
  for (PyObject* pair : Iteration(stealOrThrow(PyMapping_Items(source)))) {
    PyObject* name = nullptr;
    PyObject* value = nullptr;
    if (!PyArg_ParseTuple(pair, "OO", &name, &value)) throw PythonError{};
    if (PyUnicode_CheckExact(name) && PyUnicode_IsIdentifier(name)) {
      checkStatus(PyDict_SetItem(destination, name, value));
    }
  }
}

// `callerBuiltins` is the caller's `__builtins__`, or null to inherit those of the running frame.
Ref deriveBuiltins(PyObject* callerBuiltins) {
  Ref module = stealOrThrow(PyModule_New("builtins"));
  PyObject* builtins = PyModule_GetDict(module);
  PyDict_Clear(builtins);
  if (!callerBuiltins) {
    copyBuiltins(stealOrThrow(PyEval_GetFrameBuiltins()), builtins);
    setItem(builtins, "__name__", getOwnModuleName(internString("builtins")));
  } else if (callerBuiltins != Py_None) {
    if (!PyMapping_Check(callerBuiltins)) throwPythonError(PyExc_TypeError, "'__builtins__' must be a mapping or None");
    copyBuiltins(callerBuiltins, builtins);
  }
  checkStatus(PyDict_SetItem(builtins, getParentBuiltinsKey(), getSession().builtins));
  return module;
}

// Whether functions are nested `depth` deep in `code`.
bool hasNestedFunctions(PyObject* code, int depth) {
  return depth == 0 ||
         std::ranges::any_of(getItems(reinterpret_cast<PyCodeObject*>(code)->co_consts), [&](PyObject* constant) {
           return PyCode_Check(constant) && hasNestedFunctions(constant, depth - 1);
         });
}

}  // namespace

EvalGlobalsScope::EvalGlobalsScope(PyObject* globals, PyObject* code) : globals_(globals) {
  const Ref name = borrow(PyDict_GetItemString(globals, "__name__"));
  if (name && PyUnicode_Check(name.get())) setItem(globals, "__name__", getOwnModuleName(name));

  PyObject* builtins = findBuiltinsDict(globals);
  if (builtins && findBuiltinsSession(builtins) == findSession()) {
    const bool isInherited = builtins != getSession().builtins && PyDict_GetItemString(builtins, "__name__");
    if (getSession().isLearning && isInherited) copyBuiltins(getSession().builtins, builtins);
    return;
  }
  const Ref callerBuiltins = borrow(PyDict_GetItemString(globals, "__builtins__"));
  setItem(globals, "__builtins__", deriveBuiltins(callerBuiltins));
  // A function reads `__builtins__` when it is created. An inner one can be created after eval has returned.
  if (!hasNestedFunctions(code, 2)) replacedBuiltins_ = callerBuiltins;
}

EvalGlobalsScope::~EvalGlobalsScope() {
  if (!replacedBuiltins_) return;
  PyObject* error = PyErr_GetRaisedException();
  ignoreErrors([&] { setItem(globals_, "__builtins__", replacedBuiltins_); });
  PyErr_SetRaisedException(error);
}

PyObject* findBuiltinsDict(PyObject* globals) {
  PyObject* builtins = PyDict_GetItemString(globals, "__builtins__");
  if (builtins && PyModule_Check(builtins)) return PyModule_GetDict(builtins);
  return builtins && PyDict_Check(builtins) ? builtins : nullptr;
}

bool isOwnModuleName(PyObject* name) {
  if (name == getSession().moduleName) return true;
  if (!name || !Py_IS_TYPE(name, moduleNameType)) return false;
  PyObject* names = PyDict_GetItem(getSession().builtins, getModuleNamesKey());
  return names && PyDict_GetItem(names, name) == name;
}

}  // namespace pyfence::runtime
