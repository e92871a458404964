// Conversions between C++ values and built-in Python types.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

inline Ref getNone() { return borrow(Py_None); }
inline Ref createBool(bool value) { return borrow(value ? Py_True : Py_False); }
inline Ref createString(std::string_view text) {
  return stealOrThrow(PyUnicode_FromStringAndSize(text.data(), std::ssize(text)));
}
inline Ref createBytes(std::string_view data) {
  return stealOrThrow(PyBytes_FromStringAndSize(data.data(), std::ssize(data)));
}

// The result is valid as long as `object` is alive.
inline std::string_view getUtf8(PyObject* object) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (!text) throw PythonError{};
  return {text, static_cast<std::size_t>(size)};
}

inline std::string_view getBytes(PyObject* object) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  checkStatus(PyBytes_AsStringAndSize(object, &data, &size));
  return {data, static_cast<std::size_t>(size)};
}

inline double toDouble(PyObject* object) {
  const double number = PyFloat_AsDouble(object);
  if (number == -1 && PyErr_Occurred()) throw PythonError{};
  return number;
}

inline std::size_t toSize(PyObject* number) { return static_cast<std::size_t>(std::min(toDouble(number), 2e9)); }

// `sequence` must be a list or a tuple, and must not change while the result is in use.
inline std::span<PyObject* const> getItems(PyObject* sequence) {
  return {PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(PySequence_Fast_GET_SIZE(sequence))};
}

inline Ref createList(std::initializer_list<PyObject*> items) {
  Ref list = stealOrThrow(PyList_New(0));
  for (PyObject* element : items) checkStatus(PyList_Append(list, element));
  return list;
}

// Returns a list of the keys of all `mappings`. Skips a null mapping.
inline Ref collectKeys(std::initializer_list<PyObject*> mappings) {
  Ref keys = stealOrThrow(PyList_New(0));
  for (PyObject* element : mappings) {
    if (element) checkStatus(PyList_Extend(keys, stealOrThrow(PyMapping_Keys(element))));
  }
  return keys;
}

// Returns a borrowed, interned str for `literal`, which must never change: the cache is keyed by its address.
inline PyObject* internString(const char* literal) {
  static std::array<std::pair<const char*, PyObject*>, 512> cache{};
  auto& [address, text] = cache[reinterpret_cast<std::uintptr_t>(literal) % cache.size()];
  if (address != literal) {
    Py_XSETREF(text, stealOrThrow(PyUnicode_InternFromString(literal)).release());
    address = literal;
  }
  return text;
}

inline Ref getItem(PyObject* mapping, const char* key) {
  return stealOrThrow(PyObject_GetItem(mapping, borrow(internString(key))));
}
inline void setItem(PyObject* dict, const char* key, PyObject* value) {
  checkStatus(PyDict_SetItem(dict, internString(key), value));
}
inline Ref createDict(std::initializer_list<std::pair<const char*, PyObject*>> entries) {
  Ref dict = stealOrThrow(PyDict_New());
  for (const auto& [key, value] : entries) setItem(dict, key, value);
  return dict;
}

}  // namespace pyfence::runtime
