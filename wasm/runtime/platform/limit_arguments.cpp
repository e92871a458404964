#include "runtime/platform/limit_arguments.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

// The replacement for an argument beyond PY_SSIZE_T_MAX.
enum class Substitute : std::uint8_t {
  MaxSize,
  // A read allocates its size in advance.
  MinusOne,
  // For a limit that can be read back. Only `sys.maxsize` itself is replaced, and reads back as that.
  ExactMaxSize,
  // An iterator can pass PY_SSIZE_T_MAX, so only a count that takes days to reach is replaced.
  None,
};

// Null if `argument` needs no substitute, or is too large for a desktop too.
[[gnu::cold]] Ref findSubstitute(PyObject* argument, Substitute substitute) {
  constexpr long long kUnreachableCount = 1'000'000'000'000;
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(argument, &overflow);
  if (overflow != 0) return {};
  if (value < PY_SSIZE_T_MIN) return stealOrThrow(PyLong_FromSsize_t(-PY_SSIZE_T_MAX));
  if (value <= PY_SSIZE_T_MAX) return {};
  if (substitute == Substitute::None) return value >= kUnreachableCount ? getNone() : Ref();
  if (substitute == Substitute::ExactMaxSize && value != kDesktopMaxSize) return {};
  return stealOrThrow(PyLong_FromSsize_t(substitute == Substitute::MinusOne ? -1 : PY_SSIZE_T_MAX));
}

// A function whose integer arguments are all limits or indices, except the one at `valueIndex`.
struct LimitedFunction {
  const char* module;
  // Null for a function of the module.
  const char* type;
  const char* name;
  Substitute substitute = Substitute::MaxSize;
  std::size_t valueIndex = SIZE_MAX;
};

constexpr auto kLimitedFunctions = std::to_array<LimitedFunction>({
    {"builtins", "str", "split"},
    {"builtins", "str", "rsplit"},
    {"builtins", "str", "replace"},
    {"builtins", "bytes", "split"},
    {"builtins", "bytes", "rsplit"},
    {"builtins", "bytes", "replace"},
    {"builtins", "bytearray", "split"},
    {"builtins", "bytearray", "rsplit"},
    {"builtins", "bytearray", "replace"},
    {"builtins", "list", "insert", Substitute::MaxSize, 1},
    {"collections", "deque", "insert", Substitute::MaxSize, 1},
    {"re", "Pattern", "sub"},
    {"re", "Pattern", "subn"},
    {"re", "Pattern", "split"},
    {"re", "Pattern", "search"},
    {"re", "Pattern", "match"},
    {"re", "Pattern", "fullmatch"},
    {"re", "Pattern", "findall"},
    {"re", "Pattern", "finditer"},
    {"_io", "_IOBase", "readline", Substitute::MinusOne},
    {"_io", "_IOBase", "readlines", Substitute::MinusOne},
    {"_io", "FileIO", "read", Substitute::MinusOne},
    {"_io", "BufferedReader", "read", Substitute::MinusOne},
    {"_io", "BufferedReader", "read1", Substitute::MinusOne},
    {"_io", "BufferedReader", "readline", Substitute::MinusOne},
    {"_io", "BufferedRandom", "read", Substitute::MinusOne},
    {"_io", "BufferedRandom", "read1", Substitute::MinusOne},
    {"_io", "BufferedRandom", "readline", Substitute::MinusOne},
    {"_io", "TextIOWrapper", "read", Substitute::MinusOne},
    {"_io", "TextIOWrapper", "readline", Substitute::MinusOne},
    {"_io", "StringIO", "read", Substitute::MinusOne},
    {"_io", "StringIO", "readline", Substitute::MinusOne},
    {"_io", "BytesIO", "read", Substitute::MinusOne},
    {"_io", "BytesIO", "read1", Substitute::MinusOne},
    {"_io", "BytesIO", "readline", Substitute::MinusOne},
    {"_io", "BytesIO", "readlines", Substitute::MinusOne},
    {"sys", nullptr, "setrecursionlimit"},
    {"sys", nullptr, "set_int_max_str_digits"},
});

std::array<PyMethodDef, kLimitedFunctions.size()> originalFunctions;

PyObject* callOriginal(const PyMethodDef& original, PyObject* self, PyTypeObject* type, PyObject* const* args,
                       Py_ssize_t count, PyObject* keywords) {
  const auto erased = reinterpret_cast<void (*)()>(original.ml_meth);
  if (original.ml_flags & METH_O) return original.ml_meth(self, args[0]);
  if (original.ml_flags & METH_METHOD) return reinterpret_cast<PyCMethod>(erased)(self, type, args, count, keywords);
  if (!(original.ml_flags & METH_KEYWORDS)) return reinterpret_cast<PyCFunctionFast>(erased)(self, args, count);
  return reinterpret_cast<PyCFunctionFastWithKeywords>(erased)(self, args, count, keywords);
}

[[gnu::cold, gnu::noinline]] PyObject* callWithSubstitutes(std::size_t index, PyObject* self, PyTypeObject* type,
                                                           Args args, Py_ssize_t count, PyObject* keywords) {
  return translateExceptions([&] {
    const LimitedFunction& function = kLimitedFunctions[index];
    const Ref replaced = stealOrThrow(PyList_New(0));
    for (std::size_t argumentIndex = 0; argumentIndex < args.size(); ++argumentIndex) {
      const bool isLimit = argumentIndex != function.valueIndex && isLargeInteger(args[argumentIndex]);
      const Ref substitute = isLimit ? findSubstitute(args[argumentIndex], function.substitute) : Ref();
      checkStatus(PyList_Append(replaced, substitute ? substitute.get() : args[argumentIndex]));
    }
    return stealOrThrow(callOriginal(originalFunctions[index], self, type, getItems(replaced).data(), count, keywords));
  });
}

[[gnu::noinline]] PyObject* callWithLimitArguments(std::size_t index, PyObject* self, PyTypeObject* type,
                                                   PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
  const Args allArguments(args, static_cast<std::size_t>(count + (keywords ? PyTuple_GET_SIZE(keywords) : 0)));
  if (std::ranges::any_of(allArguments, isLargeInteger)) {
    return callWithSubstitutes(index, self, type, allArguments, count, keywords);
  }
  return callOriginal(originalFunctions[index], self, type, args, count, keywords);
}

// Returns the replacement that has the calling convention `flags`.
template <std::size_t index>
PyCFunction selectReplacement(int flags) {
  using Arguments = PyObject* const*;
  if (flags & METH_O) {
    return [](PyObject* self, PyObject* argument) {
      return callWithLimitArguments(index, self, nullptr, &argument, 1, nullptr);
    };
  }
  const auto withType = [](PyObject* self, PyTypeObject* type, Arguments args, Py_ssize_t count, PyObject* keywords) {
    return callWithLimitArguments(index, self, type, args, count, keywords);
  };
  const auto withKeywords = [](PyObject* self, Arguments args, Py_ssize_t count, PyObject* keywords) {
    return callWithLimitArguments(index, self, nullptr, args, count, keywords);
  };
  const auto positional = [](PyObject* self, Arguments args, Py_ssize_t count) {
    return callWithLimitArguments(index, self, nullptr, args, count, nullptr);
  };
  if (!(flags & METH_FASTCALL)) {
    throwPythonError(PyExc_SystemError, std::string("cannot patch ") + kLimitedFunctions[index].name);
  }
  if (flags & METH_METHOD) return _PyCFunction_CAST(+withType);
  return flags & METH_KEYWORDS ? _PyCFunction_CAST(+withKeywords) : _PyCFunction_CAST(+positional);
}

[[gnu::noinline]] void patchLimitedFunction(std::size_t index, PyCFunction (*select)(int)) {
  const auto& [module, type, name, substitute, valueIndex] = kLimitedFunctions[index];
  const Ref function = type ? getAttribute(importAttribute(module, type), name) : importAttribute(module, name);
  PyMethodDef* definition = type ? reinterpret_cast<PyMethodDescrObject*>(function.get())->d_method
                                 : reinterpret_cast<PyCFunctionObject*>(function.get())->m_ml;
  originalFunctions[index] = *definition;
  definition->ml_meth = select(definition->ml_flags);
}

// Returns the tuple `args` with substitutes for all but its first item, which is an iterable or a value.
Ref substituteLimits(PyObject* args, Substitute substitute) {
  const Args arguments = getItems(args);
  if (arguments.empty() || std::ranges::none_of(arguments.subspan(1), isLargeInteger)) return borrow(args);
  const Ref replaced = createList({arguments[0]});
  for (std::size_t argumentIndex = 1; argumentIndex < arguments.size(); ++argumentIndex) {
    // Of islice's start, stop and step, only stop is a limit.
    const bool isLimit =
        isLargeInteger(arguments[argumentIndex]) && argumentIndex == std::min<std::size_t>(arguments.size() - 1, 2);
    const Ref limit = isLimit ? findSubstitute(arguments[argumentIndex], substitute) : Ref();
    checkStatus(PyList_Append(replaced, limit ? limit.get() : arguments[argumentIndex]));
  }
  return stealOrThrow(PyList_AsTuple(replaced));
}

PyTypeObject* importType(const char* module, const char* name) {
  return reinterpret_cast<PyTypeObject*>(importAttribute(module, name).get());
}

void patchIterators() {
  static const newfunc createSlice = std::exchange(
      importType("itertools", "islice")->tp_new, [](PyTypeObject* type, PyObject* args, PyObject* keywords) {
        return translateExceptions(
            [&] { return stealOrThrow(createSlice(type, substituteLimits(args, Substitute::None), keywords)); });
      });
  static const newfunc createRepeat = std::exchange(importType("itertools", "repeat")->tp_new,
                                                    [](PyTypeObject* type, PyObject* args, PyObject* keywords) {
                                                      return translateExceptions([&] {
                                                        Ref replaced = substituteLimits(args, Substitute::None);
                                                        // repeat has no value of `times` that means no limit.
                                                        if (replaced != args && getItems(replaced).back() == Py_None) {
                                                          replaced = stealOrThrow(PyTuple_GetSlice(args, 0, 1));
                                                        }
                                                        return stealOrThrow(createRepeat(type, replaced, keywords));
                                                      });
                                                    });
}

initproc originalDequeInit = nullptr;

int initializeDeque(PyObject* self, PyObject* args, PyObject* keywords) {
  return translateToStatus([&] {
    Ref namedArguments = borrow(keywords);
    PyObject* limit = keywords ? PyDict_GetItem(keywords, internString("maxlen")) : nullptr;
    if (const Ref substitute =
            limit && isLargeInteger(limit) ? findSubstitute(limit, Substitute::ExactMaxSize) : Ref()) {
      namedArguments = stealOrThrow(PyDict_Copy(keywords));
      setItem(namedArguments, "maxlen", substitute);
    }
    checkStatus(originalDequeInit(self, substituteLimits(args, Substitute::ExactMaxSize), namedArguments));
  });
}

// Reverses the substitution of ExactMaxSize.
Ref restoreLimit(const Ref& limit) {
  const bool isMaxSize = PyLong_Check(limit.get()) && PyLong_AsSsize_t(limit) == PY_SSIZE_T_MAX;
  return isMaxSize ? stealOrThrow(PyLong_FromLongLong(kDesktopMaxSize)) : limit;
}

void patchDeque() {
  PyTypeObject* type = importType("collections", "deque");
  PyObject* typeObject = reinterpret_cast<PyObject*>(type);
  originalDequeInit = std::exchange(type->tp_init, initializeDeque);
  // Subclasses take their slot from the descriptor.
  reinterpret_cast<PyWrapperDescrObject*>(getAttribute(typeObject, "__init__").get())->d_wrapped =
      reinterpret_cast<void*>(initializeDeque);
  static const getter getMaxLength = std::exchange(
      reinterpret_cast<PyGetSetDescrObject*>(getAttribute(typeObject, "maxlen").get())->d_getset->get,
      [](PyObject* self, void* closure) {
        return translateExceptions([&] { return restoreLimit(stealOrThrow(getMaxLength(self, closure))); });
      });
}

void patchFieldSizeLimit() {
  static PyCFunctionFastWithKeywords original = nullptr;
  const auto replacement = [](PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    return translateExceptions([&] {
      const bool isLarge = count + (keywords ? PyTuple_GET_SIZE(keywords) : 0) == 1 && isLargeInteger(args[0]);
      const Ref substitute = isLarge ? findSubstitute(args[0], Substitute::ExactMaxSize) : Ref();
      PyObject* limit = substitute;
      return restoreLimit(stealOrThrow(original(self, limit ? &limit : args, count, keywords)));
    });
  };
  PyMethodDef* definition =
      reinterpret_cast<PyCFunctionObject*>(importAttribute("_csv", "field_size_limit").get())->m_ml;
  original = std::exchange(reinterpret_cast<PyCFunctionFastWithKeywords&>(definition->ml_meth), +replacement);
}

}  // namespace

void patchLimitArguments() {
  []<std::size_t... index>(std::index_sequence<index...>) {
    (patchLimitedFunction(index, selectReplacement<index>), ...);
  }(std::make_index_sequence<kLimitedFunctions.size()>());
  patchIterators();
  patchDeque();
  patchFieldSizeLimit();
}

}  // namespace pyfence::runtime
