#include "runtime/gates/library_writes.h"

// The public API builds a frame object and a locals proxy to read one argument, which costs more than most methods do.
#define Py_BUILD_CORE
#include <internal/pycore_interpframe_structs.h>
#undef Py_BUILD_CORE
#include <opcode.h>

#include <algorithm>
#include <bit>
#include <ranges>

#include "runtime/cpython/call.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/paths.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/gates/callers.h"
#include "runtime/limits/budget.h"
#include "runtime/session/session.h"
#include "support/strings.h"

namespace pyfence::runtime {
namespace {

using Frame = _PyInterpreterFrame;
// Bit i stands for parameter i.
using ParameterMask = std::uintptr_t;

constexpr int kMaxParameterCount = 32;
// CO_FAST_CELL and Py_TAG_BITS, from CPython's pycore_code.h and pycore_stackref.h.
constexpr char kCellKind = 0x40;
constexpr std::uintptr_t kReferenceTagBits = 3;

template <typename Object = PyObject>
Object* dereference(_PyStackRef reference) {
  return std::bit_cast<Object*>(reference.bits & ~kReferenceTagBits);
}

PyTypeObject* asType(PyObject* object) { return reinterpret_cast<PyTypeObject*>(object); }
PyCodeObject* getCode(const Frame& frame) { return dereference<PyCodeObject>(frame.f_executable); }
int countParameters(const PyCodeObject& code) { return code.co_argcount + code.co_kwonlyargcount; }

// Null if the variable is unbound.
PyObject* getLocal(const Frame& frame, int index) {
  PyObject* value = dereference(static_cast<const _PyStackRef*>(frame.localsplus)[index]);
  const bool isCell = (PyBytes_AS_STRING(getCode(frame)->co_localspluskinds)[index] & kCellKind) != 0;
  return value && isCell && PyCell_Check(value) ? PyCell_GET(value) : value;
}

// Skips the interpreter's own shim frames, which have no function.
const Frame* getCaller(const Frame& frame) {
  const Frame* caller = frame.previous;
  while (caller && (caller->owner >= FRAME_OWNED_BY_INTERPRETER || !PyFunction_Check(dereference(caller->f_funcobj)))) {
    caller = caller->previous;
  }
  return caller;
}

// A dataclass with a field named `self` uses the second name.
bool hasSelfParameter(const PyCodeObject& code) {
  if (code.co_argcount == 0) return false;
  const std::string_view name = getUtf8(PyTuple_GET_ITEM(code.co_localsplusnames, 0));
  return name == "self" || name == "__dataclass_self__";
}

// The parameters `p` in `p.x = y`, `p.x += y`, `del p.x`, `setattr(p, ...)`, `object.__setattr__(p, ...)` and the
// corresponding deletions, and `self` in `self.__dict__`.
ParameterMask findWrittenParameters(PyCodeObject* code) {
  const int parameterCount = std::min(countParameters(*code), kMaxParameterCount);
  if (parameterCount == 0) return 0;
  const UnlimitedAllocationScope unlimited;
  const Ref bytecode = stealOrThrow(PyCode_GetCode(code));
  const std::string_view units = getBytes(bytecode);
  ParameterMask mask = 0;
  const auto mark = [&](int index) { mask |= index >= 0 && index < parameterCount ? ParameterMask{1} << index : 0; };
  const auto getName = [&](int index) { return getUtf8(PyTuple_GET_ITEM(code->co_names, index)); };
  // The local that the previous instruction left on top of the stack, or -1.
  int topLocal = -1;
  bool followsSetter = false;
  int argument = 0;
  for (std::size_t offset = 0; offset < units.size(); offset += 2) {
    const int opcode = static_cast<unsigned char>(units[offset]);
    if (opcode == CACHE) continue;
    argument = (argument << 8) | static_cast<unsigned char>(units[offset + 1]);
    if (opcode == EXTENDED_ARG) continue;
    const int operand = std::exchange(topLocal, -1);
    const bool isFirstArgument = std::exchange(followsSetter, false);
    switch (opcode) {
      case LOAD_FAST:
      case LOAD_FAST_BORROW:
      case LOAD_FAST_CHECK:
      case LOAD_DEREF:
        topLocal = argument;
        if (isFirstArgument) mark(argument);
        break;
      case LOAD_FAST_LOAD_FAST:
      case LOAD_FAST_BORROW_LOAD_FAST_BORROW:
      case STORE_FAST_LOAD_FAST:
        topLocal = argument & 15;
        if (isFirstArgument) mark(argument >> 4);
        break;
      case COPY:
        if (static_cast<unsigned char>(units[offset + 2]) == LOAD_ATTR) mark(operand);
        break;
      case STORE_ATTR:
        // copyreg caches the names of a class's slots there, whenever an instance is copied.
        if (getName(argument) != "__slotnames__") mark(operand);
        break;
      case DELETE_ATTR: mark(operand); break;
      case LOAD_GLOBAL:
      case LOAD_ATTR: {
        const std::string_view name = getName(argument >> 1);
        followsSetter =
            name.ends_with("setattr") || name == "delattr" || name == "__setattr__" || name == "__delattr__";
        if (name == "__dict__" && operand == 0 && hasSelfParameter(*code)) mark(0);
        break;
      }
      default: break;
    }
    argument = 0;
  }
  return mask;
}

bool isGuestCall(const Frame& frame) {
  return (getCode(frame)->co_flags & kGuestCodeFlag) != 0 || findBuiltinsSession(frame.f_builtins);
}

ParameterMask getWrittenParameters(const Frame& frame) {
  static const Py_ssize_t extraIndex = checkStatus(PyUnstable_Eval_RequestCodeExtraIndex(nullptr));
  PyObject* code = dereference(frame.f_executable);
  void* cached = nullptr;
  checkStatus(PyUnstable_Code_GetExtra(code, extraIndex, &cached));
  if (cached) return std::bit_cast<ParameterMask>(cached);
  const ParameterMask mask = isGuestCall(frame) ? 0 : findWrittenParameters(getCode(frame));
  if (mask != 0) checkStatus(PyUnstable_Code_SetExtra(code, extraIndex, std::bit_cast<void*>(mask)));
  return mask;
}

bool containsValue(PyObject* dict, const PyObject* expected) {
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, nullptr, &value);) {
    if (value == expected) return true;
  }
  return false;
}

// The qualified name of the class whose body defines `code`. Empty for any other function.
std::string_view getDefiningClassName(const PyCodeObject& code) {
  const std::string_view qualifiedName = getUtf8(code.co_qualname);
  const std::size_t dot = qualifiedName.rfind('.');
  const std::string_view scope = qualifiedName.substr(0, dot == std::string_view::npos ? 0 : dot);
  return scope.ends_with("<locals>") ? "" : scope;
}

bool isMethodOf(const Frame& frame, PyTypeObject* type) {
  PyObject* function = dereference(frame.f_funcobj);
  if (_PyType_Lookup(type, getCode(frame)->co_name) == function) return true;
  if (!type->tp_mro) return false;
  const std::string_view className = getDefiningClassName(*getCode(frame));
  auto heapBases = getItems(type->tp_mro) | std::views::transform(asType) |
                   std::views::filter([](PyTypeObject* base) { return PyType_HasFeature(base, Py_TPFLAGS_HEAPTYPE); });
  const auto isDefiningClass = [&](PyTypeObject* base) {
    return getUtf8(reinterpret_cast<PyHeapTypeObject*>(base)->ht_qualname) == className;
  };
  return std::ranges::any_of(heapBases, isDefiningClass) ||
         std::ranges::any_of(heapBases, [&](PyTypeObject* base) { return containsValue(base->tp_dict, function); });
}

// Whether `target` is the first argument of one of its own methods or class methods.
bool isReceiver(const Frame& frame, PyObject* target) {
  if (getCode(frame)->co_argcount == 0 || getLocal(frame, 0) != target) return false;
  return isMethodOf(frame, Py_TYPE(target)) ||
         (PyType_Check(target) && !hasSelfParameter(*getCode(frame)) && isMethodOf(frame, asType(target)));
}

// Returns a borrowed reference, or null.
PyObject* findModuleNamespace(PyObject* moduleName) {
  if (!moduleName || !PyUnicode_CheckExact(moduleName)) return nullptr;
  PyObject* module = PyDict_GetItem(PyImport_GetModuleDict(), moduleName);
  return module && PyModule_Check(module) ? PyModule_GetDict(module) : nullptr;
}

// Returns a borrowed reference, or null.
PyObject* getModuleName(PyTypeObject* type) {
  return PyDict_GetItemString(stealOrThrow(PyType_GetDict(type)), "__module__");
}

// Whether `object` is found in its module under its qualified name, or under any name at the top level. A class or a
// function that a library has just made for its caller is not.
bool isPublished(PyObject* object, PyObject* moduleName, PyObject* qualifiedName) {
  PyObject* globals = findModuleNamespace(moduleName);
  if (!globals) return false;
  Ref members = borrow(globals);
  const Ref path = stealOrThrow(PyUnicode_Split(qualifiedName, createString("."), -1));
  for (PyObject* name : getItems(path)) {
    PyObject* member = PyDict_GetItem(members, name);
    if (member == object) return true;
    if (!member || !PyType_Check(member)) break;
    members = stealOrThrow(PyType_GetDict(asType(member)));
  }
  return containsValue(globals, object);
}

bool isSharedClass(PyTypeObject* type) {
  return isPublished(reinterpret_cast<PyObject*>(type), getModuleName(type), stealOrThrow(PyType_GetQualName(type)));
}

bool isSharedFunction(PyObject* object) {
  const auto* function = reinterpret_cast<PyFunctionObject*>(object);
  if (findBuiltinsSession(function->func_builtins)) return false;
  const bool isNested = getUtf8(reinterpret_cast<PyCodeObject*>(function->func_code)->co_qualname).contains("<locals>");
  const bool isInModule =
      findModuleNamespace(PyDict_GetItemString(function->func_globals, "__name__")) == function->func_globals;
  return (isInModule && !isNested) || isPublished(object, function->func_module, function->func_qualname);
}

// A module's global such as `logging.root`, or an instance of a class that the host application defined.
bool isSharedInstance(PyObject* object) {
  PyObject* globals = findModuleNamespace(getModuleName(Py_TYPE(object)));
  if (!globals) return false;
  const bool isHostModule = PyDict_GetItemString(globals, "__spec__") == Py_None;
  return (isHostModule && isSharedClass(Py_TYPE(object))) || containsValue(globals, object);
}

bool isOwnObject(PyObject* object) {
  if (!PyFunction_Check(object)) return isOwnClass(PyType_Check(object) ? asType(object) : Py_TYPE(object));
  return getSession().getProfile().ownObjects &&
         findBuiltinsSession(reinterpret_cast<PyFunctionObject*>(object)->func_builtins) == findSession();
}

// Whether `object` belongs to a library or to the host application, and outlives the guarded code.
bool isShared(PyObject* object) {
  if (PyModule_Check(object)) return true;
  if (PyType_Check(object)) return isSharedClass(asType(object));
  if (PyFunction_Check(object)) return isSharedFunction(object);
  const bool hasAttributes =
      Py_TYPE(object)->tp_dictoffset != 0 || PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE);
  return hasAttributes && (getSession().isSupplied(object) || isSharedInstance(object));
}

std::string_view getPackageName(PyObject* moduleName) {
  const std::string_view name = moduleName && PyUnicode_Check(moduleName) ? getUtf8(moduleName) : "";
  return name.substr(0, name.find('.'));
}

// A package may write to instances of its own classes, as `Formatter.format` does to a `LogRecord`.
bool isInstanceFromSamePackage(const Frame& frame, PyObject* object) {
  if (PyType_Check(object) || !isLibraryOrGeneratedFile(getUtf8(getCode(frame)->co_filename))) return false;
  const std::string_view package = getPackageName(PyDict_GetItemString(frame.f_globals, "__name__"));
  return !package.empty() && std::ranges::any_of(getItems(Py_TYPE(object)->tp_mro), [&](PyObject* base) {
    return getPackageName(getModuleName(asType(base))) == package;
  });
}

bool hasArgument(const Frame& frame, PyObject* object) {
  const int parameterCount = countParameters(*getCode(frame));
  if (std::ranges::any_of(std::views::iota(0, parameterCount),
                          [&](int index) { return getLocal(frame, index) == object; })) {
    return true;
  }
  PyObject* variadicArguments =
      (getCode(frame)->co_flags & CO_VARARGS) != 0 ? getLocal(frame, parameterCount) : nullptr;
  return variadicArguments && PyTuple_CheckExact(variadicArguments) &&
         std::ranges::contains(getItems(variadicArguments), object);
}

// Whether trusted code chose both the function of `frame` and `target`. Follows `target` outwards through the callers
// that only passed it on. A caller that does not name its callee is running a callback, which guarded code may choose.
bool isChosenByTrustedCaller(const Frame& frame, PyObject* target) {
  const Frame* callee = &frame;
  for (const Frame* caller = getCaller(frame); caller; callee = caller, caller = getCaller(*caller)) {
    if (isGuestCall(*caller)) return false;
    if (!checkStatus(PySequence_Contains(getCode(*caller)->co_names, getCode(*callee)->co_name))) return false;
    if (!hasArgument(*caller, target) || isReceiver(*caller, target)) return true;
  }
  return false;
}

bool isWriteAllowed(const Frame& frame, int index, PyObject* target) {
  if (index == 0 && isReceiver(frame, target)) return true;
  if (!findSession() || isOwnObject(target)) return true;
  const PyCodeObject& code = *getCode(frame);
  if (index == 0 && hasSelfParameter(code)) {
    // A decorator's wrapper is a method of whichever class uses it.
    if (getDefiningClassName(code).empty() && isInstanceFromSamePackage(frame, target)) return true;
  } else {
    // The host application's own functions are trusted with their arguments.
    if (!isLibraryOrGeneratedFile(getUtf8(code.co_filename)) || isInstanceFromSamePackage(frame, target) ||
        !isShared(target))
      return true;
  }
  return isChosenByTrustedCaller(frame, target) || isImporting();
}

std::string describeTarget(PyObject* target) {
  if (PyType_Check(target)) return "class " + quote(asType(target)->tp_name);
  return concat({"a ", quote(Py_TYPE(target)->tp_name), " object"});
}

}  // namespace

Ref checkParameterWrites(Args /*args*/) {
  static PyObject* const disable = getAttribute(importAttribute("sys", "monitoring"), "DISABLE").release();
  const Frame& frame = *PyThreadState_Get()->current_frame;
  ParameterMask mask = getWrittenParameters(frame);
  if (mask == 0) return borrow(disable);
  for (; mask != 0 && sessions.liveCount > 0; mask &= mask - 1) {
    const int index = std::countr_zero(mask);
    PyObject* target = getLocal(frame, index);
    if (!target || isWriteAllowed(frame, index, target)) continue;
    const PyCodeObject& code = *getCode(frame);
    throwRefusal("eval-objects", concat({getUtf8(code.co_qualname), "() writes attributes of its argument ",
                                         quote(getUtf8(PyTuple_GET_ITEM(code.co_localsplusnames, index))),
                                         ", which is not allowed on ", describeTarget(target)}));
  }
  return getNone();
}

Ref checkWriteTarget(Args args) {
  expectArguments(args, 1, 1, "check_write_target");
  if (!findSession() || isOwnObject(args[0]) || !isShared(args[0]) || isImporting()) return getNone();
  throwRefusal("eval-objects",
               "a library may not write attributes of " + describeTarget(args[0]) + " for guarded code");
}

}  // namespace pyfence::runtime
