#include "runtime/limits/budget.h"

#include <algorithm>
#include <cmath>

#include "runtime/cpython/errors.h"
#include "runtime/cpython/frames.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/limits/memory_reserve.h"

namespace pyfence::runtime {

Budget budget;

namespace {

constexpr double kCleanupMs = 500;
// Cleanup ends early once the stop has been raised this many times.
constexpr int kMaxCleanupRaiseCount = 50;
constexpr double kReportingMs = 1000;

}  // namespace

BudgetScope::BudgetScope(double start, double timeoutMs, const policy::Limits* limits)
    : budget_(budget, {.timeoutMs = timeoutMs, .deadline = std::min(start + timeoutMs, budget.deadline)}) {
  if (limits) adoptLimits(*limits);
}

ReportingBudgetScope::ReportingBudgetScope(const policy::Limits* limits)
    : scope_(pyfence_now(), kReportingMs, limits) {}

Ref BudgetScope::finish(PyObject* result) {
  Ref ownedResult = Ref::steal(result);
  if (!ownedResult) releaseReserve();
  checkDeadline();
  if (isStopped() && !(PyErr_Occurred() && PyErr_ExceptionMatches(budget.stop.type))) raiseStop();
  return stealOrThrow(ownedResult.release());
}

void adoptLimits(const policy::Limits& limits) {
  if (budget.limits || isStopped()) return;
  budget.limits = &limits;
  budget.remainingIterations = limits.maxIterations;
  budget.safeStackDepth = getStackDepth() + static_cast<std::int64_t>(limits.maxCallDepth);
  budget.allocationLimit = static_cast<std::size_t>(std::min<std::uint64_t>(limits.maxAllocBytes, kNoLimit - 1));
}

void requestStop(PyObject* type, std::string rule, std::string message) {
  if (isStopped()) return;
  budget.stop = {type, std::move(rule), std::move(message)};
  // Forces the tick and the depth check onto their slow paths, which raise the stop.
  budget.remainingIterations = 0;
  budget.safeStackDepth = -1;
}

void requestInterrupt(std::string rule, std::string message) {
  if (isStopped()) return;
  requestStop(getInterruptionType(), std::move(rule), std::move(message));
  budget.stop.allowsGuestCleanup = true;
}

bool isCleanupPeriod() {
  return budget.stop.raiseCount <= kMaxCleanupRaiseCount && pyfence_now() <= budget.stop.firstRaisedAt + kCleanupMs;
}

// Libraries must be able to release locks, restore streams and undo a partial import.
bool isCleaningUp() { return isCleanupPeriod() && Ref::steal(PyErr_GetHandledException()); }

bool isGuestBlocked() { return isStopped() && !(budget.stop.allowsGuestCleanup && isCleaningUp()); }

void raiseStop() {
  ++budget.stop.raiseCount;
  PyErr_Clear();
  const UnlimitedAllocationScope unlimited;
  // Constructing the exception polls for signals, which would raise the stop recursively.
  const ScopedValue noPollRaises(budget.raisesOnPoll, false);
  setRuleError(budget.stop.type, budget.stop.rule, budget.stop.message);
  if (!budget.stop.firstException && budget.retainsTraceback) {
    budget.stop.firstRaisedAt = pyfence_now();
    budget.stop.firstException = Ref::steal(PyErr_GetRaisedException());
    PyErr_SetRaisedException(Py_NewRef(budget.stop.firstException));
  }
  throw PythonError{};
}

void checkDeadline() {
  if (isStopped() || pyfence_now() < budget.deadline) return;
  const auto ms = std::llround(budget.timeoutMs);
  const std::string limit = ms % 1000 == 0 ? std::to_string(ms / 1000) + "s" : std::to_string(ms) + "ms";
  requestInterrupt("eval-timeout", "eval-timeout=" + limit);
}

}  // namespace pyfence::runtime
