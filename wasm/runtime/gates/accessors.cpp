#include "runtime/gates/accessors.h"

#include <array>
#include <vector>

#include "runtime/cpython/call.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/sealed_type.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/attributes.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// `state` is (real method, whether it writes) for an unbound method. A bound method adds its receiver.
Ref callGatedAccessor(PyObject* state, Args arguments) {
  const Args parts = getItems(state);
  const std::size_t nameIndex = parts.size() == 3 ? 0 : 1;
  expectArguments(arguments, nameIndex + 1, nameIndex + 2, "an attribute method");
  const Ref name = toExactName(arguments[nameIndex]);
  (parts[1] == Py_True ? checkWrite : checkRead)(nameIndex == 0 ? parts[2] : arguments[0], name);
  std::vector<PyObject*> args(arguments.begin(), arguments.end());
  args[nameIndex] = name;
  return stealOrThrow(PyObject_Vectorcall(parts[0], args.data(), args.size(), nullptr));
}

PyObject* callAccessor(PyObject* state, PyObject* args) {
  return translateExceptions([&] { return callGatedAccessor(state, getItems(args)); });
}

PyObject* readProxy(PyObject* self, PyObject* /*name*/) { return Py_NewRef(Box<Ref>::getValue(self)); }

}  // namespace

Ref createAccessorProxy(PyObject* object, PyObject* name) {
  const std::string_view text = getUtf8(name);
  if (!text.starts_with("__")) return {};
  const bool isWrite = text == "__setattr__" || text == "__delattr__";
  if ((!isWrite && text != "__getattribute__") || !getSession().getProfile().ownObjects) return {};
  if (getSession().getProfile().checkAttribute(text) != policy::Verdict::Unlisted) return {};
  const Ref realMethod = stealOrThrow(PyObject_GetAttr(object, name));
  Ref state;
  if (Py_IS_TYPE(realMethod.get(), &PyWrapperDescr_Type)) {
    state = stealOrThrow(PyTuple_Pack(2, realMethod.get(), createBool(isWrite).get()));
  } else if (Py_IS_TYPE(realMethod.get(), Py_TYPE(getAttribute(Py_None, "__eq__").get()))) {
    state = stealOrThrow(
        PyTuple_Pack(3, realMethod.get(), createBool(isWrite).get(), getAttribute(realMethod, "__self__").get()));
  } else {
    return {};
  }
  static PyMethodDef definition{"attribute method", callAccessor, METH_VARARGS, nullptr};
  static std::array slots = {defineSlot(Py_tp_getattro, readProxy), defineSlot(Py_tp_dealloc, Box<Ref>::destroy),
                             PyType_Slot{}};
  static PyTypeObject* const type = createSealedType("pyfence.StandIn", sizeof(Box<Ref>), slots.data());
  return Box<Ref>::create(type, stealOrThrow(PyCFunction_New(&definition, state)));
}

}  // namespace pyfence::runtime
