#include "runtime/gates/helpers.h"

#include <array>

#include "policy/names.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/sealed_type.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/accessors.h"
#include "runtime/gates/attributes.h"
#include "runtime/gates/imports.h"
#include "runtime/gates/intrinsics.h"
#include "runtime/limits/power_limit.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

template <ternaryfunc operation>
Ref computePower(Args args) {
  checkPower(args[0], args[1]);
  return stealOrThrow(operation(args[0], args[1], Py_None));
}

// In `o[k] **= b`, no subexpression yields the base. A Target wraps `o` and returns its item as a Base, whose
// `__ipow__` checks the power.
using Wrapped = Box<Ref>;

PyObject* computeBasePower(PyObject* self, PyObject* exponent, PyObject* /*modulus*/) {
  return translateExceptions(
      [&] { return computePower<PyNumber_InPlacePower>(std::array{Wrapped::getValue(self).get(), exponent}); });
}

template <binaryfunc read>
PyObject* readTarget(PyObject* self, PyObject* key) {
  static std::array slots = {defineSlot(Py_nb_inplace_power, computeBasePower),
                             defineSlot(Py_tp_dealloc, Wrapped::destroy), PyType_Slot{}};
  return translateExceptions([&] {
    static PyTypeObject* const type = createSealedType("pyfence.Base", sizeof(Wrapped), slots.data());
    return Wrapped::create(type, stealOrThrow(read(Wrapped::getValue(self), key)));
  });
}

template <objobjargproc write>
int writeTarget(PyObject* self, PyObject* key, PyObject* value) {
  return write(Wrapped::getValue(self), key, value);
}

Ref createPowerTarget(Gate& /*gate*/, PyObject* object) {
  static std::array slots = {
      defineSlot(Py_tp_getattro, readTarget<PyObject_GetAttr>),
      defineSlot(Py_tp_setattro, writeTarget<PyObject_SetAttr>),
      defineSlot(Py_mp_subscript, readTarget<PyObject_GetItem>),
      defineSlot(Py_mp_ass_subscript, writeTarget<PyObject_SetItem>),
      defineSlot(Py_tp_dealloc, Wrapped::destroy),
      PyType_Slot{},
  };
  static PyTypeObject* const type = createSealedType("pyfence.Target", sizeof(Wrapped), slots.data());
  return Wrapped::create(type, borrow(object));
}

// A gate belongs to one session's code, so it can cache an allowed class version indefinitely.
template <void (*check)(PyObject*, PyObject*)>
Ref checkAttribute(Gate& gate, PyObject* object) {
  check(object, gate.operand);
  if (isAccessCached(object, gate.operand)) gate.allowedClassVersion = Py_TYPE(object)->tp_version_tag;
  return borrow(object);
}

Ref readDunder(Gate& gate, PyObject* object) {
  if (Ref proxy = createAccessorProxy(object, gate.operand)) return proxy;
  checkRead(object, gate.operand);
  return borrow(object);
}

Ref checkNotSupplied(Gate& /*gate*/, PyObject* object) {
  if (getSession().isSupplied(object)) {
    throwRefusal("names", "writing to a supplied object is not allowed; copy it first");
  }
  return borrow(object);
}

Ref restoreFieldSources(Args args) {
  const Ref parts = stealOrThrow(PyList_New(0));
  Args sources = args.subspan(1);
  for (PyObject* part : Iteration(args[0])) {
    Ref restored = borrow(part);
    if (!PyUnicode_Check(part)) {
      restored = callFunction(stealOrThrow(PyObject_Type(part)), getAttribute(part, "value"), sources.front(),
                              getAttribute(part, "conversion"), getAttribute(part, "format_spec"));
      sources = sources.subspan(1);
    }
    checkStatus(PyList_Append(parts, restored));
  }
  return stealOrThrow(PyObject_CallObject(stealOrThrow(PyObject_Type(args[0])), stealOrThrow(PyList_AsTuple(parts))));
}

Ref getImportFunction(Gate& /*gate*/, PyObject* /*none*/) {
  return borrow(getFunctionObject<importByCall>("__import__"));
}

Ref storeResult(Gate& /*gate*/, PyObject* value) {
  getSession().result = borrow(value);
  return getNone();
}

}  // namespace

Ref createHelperObject(guard::Helper helper, std::string_view attributeName) {
  using enum guard::Helper;
  switch (helper) {
    case Tick:
    case Enter: return createBool(true);
    case Power: return borrow(getFunctionObject<computePower<PyNumber_Power>>("power"));
    case InPlacePower: return borrow(getFunctionObject<computePower<PyNumber_InPlacePower>>("ipower"));
    case Template: return borrow(getFunctionObject<restoreFieldSources>("template"));
    case Import: return createGateObject({getImportFunction});
    case PowerTarget: return createGateObject({createPowerTarget});
    case Readable:
      return createGateObject(
          {policy::isDunder(attributeName) ? readDunder : checkAttribute<checkRead>, createString(attributeName)});
    case Writable: return createGateObject({checkAttribute<checkWrite>, createString(attributeName)});
    case Unsupplied: return createGateObject({checkNotSupplied});
    case Result: break;
  }
  return createGateObject({storeResult});
}

}  // namespace pyfence::runtime
