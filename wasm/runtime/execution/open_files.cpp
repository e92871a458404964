#include "runtime/execution/open_files.h"

#include "runtime/cpython/call.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/ref.h"
#include "runtime/limits/budget.h"

namespace pyfence::runtime {
namespace {

void flushFile(PyObject* file) {
  ignoreErrors([&] { callFunction(getAttribute(file, "flush")); });
}

}  // namespace

void flushStandardStreams() {
  for (const char* name : {"stdout", "stderr", "__stdout__", "__stderr__"}) {
    if (const Ref stream = borrow(PySys_GetObject(name))) flushFile(stream);
  }
}

void flushOpenFiles() {
  flushStandardStreams();
  Ref objects;
  Ref baseClass;
  const bool hasListedObjects = ignoreErrors([&] {
    const UnlimitedAllocationScope unlimited;
    baseClass = importAttribute("_io", "_IOBase");
    objects = callbacks.listLiveObjects();
  });
  if (!hasListedObjects || !PyList_CheckExact(objects.get())) return;
  for (Py_ssize_t index = 0; index < PyList_GET_SIZE(objects.get()); ++index) {
    PyObject* object = PyList_GET_ITEM(objects.get(), index);
    if (PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(baseClass.get()))) flushFile(object);
  }
}

}  // namespace pyfence::runtime
