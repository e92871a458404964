#include "runtime/operations/item_state.h"

#include "runtime/cpython/call.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/state/request_state.h"

namespace pyfence::runtime {
namespace {

int onSysChange(PyDict_WatchEvent /*event*/, PyObject* /*dict*/, PyObject* /*key*/, PyObject* /*value*/) {
  requestState.hasUsedStreams = true;
  return 0;
}

Ref recordStreamUse(Args /*args*/) {
  requestState.hasUsedStreams = true;
  return getNone();
}

}  // namespace

ItemState::ItemState()
    : savedStreams_(callbacks.saveStreams()),
      sysDict_(importAttribute("sys", "__dict__")),
      initialContext_(callbacks.createItemContext()),
      watcherId_(checkStatus(PyDict_AddWatcher(onSysChange))) {
  checkStatus(PyDict_Watch(watcherId_, sysDict_));
  enterContext();
  requestState.hasUsedStreams = requestState.hasAccessedFiles = false;
}

ItemState::~ItemState() {
  if (context_) PyContext_Exit(context_);
  PyDict_Unwatch(watcherId_, sysDict_);
  PyDict_ClearWatcher(watcherId_);
}

bool ItemState::isModified() const {
  return requestState.hasUsedStreams || requestState.hasAccessedFiles || PyObject_Length(context_) > 0 ||
         Py_GetRecursionLimit() != recursionLimit_;
}

void ItemState::reset() {
  Py_SetRecursionLimit(recursionLimit_);
  checkStatus(PyContext_Exit(std::exchange(context_, {})));
  enterContext();
  if (requestState.hasUsedStreams) callbacks.resetStreams(savedStreams_);
  if (requestState.hasAccessedFiles) pyfence_reset_files();
  requestState.hasUsedStreams = requestState.hasAccessedFiles = false;
}

void ItemState::enterContext() {
  Ref context = stealOrThrow(PyContext_Copy(initialContext_));
  checkStatus(PyContext_Enter(context));
  context_ = std::move(context);
  if (PyObject_Length(context_) > 0) callbacks.copyDecimalContext();
}

void recordFileAccess() { requestState.hasAccessedFiles = true; }

PyMethodDef kItemStateMethods[] = {defineMethod<recordStreamUse>("record_stream_use"), {}};

}  // namespace pyfence::runtime
