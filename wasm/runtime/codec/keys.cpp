#include "runtime/codec/keys.h"

#include <cmath>

#include "runtime/cpython/values.h"

namespace pyfence::runtime::codec {
namespace {

bool hasSurrogate(PyObject* text) {
  if (PyUnicode_KIND(text) == PyUnicode_1BYTE_KIND) return false;
  for (Py_ssize_t index = 0; index < PyUnicode_GET_LENGTH(text); ++index) {
    if (Py_UNICODE_IS_SURROGATE(PyUnicode_READ_CHAR(text, index))) return true;
  }
  return false;
}

// A hashable object with Python's own equality. It is equal for two keys whenever they are one key in JavaScript.
Ref createIdentity(PyObject* key) {
  if (PyUnicode_Check(key)) return stealOrThrow(PyUnicode_AsEncodedString(key, "utf-16-le", "surrogatepass"));
  if (PyLong_Check(key) && !PyBool_Check(key)) return stealOrThrow(PyLong_Type.tp_as_number->nb_int(key));
  if (!PyFloat_Check(key)) return stealOrThrow(PyTuple_Pack(1, stealOrThrow(PyLong_FromVoidPtr(key)).get()));
  const double number = PyFloat_AS_DOUBLE(key);
  return stealOrThrow(std::isnan(number) ? PyTuple_New(0) : PyFloat_FromDouble(number));
}

}  // namespace

bool isCollisionFree(PyObject* key) {
  if (PyUnicode_CheckExact(key)) return !hasSurrogate(key);
  if (PyFloat_CheckExact(key)) return !std::isnan(PyFloat_AS_DOUBLE(key));
  return PyLong_CheckExact(key) || PyTuple_CheckExact(key) || PyFrozenSet_CheckExact(key) || PyBytes_CheckExact(key) ||
         PyBool_Check(key) || key == Py_None;
}

KeyIdentities::KeyIdentities(PyObject* keys) {
  for (PyObject* key : getItems(keys)) {
    if (isCollisionFree(key)) reserve(key);
  }
}

bool KeyIdentities::reserve(PyObject* plainKey) {
  const Py_ssize_t previousSize = PySet_GET_SIZE(identities_.get());
  checkStatus(PyList_Append(objects_, plainKey));
  checkStatus(PySet_Add(identities_, createIdentity(plainKey)));
  return PySet_GET_SIZE(identities_.get()) > previousSize;
}

}  // namespace pyfence::runtime::codec
