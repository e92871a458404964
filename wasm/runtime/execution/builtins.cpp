#include "runtime/execution/builtins.h"

#include <algorithm>
#include <array>

#include "policy/names.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/execution/dynamic_code.h"
#include "runtime/gates/attributes.h"
#include "runtime/gates/imports.h"
#include "runtime/gates/namespace_views.h"
#include "runtime/limits/power_limit.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// Returns null if `object` has no such attribute.
Ref findGatedAttribute(PyObject* object, PyObject* anyName) {
  const Ref name = toExactName(anyName);
  checkRead(object, name);
  return findAttribute(object, name);
}

Ref callGetattr(Args args) {
  expectArguments(args, 2, 3, "getattr");
  if (args.size() == 3) {
    const Ref found = findGatedAttribute(args[0], args[1]);
    return found ? found : borrow(args[2]);
  }
  const Ref name = toExactName(args[1]);
  checkRead(args[0], name);
  return stealOrThrow(PyObject_GetAttr(args[0], name));
}

Ref callHasattr(Args args) {
  expectArguments(args, 2, 2, "hasattr");
  return createBool(findGatedAttribute(args[0], args[1]) != nullptr);
}

// A null `value` deletes.
Ref storeAttribute(PyObject* object, PyObject* anyName, PyObject* value) {
  const Ref name = toExactName(anyName);
  checkWrite(object, name);
  checkStatus(PyObject_SetAttr(object, name, value));
  return getNone();
}

Ref callSetattr(Args args) {
  expectArguments(args, 3, 3, "setattr");
  return storeAttribute(args[0], args[1], args[2]);
}

Ref callDelattr(Args args) {
  expectArguments(args, 2, 2, "delattr");
  return storeAttribute(args[0], args[1], nullptr);
}

// Refuses a call from library code, whose variables must stay hidden.
PyFrameObject* getGuestFrame(const std::string& function) {
  PyFrameObject* frame = PyEval_GetFrame();
  if (!frame || !isGuestFrame(frame)) throwRefusal("eval-call", "only the code itself may call " + function + "()");
  return frame;
}

Ref callGlobals(Args args) {
  expectArguments(args, 0, 0, "globals");
  return getNamespaceView({stealOrThrow(PyFrame_GetGlobals(getGuestFrame("globals"))), nullptr});
}

Ref callLocals(Args args) {
  expectArguments(args, 0, 0, "locals");
  const Ref code = stealOrThrow(reinterpret_cast<PyObject*>(PyFrame_GetCode(getGuestFrame("locals"))));
  const Ref variables = stealOrThrow(PyEval_GetFrameLocals());
  if (findViewedNamespace(variables)) return borrow(variables);
  // In a function, CPython also returns a copy.
  const bool isFunction = (reinterpret_cast<PyCodeObject*>(code.get())->co_flags & CO_OPTIMIZED) != 0;
  return (isFunction ? copyVisibleEntries : getNamespaceView)({variables, nullptr});
}

Ref callVars(Args args) {
  expectArguments(args, 0, 1, "vars");
  if (args.empty()) return callLocals(args);
  Ref members = findAttribute(args[0], createString("__dict__"));
  if (!members) throwPythonError(PyExc_TypeError, "vars() argument must have __dict__ attribute");
  // The real dict is writable, so it is returned only for an object that the code may modify.
  const bool isOwn =
      !PyType_Check(args[0]) && mayRead(args[0], createString("__dict__")) && isOwnClass(Py_TYPE(args[0]));
  if (isOwn && PyObject_Length(members) == PyObject_Length(copyReadableEntries(args[0], members))) return members;
  return getNamespaceView({members, args[0]});
}

Ref callDir(Args args) {
  expectArguments(args, 0, 1, "dir");
  Ref names = stealOrThrow(PyList_New(0));
  if (args.empty()) {
    names = stealOrThrow(PyDict_Keys(callLocals(args)));
  } else {
    for (PyObject* name :
         Iteration(isModuleView(args[0]) ? getAttribute(args[0], "__all__") : stealOrThrow(PyObject_Dir(args[0])))) {
      if (PyUnicode_CheckExact(name) && mayRead(args[0], name)) checkStatus(PyList_Append(names, name));
    }
  }
  checkStatus(PyList_Sort(names));
  return names;
}

Ref callPow(PyObject* args, PyObject* keywords) {
  static constexpr std::array<const char*, 4> kNames = {"base", "exp", "mod", nullptr};
  PyObject* base = nullptr;
  PyObject* exponent = nullptr;
  PyObject* modulus = Py_None;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO|O:pow", kNames.data(), &base, &exponent, &modulus)) {
    throw PythonError{};
  }
  if (modulus == Py_None) checkPower(base, exponent);
  return stealOrThrow(PyNumber_Power(base, exponent, modulus));
}

Ref callBreakpoint(PyObject* /*args*/, PyObject* /*keywords*/) {
  throwRefusal("eval-call", "breakpoint() is not allowed: a debugger runs unguarded code");
}

}  // namespace

Ref createGatedBuiltins(PyObject* original) {
  static std::array replacements = {
      defineMethod<callGetattr>("getattr"), defineMethod<callHasattr>("hasattr"),
      defineMethod<callSetattr>("setattr"), defineMethod<callDelattr>("delattr"),
      defineMethod<callGlobals>("globals"), defineMethod<callLocals>("locals"),
      defineMethod<callVars>("vars"),       defineMethod<callDir>("dir"),
      defineMethod<callPow>("pow"),         defineMethod<callBreakpoint>("breakpoint"),
      defineMethod<callEval>("eval"),       defineMethod<callExec>("exec"),
      defineMethod<callCompile>("compile"),
  };
  Ref builtins = stealOrThrow(PyDict_Copy(original));
  for (PyMethodDef& definition : replacements) {
    PyObject* existing = PyDict_GetItemString(builtins, definition.ml_name);
    if (!existing || !PyCFunction_Check(existing)) continue;
    if (!definition.ml_doc) definition.ml_doc = reinterpret_cast<PyCFunctionObject*>(existing)->m_ml->ml_doc;
    setItem(builtins, definition.ml_name,
            stealOrThrow(PyCFunction_NewEx(&definition, nullptr, internString("builtins"))));
  }
  // CPython looks these up for `class` and `import`. The static check rejects code that names them.
  setItem(builtins, "__build_class__", importAttribute("builtins", "__build_class__"));
  setItem(builtins, "__import__", getFunctionObject<importByStatement>("__import__"));
  return builtins;
}

Ref createAvailableBuiltins() {
  const Ref builtinsModule = stealOrThrow(PyImport_ImportModule("builtins"));
  const Ref available = stealOrThrow(PyDict_New());
  const auto addBuiltin = [&](std::string_view name) {
    const Ref key = createString(name);
    if (PyObject* value = PyDict_GetItem(PyModule_GetDict(builtinsModule), key)) {
      checkStatus(PyDict_SetItem(available, key, value));
    }
  };
  std::ranges::for_each(policy::getBuiltinNames(), addBuiltin);
  addBuiltin("display");
  // The value of `__doc__` in a script that has no docstring.
  setItem(available, "__doc__", Py_None);
  return createGatedBuiltins(available);
}

}  // namespace pyfence::runtime
