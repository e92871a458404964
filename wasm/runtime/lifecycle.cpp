#include "runtime/lifecycle.h"

#include "runtime/cpython/call.h"
#include "runtime/host/deferred_files.h"
#include "runtime/host/interrupts.h"
#include "runtime/host/output.h"
#include "runtime/host/signal_polling.h"
#include "runtime/limits/allocator.h"
#include "runtime/limits/budget.h"
#include "runtime/limits/memory_reserve.h"
#include "runtime/module.h"
#include "runtime/platform/entropy.h"
#include "runtime/platform/recursion_checks.h"
#include "runtime/platform/stack_limit.h"
#include "runtime/platform/word_size.h"
#include "runtime/state/interpreter_state.h"
#include "runtime/state/request_state.h"

namespace pyfence::runtime {

void bootWorker() {
  enableBlockZeroing();
  boot(BootMode::Worker);
  patchCompileStackLimit();
  prepareRecursionChecks();
  emulateDesktopWordSize();
  batchPrintOutput();
  installDeferredFileHook();
}

void onRestore() {
  // The clock of this worker has another origin.
  interpreterState.alarmAt = kNever;
  // Otherwise every worker restored from one image would draw the same placeholder secrets.
  interpreterState.entropy.remainingCount = 0;
  // These three are disabled during boot.
  enableSmallBlocks();
  enableSignalPolling();
  protectStack();
  restoreCjkTables();
  reseedGenerators();
}

bool prepareCapture(bool isAfterSetup) {
  // The exit handlers registered so far belong to no run, but every run's exit would call them.
  callFunction(importAttribute("atexit", "_clear"));
  // Later collections then visit only the objects of a run.
  callFunction(importAttribute("gc", "freeze"));
  return prepareEntropyForCapture(isAfterSetup);
}

void beginRequest() {
  requestState = {};
  resumeRequest();
}

void resumeRequest() {
  acquireReserve();
  scheduleHeartbeat();
}

}  // namespace pyfence::runtime
