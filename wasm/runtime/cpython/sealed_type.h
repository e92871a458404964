// Python types that are implemented in C++.
#pragma once

#include <new>
#include <utility>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Creates a type that Python code cannot instantiate, subclass or modify. `slots` ends with a zero entry.
inline PyTypeObject* createSealedType(const char* name, int size, PyType_Slot* slots) {
  PyType_Spec spec{name, size, 0, Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  return reinterpret_cast<PyTypeObject*>(stealOrThrow(PyType_FromSpec(&spec)).release());
}

template <typename Function>
PyType_Slot defineSlot(int id, Function* function) noexcept {
  return {id, reinterpret_cast<void*>(function)};
}

// A Python object of a sealed type that holds a C++ value.
template <typename Value>
struct Box {
  PyObject head;
  Value value;

  static Ref create(PyTypeObject* type, Value content) {
    Ref object = stealOrThrow(PyType_GenericAlloc(type, 0));
    new (&getValue(object)) Value(std::move(content));
    return object;
  }
  static Value& getValue(PyObject* object) { return reinterpret_cast<Box*>(object)->value; }
  static void destroy(PyObject* object) {
    PyTypeObject* type = Py_TYPE(object);
    getValue(object).~Value();
    type->tp_free(object);
    Py_DECREF(type);
  }
};

}  // namespace pyfence::runtime
