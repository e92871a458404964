#include "runtime/gates/library_audit_hook.h"

#include "runtime/cpython/call.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/gates/callers.h"
#include "runtime/gates/library_files.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

// (code, validator) for each allowed function. A validator takes the locals of that function's caller, and raises to
// refuse.
PyObject* allowedSites = nullptr;
// The code object behind Task.get_stack.
PyObject* taskStackCode = nullptr;

bool isAllowedSite() {
  PyFrameObject* frame = PyEval_GetFrame();
  const auto* code = reinterpret_cast<PyObject*>(findRunningCode());
  for (PyObject* site : getItems(allowedSites)) {
    if (getItems(site)[0] != code) continue;
    PyObject* validator = getItems(site)[1];
    if (validator == Py_None) return true;
    const Ref caller = stealOrThrow(reinterpret_cast<PyObject*>(PyFrame_GetBack(frame)));
    callFunction(validator, stealOrThrow(PyFrame_GetLocals(reinterpret_cast<PyFrameObject*>(caller.get()))));
    return true;
  }
  return false;
}

int onAuditEvent(const char* name, PyObject* args, void* /*context*/) {
  if (sessions.liveCount == 0) return 0;
  const std::string_view event = name;
  const bool createsCode =
      event == "exec" || event == "compile" || event == "code.__new__" || event == "function.__new__";
  const bool opensFile = event == "open" || event == "sqlite3.connect";
  if (!createsCode && !opensFile && event != "object.__getattr__") return 0;
  return translateToStatus([&] {
    if (!findSession() || getSession().isCompiling) return;
    if (opensFile) return (event == "open" ? checkFileOpen : checkDatabaseOpen)(getItems(args));
    if (createsCode && isCalledForGuest() && !isAllowedSite()) {
      throwRefusal("eval-call", "a library may not run text as code for guarded code");
    }
    if (!createsCode && reinterpret_cast<PyObject*>(findRunningCode()) == taskStackCode && isCalledForGuest()) {
      throwRefusal("eval-attribute", "guarded code cannot access frame objects");
    }
  });
}

}  // namespace

void installLibraryAuditHook() {
  allowedSites = callbacks.getCodeSites().release();
  taskStackCode = getAttribute(importAttribute("asyncio.base_tasks", "_task_get_stack"), "__code__").release();
  checkStatus(PySys_AddAuditHook(onAuditEvent, nullptr));
}

}  // namespace pyfence::runtime
