// The resource limits of running code, and its stop. The first stop is the result, whatever the code does afterwards.
// Every later tick and poll raises it again and output is discarded, except in exception handlers during the cleanup
// period.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "policy/profile.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/scoped_value.h"

namespace pyfence::runtime {

struct Stop {
  // EvalInterrupted or RuleEvalPermissionError. Null if the code has not been stopped.
  PyObject* type = nullptr;
  std::string rule;
  std::string message;
  // The first exception raised for this stop. Its traceback locates the interrupted code.
  Ref firstException;
  double firstRaisedAt = -std::numeric_limits<double>::infinity();
  int raiseCount = 0;
  // True after a timeout or a Stop. After any other stop, only libraries may clean up.
  bool allowsGuestCleanup = false;
};

inline constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();
inline constexpr double kNever = std::numeric_limits<double>::infinity();

struct Budget {
  double timeoutMs = kNever;
  double deadline = kNever;
  // Null for unguarded code, which has only a deadline.
  const policy::Limits* limits = nullptr;
  std::uint64_t remainingIterations = std::numeric_limits<std::uint64_t>::max();
  // Up to this depth of the Python stack, the guest's frames cannot exceed eval-max-call-depth.
  std::int64_t safeStackDepth = std::numeric_limits<std::int64_t>::max();
  // The largest block that may be allocated, in bytes.
  std::size_t allocationLimit = kNoLimit;
  // False while the runtime's own Python runs, for example to report a stop.
  bool raisesOnPoll = true;
  // False once the stop has been reported, because `stop.firstException` would keep the guest's frames alive.
  bool retainsTraceback = true;
  Stop stop;
};

extern Budget budget;

// Replaces `budget` with a new one until the end of the scope. `limits` is null for unguarded code.
class BudgetScope {
 public:
  BudgetScope(double start, double timeoutMs, const policy::Limits* limits);

  // Takes ownership of `result`, which is null if a call raised. Raises the stop if there is one, even if the call
  // caught it.
  static Ref finish(PyObject* result);

 private:
  ScopedValue<Budget> budget_;
};

// A short budget for collecting outputs and files, which ignores the enclosing deadline and stop.
class ReportingBudgetScope {
 public:
  explicit ReportingBudgetScope(const policy::Limits* limits);

 private:
  ScopedValue<double> enclosingDeadline_{budget.deadline, kNever};
  BudgetScope scope_;
};

// Disables eval-max-alloc until the end of the scope, for the runtime's own allocations.
class UnlimitedAllocationScope {
 public:
  UnlimitedAllocationScope() : limit_(budget.allocationLimit, kNoLimit) {}

 private:
  ScopedValue<std::size_t> limit_;
};

// Applies `limits` to the current budget, unless it already has limits or a stop.
void adoptLimits(const policy::Limits& limits);

inline bool isStopped() { return budget.stop.type != nullptr; }
// Records a stop, unless there is one already. It uses no Python object, so the allocator may call it.
void requestStop(PyObject* type, std::string rule, std::string message);
// As requestStop, for a timeout or a Stop: `finally` and `__exit__` then run during the cleanup period.
void requestInterrupt(std::string rule, std::string message);
// Whether the cleanup period that follows the first raise of the stop has not yet ended.
bool isCleanupPeriod();
// Whether an exception handler is running within the cleanup period.
bool isCleaningUp();
// Whether the code has been stopped, and is not in a handler that may still run.
bool isGuestBlocked();
[[noreturn]] void raiseStop();
void checkDeadline();

}  // namespace pyfence::runtime
