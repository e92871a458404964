// Converts C++ exceptions to Python exceptions.
#pragma once

#include <exception>
#include <new>

#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {

// Every function that CPython calls must use this, because an escaping C++ exception would crash the interpreter.
// Returns the new reference from `body`, or null with a Python exception set.
template <typename Body>
PyObject* translateExceptions(Body body) noexcept {
  try {
    return body().release();
  } catch (const PythonError&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
    return nullptr;
  }
}

// As translateExceptions, for a `body` with no result. Returns 0, or -1 with a Python exception set.
template <typename Body>
int translateToStatus(Body body) noexcept {
  return Ref::steal(translateExceptions([&] { return body(), getNone(); })) ? 0 : -1;
}

// Returns whether `body` succeeded. An exception that it raised is cleared.
template <typename Body>
bool ignoreErrors(Body body) noexcept {
  const int status = translateToStatus(body);
  PyErr_Clear();
  return status == 0;
}

}  // namespace pyfence::runtime
