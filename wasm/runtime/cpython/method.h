// Exposes C++ functions to Python.
#pragma once

#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

using Args = std::span<PyObject* const>;

inline void expectArguments(Args args, std::size_t minCount, std::size_t maxCount, const char* function) {
  if (args.size() >= minCount && args.size() <= maxCount) return;
  const std::string count = std::to_string(minCount) + (maxCount > minCount ? " to " + std::to_string(maxCount) : "");
  throwPythonError(PyExc_TypeError,
                   std::string(function) + " expected " + count + " arguments, got " + std::to_string(args.size()));
}

// Returns a method table entry for `Ref function(Args)` or `Ref function(PyObject* args, PyObject* keywords)`.
template <auto function>
PyMethodDef defineMethod(const char* name) noexcept {
  const auto eraseType = [](auto* pointer) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(pointer));
  };
  if constexpr (std::is_invocable_v<decltype(function), Args>) {
    const auto adapter = [](PyObject*, PyObject* const* args, Py_ssize_t count) {
      return translateExceptions([&] { return function(Args(args, static_cast<std::size_t>(count))); });
    };
    return {name, eraseType(+adapter), METH_FASTCALL, nullptr};
  } else {
    const auto adapter = [](PyObject*, PyObject* args, PyObject* keywords) {
      return translateExceptions([&] { return function(args, keywords); });
    };
    return {name, eraseType(+adapter), METH_VARARGS | METH_KEYWORDS, nullptr};
  }
}

// Returns the single Python object for `function`, which is never freed.
template <auto function>
PyObject* getFunctionObject(const char* name) {
  static PyMethodDef definition = defineMethod<function>(name);
  static PyObject* const object = stealOrThrow(PyCFunction_New(&definition, nullptr)).release();
  return object;
}

// Replaces the C function of a builtin in place, which affects every reference to it. Returns the previous C function.
template <typename Function>
Function replaceBuiltin(const char* name, Function replacement) {
  PyMethodDef* definition = reinterpret_cast<PyCFunctionObject*>(importAttribute("builtins", name).get())->m_ml;
  return std::exchange(reinterpret_cast<Function&>(definition->ml_meth), replacement);
}

}  // namespace pyfence::runtime
