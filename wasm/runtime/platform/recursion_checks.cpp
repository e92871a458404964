#include "runtime/platform/recursion_checks.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "runtime/cpython/call.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/platform/stack_limit.h"

namespace pyfence::runtime {
namespace {

constexpr std::size_t kDeallocatorPaddingBytes = 256;
// Per level of nested data. It allows over 1,000 levels, and the native stack holds about 2,500.
constexpr std::size_t kNestingPaddingBytes = 96;

PyTypeObject* dequeType = nullptr;

// Returns how many more levels of nested data fit within the stack limit.
std::ptrdiff_t countRemainingLevels() {
  return countRemainingStackBytes() / static_cast<std::ptrdiff_t>(kNestingPaddingBytes);
}

// Swapped with a slot function in the function table, so a call through its own address reaches the original. CPython
// compares slots by address, so the slot itself must not change.
template <std::size_t paddingBytes, std::size_t index, typename Result, typename... Arguments>
Result callPadded(Arguments... arguments) {
  struct Padding {
    std::array<char, paddingBytes> bytes;
    // Keeps the padding from being optimized away, and differs for each `index` so that the functions are not merged.
    ~Padding() { asm volatile("" : : "r"(&bytes[index]) : "memory"); }
  } padding;
  Result (*const volatile original)(Arguments...) noexcept =
      reinterpret_cast<Result (*)(Arguments...) noexcept>(callPadded<paddingBytes, index, Result, Arguments...>);
  return original(arguments...);
}

template <typename Function>
void swapFunctions(Function* first, Function* second) {
  const auto eraseType = [](Function* function) {
    return reinterpret_cast<destructor>(reinterpret_cast<void (*)()>(function));
  };
  pyfence_swap_functions(eraseType(first), eraseType(second));
}

template <std::size_t paddingBytes, std::size_t count, typename Result, typename... Arguments>
void padSlots(const std::array<const PyTypeObject*, count>& types, Result (*PyTypeObject::*member)(Arguments...)) {
  [&]<std::size_t... index>(std::index_sequence<index...>) {
    (swapFunctions(types[index]->*member, callPadded<paddingBytes, index, Result, Arguments...>), ...);
  }(std::make_index_sequence<count>());
}

// Swapped in the function table with the tuple's hash function, which has no recursion check.
Py_hash_t hashTupleChecked(PyObject* tuple) {
  std::array<char, kNestingPaddingBytes / 2> padding;
  if (countRemainingLevels() < 0) {
    PyErr_SetString(PyExc_RecursionError, "maximum recursion depth exceeded while hashing a tuple");
    return -1;
  }
  const volatile hashfunc original = hashTupleChecked;
  const Py_hash_t hash = original(tuple);
  asm volatile("" : : "r"(padding.data()) : "memory");
  return hash;
}

// Whether the JSON value at the start of `text` nests more than `maxDepth` arrays and objects.
template <typename Character>
bool exceedsDepth(std::span<const Character> text, std::ptrdiff_t maxDepth) {
  std::ptrdiff_t depth = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const Character character = text[index];
    if (character == '"') {
      for (++index; index < text.size() && text[index] != '"'; ++index) index += text[index] == '\\';
    } else if (character == '[' || character == '{') {
      if (++depth > maxDepth) return true;
    } else if (character == ']' || character == '}') {
      --depth;
    }
    if (depth <= 0) break;
  }
  return false;
}

bool isJsonTooDeep(PyObject* text, Py_ssize_t start) {
  const std::ptrdiff_t maxDepth = countRemainingLevels();
  const Py_ssize_t length = PyUnicode_GET_LENGTH(text) - start;
  if (start < 0 || length <= std::max<std::ptrdiff_t>(maxDepth, 0)) return false;
  const auto scan = [&]<typename Character>(const Character* data) {
    return exceedsDepth(std::span(data + start, static_cast<std::size_t>(length)), maxDepth);
  };
  if (PyUnicode_KIND(text) == PyUnicode_1BYTE_KIND) return scan(PyUnicode_1BYTE_DATA(text));
  return PyUnicode_KIND(text) == PyUnicode_2BYTE_KIND ? scan(PyUnicode_2BYTE_DATA(text))
                                                      : scan(PyUnicode_4BYTE_DATA(text));
}

ternaryfunc scanJson = nullptr;

PyObject* scanJsonChecked(PyObject* scanner, PyObject* args, PyObject* keywords) {
  static constexpr std::array<const char*, 3> kNames = {"string", "idx", nullptr};
  PyObject* text = nullptr;
  Py_ssize_t start = 0;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "On:scan_once", kNames.data(), &text, &start)) return nullptr;
  if (!isStackProtected() || !PyUnicode_Check(text) || !isJsonTooDeep(text, start)) {
    return scanJson(scanner, args, keywords);
  }
  PyErr_SetString(PyExc_RecursionError, "maximum recursion depth exceeded while decoding a JSON document");
  return nullptr;
}

}  // namespace

void padDeallocators() {
  // Every class that Python code defines shares the deallocator of this one.
  const auto* heapClass = reinterpret_cast<PyTypeObject*>(getRefusalType());
  const std::array<const PyTypeObject*, 6> types = {
      heapClass, &PyList_Type, &PyTuple_Type, &PyDict_Type, &PySet_Type, &PyCell_Type,
  };
  padSlots<kDeallocatorPaddingBytes>(types, &PyTypeObject::tp_dealloc);
}

void prepareRecursionChecks() {
  dequeType = reinterpret_cast<PyTypeObject*>(importAttribute("collections", "deque").get());
  auto* scannerType = reinterpret_cast<PyTypeObject*>(importAttribute("_json", "make_scanner").get());
  scanJson = std::exchange(scannerType->tp_call, scanJsonChecked);
}

void padRecursiveSlots() {
  const std::array<const PyTypeObject*, 6> types = {
      &PyList_Type, &PyTuple_Type, &PyDict_Type, &PySet_Type, &PySlice_Type, dequeType,
  };
  padSlots<kNestingPaddingBytes>(types, &PyTypeObject::tp_richcompare);
  padSlots<kNestingPaddingBytes>(types, &PyTypeObject::tp_repr);
  swapFunctions(PyTuple_Type.tp_hash, hashTupleChecked);
}

}  // namespace pyfence::runtime
