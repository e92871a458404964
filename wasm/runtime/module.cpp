#include "runtime/module.h"

#include "runtime/cpython/errors.h"
#include "runtime/cpython/ref.h"
#include "runtime/gates/callers.h"
#include "runtime/gates/intrinsics.h"
#include "runtime/gates/library_audit_hook.h"
#include "runtime/gates/reflection.h"
#include "runtime/gates/stdlib_bindings.h"
#include "runtime/grading/audit_hook.h"
#include "runtime/grading/exercise_bindings.h"
#include "runtime/grading/object_sync.h"
#include "runtime/grading/submission.h"
#include "runtime/host/alarm.h"
#include "runtime/host/channel.h"
#include "runtime/host/interrupts.h"
#include "runtime/host/output.h"
#include "runtime/limits/allocator.h"
#include "runtime/limits/size_errors.h"
#include "runtime/operations/guarded_eval.h"
#include "runtime/operations/item_state.h"
#include "runtime/platform/entropy.h"
#include "runtime/session/taint.h"

namespace pyfence::runtime {

void boot(BootMode mode) {
  const Ref module = stealOrThrow(PyImport_AddModuleRef("_pyfence"));
  for (PyMethodDef* table : {
           kCallbackMethods,
           kSizeErrorMethods,
           kGuardedEvalMethods,
           kAuditMethods,
           kAlarmMethods,
           kInterruptMethods,
           kObjectSyncMethods,
           kEntropyMethods,
           kExerciseMethods,
           kItemStateMethods,
           kStdlibPatchMethods,
           kOutputMethods,
           kChannelMethods,
           kSubmissionMethods,
       }) {
    checkStatus(PyModule_AddFunctions(module, table));
  }
  addErrorTypes(module);
  installAllocator();
  installIntrinsics();
  if (mode == BootMode::Worker) installSeedHooks();
  stealOrThrow(PyImport_ImportModule(mode == BootMode::Worker ? "pyfence._boot" : "pyfence._guard"));
  sealCallbacks(mode);
  initializeImportDetection();
  installReflectionGates();
  installLibraryAuditHook();
  installTaintHooks();
}

}  // namespace pyfence::runtime
