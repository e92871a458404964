#include "runtime/gates/reflection.h"

#include <algorithm>
#include <array>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/gates/callers.h"
#include "runtime/gates/module_allowlist.h"
#include "runtime/session/learning.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// str.format itself raises beyond a nesting of 2.
constexpr int kMaxSpecNesting = 4;

PyObject* parseTemplate = nullptr;
PyObject* splitField = nullptr;

bool containsConstant(PyObject* constants, PyObject* text) {
  return std::ranges::any_of(getItems(constants), [&](PyObject* constant) {
    return constant == text || (PyTuple_CheckExact(constant) && containsConstant(constant, text));
  });
}

// Whether `text` is anything but a literal of the calling library function. No guest frame need be on the stack,
// because a `__repr__` can be `'...'.format`.
bool isGuestString(PyObject* text) {
  if (sessions.liveCount == 0 || !PyUnicode_Check(text)) return false;
  const PyCodeObject* code = findRunningCode();
  const bool isLibraryLiteral = code && !isGuestFrame(PyEval_GetFrame()) && containsConstant(code->co_consts, text);
  return !isLibraryLiteral && findSession();
}

// pandas passes its own literal "apply" through several calls. The linker makes an equal guest literal a distinct
// object.
bool isLiteralOfAnyLibraryCaller(PyObject* text) {
  for (const auto [frame, code] : StackFrames()) {
    if (isGuestFrame(frame)) return false;
    if (containsConstant(code->co_consts, text)) return true;
  }
  return false;
}

bool hasDot(PyObject* text) { return PyUnicode_FindChar(text, '.', 0, PyUnicode_GET_LENGTH(text), 1) >= 0; }

void checkField(PyObject* field) {
  const Ref parts = callFunction(splitField, field);
  for (PyObject* component : Iteration(getItems(parts)[1])) {
    if (getItems(component)[0] == Py_True) checkRead(nullptr, toExactName(getItems(component)[1]));
  }
}

void checkTemplate(PyObject* text, int nesting) {
  if (nesting > kMaxSpecNesting || text == Py_None || !hasDot(text)) return;
  // Each part is (literal, field, spec, conversion).
  for (PyObject* part : Iteration(callFunction(parseTemplate, text))) {
    PyObject* field = getItems(part)[1];
    if (field != Py_None && hasDot(field)) checkField(field);
    checkTemplate(getItems(part)[2], nesting + 1);
  }
}

template <typename... Arguments>
struct FormatMethod {
  static inline PyObject* (*original)(PyObject*, Arguments...) = nullptr;

  static PyObject* callGated(PyObject* text, Arguments... arguments) {
    return translateExceptions([&] {
      if (sessions.liveCount > 0 && hasDot(text) && isGuestString(text)) checkTemplate(text, 0);
      return stealOrThrow(original(text, arguments...));
    });
  }

  static void patch(const char* name) {
    const Ref descriptor = getAttribute(reinterpret_cast<PyObject*>(&PyUnicode_Type), name);
    auto& function = reinterpret_cast<decltype(original)&>(
        reinterpret_cast<PyMethodDescrObject*>(descriptor.get())->d_method->ml_meth);
    original = std::exchange(function, callGated);
  }
};

// string.Formatter splits each field with this function.
Ref splitFieldChecked(Args args) {
  expectArguments(args, 1, 1, "formatter_field_name_split");
  if (isGuestString(args[0])) checkField(args[0]);
  return callFunction(splitField, args[0]);
}

// attrgetter takes names only; methodcaller takes one, then the method's arguments.
template <std::size_t nameCount>
struct GetterType {
  static inline newfunc original = nullptr;

  static PyObject* callGated(PyTypeObject* type, PyObject* args, PyObject* keywords) {
    return translateExceptions([&] {
      const Ref exact = stealOrThrow(PySequence_List(args));
      for (std::size_t index = 0; index < std::min(nameCount, getItems(args).size()); ++index) {
        if (!isGuestString(getItems(args)[index])) continue;
        const Ref path = toExactName(getItems(args)[index]);
        for (PyObject* name : Iteration(stealOrThrow(PyUnicode_Split(path, createString("."), -1)))) {
          checkRead(nullptr, name);
        }
        checkStatus(PyList_SetItem(exact, static_cast<Py_ssize_t>(index), Py_NewRef(path)));
      }
      return stealOrThrow(original(type, stealOrThrow(PyList_AsTuple(exact)), keywords));
    });
  }

  static void patch(const char* name) {
    original =
        std::exchange(reinterpret_cast<PyTypeObject*>(importAttribute("operator", name).get())->tp_new, callGated);
  }
};

// Whether `name` gives access to arbitrary attributes, or to a module's real globals.
bool isIntrospectionAttribute(std::string_view name) {
  static constexpr std::array<std::string_view, 19> kNames = {
      "__builtins__", "__closure__", "__code__",    "__delattr__",      "__delitem__",
      "__dict__",     "__func__",    "__getattr__", "__getattribute__", "__getstate__",
      "__globals__",  "__loader__",  "__reduce__",  "__reduce_ex__",    "__self__",
      "__setattr__",  "__setitem__", "__spec__",    "__subclasses__",
  };
  return policy::isFrameAttribute(name) || (name.starts_with("__") && std::ranges::binary_search(kNames, name));
}

// Libraries look up names that the guest supplies: pandas for `agg('to_csv')`, dataclasses for a field. They also
// generate names, so an unlisted name is allowed, but a denied or an introspection attribute is not.
void checkLibraryLookup(PyObject* object, PyObject* name) {
  if (sessions.liveCount == 0 || !PyUnicode_Check(name)) return;
  const Ref exact = toExactName(name);
  const std::string_view text = getUtf8(exact);
  const bool isIntrospection = isIntrospectionAttribute(text);
  // With no active session, finding the session takes a stack walk, so only introspection attributes and module members
  // are checked.
  if (!(sessions.active || isIntrospection || PyModule_Check(object)) || !findSession()) return;
  const policy::Verdict verdict = getSession().getProfile().checkAttribute(text);
  const bool isDenied = verdict == policy::Verdict::Denied || (isIntrospection && verdict != policy::Verdict::Allowed);
  if (!isDenied && (!PyModule_Check(object) || policy::isDunder(text) || isMemberAllowed(object, exact))) return;
  if (!isGuestString(name) || !isCalledForGuest()) return;
  if (isDenied && !isIntrospection && isLiteralOfAnyLibraryCaller(name)) return;
  if (isDenied) refuseFinding(guard::Cause::Attribute, verdict, text);
  checkMember(object, exact);
}

// dataclasses sets `__setattr__` on a guest class, which the guest may do too.
bool isOwnObject(PyObject* object) {
  if (!sessions.active || !findSession()) return false;
  return isOwnClass(PyType_Check(object) ? reinterpret_cast<PyTypeObject*>(object) : Py_TYPE(object));
}

// Patches the real getattr and setattr, which only libraries can reach.
template <bool isWrite>
struct AttributeBuiltin {
  static inline PyCFunctionFast original = nullptr;

  static PyObject* callGated(PyObject* self, PyObject* const* args, Py_ssize_t count) {
    return translateExceptions([&] {
      if (count >= 2 && !(isWrite && isOwnObject(args[0]))) checkLibraryLookup(args[0], args[1]);
      return stealOrThrow(original(self, args, count));
    });
  }

  static void patch(const char* name) { original = replaceBuiltin<PyCFunctionFast>(name, callGated); }
};

}  // namespace

void installReflectionGates() {
  AttributeBuiltin<false>::patch("getattr");
  AttributeBuiltin<true>::patch("setattr");
  parseTemplate = importAttribute("_string", "formatter_parser").release();
  splitField = importAttribute("_string", "formatter_field_name_split").release();
  checkStatus(PyObject_SetAttrString(stealOrThrow(PyImport_ImportModule("_string")), "formatter_field_name_split",
                                     getFunctionObject<splitFieldChecked>("formatter_field_name_split")));
  FormatMethod<PyObject*, PyObject*>::patch("format");
  FormatMethod<PyObject*>::patch("format_map");
  GetterType<SIZE_MAX>::patch("attrgetter");
  GetterType<1>::patch("methodcaller");
}

}  // namespace pyfence::runtime
