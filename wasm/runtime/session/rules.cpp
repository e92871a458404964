#include "runtime/session/rules.h"

#include <algorithm>
#include <array>

#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

// CPython reads these itself, for a docstring, `class` and `import`.
constexpr auto kImplicitBuiltins = std::to_array<std::string_view>({"__doc__", "__build_class__", "__import__"});

}  // namespace

Ref selectGrantedBuiltins(const Rules& rules) {
  Ref granted = stealOrThrow(PyDict_New());
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(rules.availableBuiltins, &position, &key, &value);) {
    const std::string_view name = getUtf8(key);
    if (std::ranges::contains(kImplicitBuiltins, name) || rules.profile.providesBuiltin(name)) {
      checkStatus(PyDict_SetItem(granted, key, value));
    }
  }
  return granted;
}

}  // namespace pyfence::runtime
