#include "runtime/host/interrupts.h"

#include <algorithm>
#include <csignal>

#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/host/alarm.h"
#include "runtime/host/channel.h"
#include "runtime/limits/budget.h"
#include "runtime/session/session.h"
#include "runtime/state/interpreter_state.h"
#include "runtime/state/request_state.h"

namespace pyfence::runtime {
namespace {

constexpr double kHeartbeatIntervalMs = 25;

// The page terminates a worker that is past its deadline only when the heartbeats stop.
void sendHeartbeatIfDue(double now) {
  if (now < requestState.nextHeartbeatAt) return;
  requestState.nextHeartbeatAt = now + kHeartbeatIntervalMs;
  const bool ignoresStop = budget.stop.raiseCount > 0 && budget.raisesOnPoll && !isCleanupPeriod();
  if (!ignoresStop) pyfence_send_heartbeat(isStopped() || canReceiveStop());
}

bool isDeferredTaskDue(double now) { return requestState.deferredTask && now >= requestState.deferredTask->dueAt; }

// The signal handler: (signal number, frame)
Ref onSignal(Args /*args*/) {
  if (isDeferredTaskDue(pyfence_now())) requestState.deferredTask->run();
  if (isMessageCheckDue()) waitForMessage(0);
  raisePendingInterrupt();
  return getNone();
}

// Replaces time.sleep. It wakes for the deadline, the alarm and heartbeats.
Ref sleepInterruptibly(Args args) {
  expectArguments(args, 1, 1, "sleep");
  const double seconds = toDouble(args[0]);
  if (!(seconds >= 0)) throwPythonError(PyExc_ValueError, "sleep length must be non-negative");
  const double end = pyfence_now() + seconds * 1000;
  for (raisePendingInterrupt(); pyfence_now() < end; raisePendingInterrupt()) {
    const double now = pyfence_now();
    sendHeartbeatIfDue(now);
    if (isDeferredTaskDue(now)) requestState.deferredTask->run();
    waitForMessage(
        std::min({end, isStopped() ? kNever : budget.deadline, interpreterState.alarmAt, now + kHeartbeatIntervalMs}) -
        now);
  }
  return getNone();
}

Ref callWithTimeout(Args args) {
  expectArguments(args, 2, 16, "call_with_timeout");
  const BudgetScope budgetScope(pyfence_now(), toDouble(args[0]) * 1000, findSessionLimits());
  return BudgetScope::finish(PyObject_Vectorcall(args[1], args.data() + 2, args.size() - 2, nullptr));
}

}  // namespace

int pollSignal() {
  const double now = pyfence_now();
  if (now >= budget.deadline) checkDeadline();
  sendHeartbeatIfDue(now);
  const bool mustInterrupt = isStopped() ? budget.raisesOnPoll && !isCleaningUp() : isMessageCheckDue();
  return mustInterrupt || now >= interpreterState.alarmAt || isDeferredTaskDue(now) ? SIGXCPU : 0;
}

void scheduleHeartbeat() { requestState.nextHeartbeatAt = pyfence_coarse_now() + kHeartbeatIntervalMs; }

PyMethodDef kInterruptMethods[] = {
    defineMethod<onSignal>("on_signal"),
    defineMethod<sleepInterruptibly>("sleep"),
    defineMethod<callWithTimeout>("call_with_timeout"),
    {},
};

}  // namespace pyfence::runtime
