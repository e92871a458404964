#include "runtime/gates/class_patterns.h"

#include "runtime/cpython/call.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/gates/intrinsics.h"

namespace pyfence::runtime {
namespace {

// Returns a tuple of the values for the sub-patterns, or None if `subject` does not match.
Ref matchClass(PyObject* subject, PyObject* classObject, Py_ssize_t positionalCount, PyObject* keywordNames) {
  static PyObject* const matchArgs = PyUnicode_InternFromString("__match_args__");
  if (!PyType_Check(classObject)) throwPythonError(PyExc_TypeError, "called match pattern must be a class");
  if (!checkStatus(PyObject_IsInstance(subject, classObject))) return getNone();
  auto* type = reinterpret_cast<PyTypeObject*>(classObject);
  const auto throwTypeError = [&](const std::string& message) {
    throwPythonError(PyExc_TypeError, type->tp_name + message);
  };

  const Ref declared = positionalCount > 0 ? findAttribute(classObject, matchArgs) : Ref();
  if (declared && !PyTuple_CheckExact(declared)) throwTypeError(".__match_args__ must be a tuple");
  const bool matchesSelf = !declared && PyType_HasFeature(type, _Py_TPFLAGS_MATCH_SELF);
  const Py_ssize_t maxCount = declared ? PyTuple_GET_SIZE(declared.get()) : static_cast<Py_ssize_t>(matchesSelf);
  if (positionalCount > maxCount) {
    throwTypeError("() accepts " + std::to_string(maxCount) + " positional sub-pattern" +
                   (maxCount == 1 ? " (" : "s (") + std::to_string(positionalCount) + " given)");
  }

  const Ref values = stealOrThrow(PyList_New(0));
  if (matchesSelf && positionalCount > 0) checkStatus(PyList_Append(values, subject));
  const Ref names =
      declared
          ? stealOrThrow(PySequence_Concat(stealOrThrow(PyTuple_GetSlice(declared, 0, positionalCount)), keywordNames))
          : borrow(keywordNames);
  const Ref seen = stealOrThrow(PySet_New(nullptr));
  for (PyObject* name : getItems(names)) {
    if (!PyUnicode_CheckExact(name)) throwPythonError(PyExc_TypeError, "__match_args__ elements must be strings");
    if (checkStatus(PySet_Contains(seen, name))) {
      throwTypeError("() got multiple sub-patterns for attribute '" + std::string(getUtf8(name)) + "'");
    }
    checkStatus(PySet_Add(seen, name));
    checkRead(subject, name);
    const Ref value = findAttribute(subject, name);
    if (!value) return getNone();
    checkStatus(PyList_Append(values, value));
  }
  return stealOrThrow(PyList_AsTuple(values));
}

Ref applyMatcher(Gate& gate, PyObject* operands) {
  const Args pattern = getItems(gate.operand);
  return matchClass(getItems(operands)[0], getItems(operands)[1], PyLong_AsSsize_t(pattern[0]), pattern[1]);
}

}  // namespace

Ref createClassMatcher(int positionalCount, PyObject* keywordNames) {
  return createGateObject({applyMatcher, stealOrThrow(Py_BuildValue("(iO)", positionalCount, keywordNames))});
}

}  // namespace pyfence::runtime
