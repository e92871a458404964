#include "runtime/session/taint.h"

#include "runtime/cpython/values.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

void taintActiveSession() {
  if (sessions.active) sessions.active->isTainted = true;
}

int onAuditEvent(const char* event, PyObject* /*args*/, void* /*context*/) {
  if (!sessions.ignoresAuditEvents || std::string_view(event) == "import") taintActiveSession();
  return 0;
}

PyObject* allocateClass(PyTypeObject* metaclass, Py_ssize_t itemCount) {
  taintActiveSession();
  return PyType_GenericAlloc(metaclass, itemCount);
}

bool isImmutable(PyObject* builtin) {
  if (PyType_Check(builtin)) {
    return PyType_HasFeature(reinterpret_cast<PyTypeObject*>(builtin), Py_TPFLAGS_IMMUTABLETYPE);
  }
  return PyCFunction_Check(builtin) || builtin == Py_Ellipsis || builtin == Py_NotImplemented;
}

}  // namespace

void installTaintHooks() {
  checkStatus(PySys_AddAuditHook(onAuditEvent, nullptr));
  // Reaching any other metaclass requires an import, a class or an underscore attribute, each of which taints.
  PyType_Type.tp_alloc = allocateClass;
}

void markTainted() { getSession().isTainted = true; }

void recordAttributeUse(std::string_view name) {
  if (name.starts_with('_')) markTainted();
}

void recordGlobalUse(PyObject* name) {
  PyObject* builtin = PyDict_GetItem(getSession().builtins, name);
  if (builtin ? !isImmutable(builtin) : getUtf8(name) == "__builtins__") markTainted();
}

}  // namespace pyfence::runtime
