// Reference ownership and error checks for CPython's C API.
#pragma once

#include <Python.h>

#include <string>
#include <utility>

namespace pyfence::runtime {

// Thrown when a Python exception has been set.
struct PythonError {};

class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : object_(Py_XNewRef(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  // Takes ownership of a new reference, which may be null.
  static Ref steal(PyObject* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }

  [[nodiscard]] PyObject* get() const { return object_; }
  operator PyObject*() const { return object_; }  // NOLINT(google-explicit-constructor)
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_ = nullptr;
};

// Takes ownership of the result of a C API call. Throws if it is null, which means that an exception is set.
inline Ref stealOrThrow(PyObject* object) {
  if (!object) throw PythonError{};
  return Ref::steal(object);
}

inline Ref borrow(PyObject* object) { return Ref::steal(Py_XNewRef(object)); }

// Returns the `result` of a C API call. Throws if it is negative, which means that an exception is set.
template <typename Number>
Number checkStatus(Number result) {
  if (result < 0) throw PythonError{};
  return result;
}

[[noreturn]] inline void throwPythonError(PyObject* type, const std::string& message) {
  PyErr_SetString(type, message.c_str());
  throw PythonError{};
}

}  // namespace pyfence::runtime
