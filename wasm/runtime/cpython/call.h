// Attribute reads, imports and calls.
#pragma once

#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {

inline Ref getAttribute(PyObject* object, const char* name) {
  return stealOrThrow(PyObject_GetAttr(object, borrow(internString(name))));
}
// Returns null if `object` has no such attribute.
inline Ref findAttribute(PyObject* object, PyObject* name) {
  PyObject* found = nullptr;
  checkStatus(PyObject_GetOptionalAttr(object, name, &found));
  return Ref::steal(found);
}
inline Ref importAttribute(const char* module, const char* name) {
  return stealOrThrow(PyImport_ImportModuleAttrString(module, name));
}

template <typename... Arguments>
Ref callFunction(PyObject* function, const Arguments&... arguments) {
  return stealOrThrow(PyObject_CallFunctionObjArgs(function, static_cast<PyObject*>(arguments)..., nullptr));
}

}  // namespace pyfence::runtime
