#include "runtime/host/alarm.h"

#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/limits/budget.h"
#include "runtime/state/interpreter_state.h"

namespace pyfence::runtime {
namespace {

Ref setAlarm(Args args) {
  expectArguments(args, 1, 1, "set_alarm");
  interpreterState.alarmAt = args[0] == Py_None ? kNever : pyfence_now() + toDouble(args[0]) * 1000;
  return getNone();
}

}  // namespace

void raisePendingInterrupt() {
  checkDeadline();
  if (isStopped() && budget.raisesOnPoll && !isCleaningUp()) raiseStop();
  if (pyfence_now() < interpreterState.alarmAt) return;
  interpreterState.alarmAt = kNever;
  throwPythonError(PyExc_TimeoutError, "the time limit was exceeded");
}

PyMethodDef kAlarmMethods[] = {defineMethod<setAlarm>("set_alarm"), {}};

}  // namespace pyfence::runtime
