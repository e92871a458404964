#include "runtime/platform/word_size.h"

#include <algorithm>
#include <array>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/paths.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/platform/limit_arguments.h"
#include "runtime/session/session.h"
#include "runtime/session/taint.h"

namespace pyfence::runtime {
namespace {

// sys.maxsize

bool isCalledByLibrary() {
  const PyCodeObject* code = findRunningCode();
  return !code || isLibraryFile(getUtf8(code->co_filename));
}

// `sys.__getattr__`
Ref getSysAttribute(Args args) {
  expectArguments(args, 1, 1, "__getattr__");
  if (getUtf8(args[0]) != "maxsize") {
    throwPythonError(PyExc_AttributeError, "module 'sys' has no attribute '" + std::string(getUtf8(args[0])) + "'");
  }
  return stealOrThrow(PyLong_FromLongLong(isCalledByLibrary() ? PY_SSIZE_T_MAX : kDesktopMaxSize));
}

// `sys.__dir__`
Ref listSysAttributes(Args /*args*/) {
  Ref names = stealOrThrow(PyDict_Keys(PyModule_GetDict(stealOrThrow(PyImport_ImportModule("sys")))));
  checkStatus(PyList_Append(names, internString("maxsize")));
  return names;
}

void patchMaxSize() {
  checkStatus(PySys_SetObject("maxsize", nullptr));
  const Ref exported = stealOrThrow(PyList_New(0));
  for (PyObject* name : Iteration(listSysAttributes({}))) {
    if (!getUtf8(name).starts_with('_')) checkStatus(PyList_Append(exported, name));
  }
  checkStatus(PySys_SetObject("__all__", exported));
  checkStatus(PySys_SetObject("__getattr__", getFunctionObject<getSysAttribute>("__getattr__")));
  checkStatus(PySys_SetObject("__dir__", getFunctionObject<listSysAttributes>("__dir__")));
}

// len(range(...))

// The interpreter inlines a call of the function in this variable, and cannot return a length beyond PY_SSIZE_T_MAX.
PyObject** inlinedLen = nullptr;

// Locates `callable_cache.len` in the interpreter's state, whose layout is in no public header.
PyObject** findInlinedLen() {
  constexpr std::size_t kMaxStateWords = 100'000;
  const std::array cached = {importAttribute("builtins", "isinstance").get(), importAttribute("builtins", "len").get(),
                             getAttribute(importAttribute("builtins", "list"), "append").get()};
  const std::span state(reinterpret_cast<PyObject**>(PyInterpreterState_Get()), kMaxStateWords);
  const auto found = std::ranges::search(state, cached);
  if (found.empty()) throwPythonError(PyExc_SystemError, "the interpreter's callable cache was not found");
  return &found[1];
}

// Whether `object` is a range whose length exceeds PY_SSIZE_T_MAX. Leaves no error set.
bool isOverlongRange(PyObject* object) {
  if (!PyRange_Check(object) || PyObject_Length(object) >= 0) return false;
  PyErr_Clear();
  return true;
}

void patchRangeLength() {
  inlinedLen = findInlinedLen();
  static const vectorcallfunc originalRangeCall = std::exchange(
      PyRange_Type.tp_vectorcall, [](PyObject* type, PyObject* const* args, std::size_t count, PyObject* keywords) {
        PyObject* range = originalRangeCall(type, args, count, keywords);
        const auto isSmall = [](PyObject* bound) { return PyLong_CheckExact(bound) && !isLargeInteger(bound); };
        if (range && !std::ranges::all_of(Args(args, PyVectorcall_NARGS(count)), isSmall) && isOverlongRange(range)) {
          *inlinedLen = nullptr;
          if (findSession()) markTainted();
        }
        return range;
      });
  static const PyCFunction originalLen = replaceBuiltin<PyCFunction>("len", [](PyObject* self, PyObject* object) {
    if (!isOverlongRange(object)) return originalLen(self, object);
    return translateExceptions([&] {
      const Ref last = stealOrThrow(PyObject_GetItem(object, stealOrThrow(PyLong_FromLong(-1))));
      Ref length = stealOrThrow(
          PyNumber_Add(callFunction(getAttribute(object, "index"), last), stealOrThrow(PyLong_FromLong(1))));
      checkStatus(PyLong_AsLongLong(length));
      return length;
    });
  });
}

}  // namespace

void emulateDesktopWordSize() {
  patchMaxSize();
  patchLimitArguments();
  patchRangeLength();
}

}  // namespace pyfence::runtime
