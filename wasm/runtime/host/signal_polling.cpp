#include "runtime/host/signal_polling.h"

#include <emscripten/em_macros.h>

#include "runtime/cpython/host_imports.h"
#include "runtime/host/interrupts.h"
#include "runtime/state/interpreter_state.h"

// Enables CPython's polling of the host for signals, and counts the jumps and calls until its next poll.
extern "C" int Py_EMSCRIPTEN_SIGNAL_HANDLING;
extern "C" int _Py_emscripten_signal_clock;  // NOLINT(bugprone-reserved-identifier)

namespace pyfence::runtime {
namespace {

// CPython polls at every `repr` and every row of a long multiplication, too often to read the clock each time.
constexpr int kPollsPerClockRead = 32;
// Both intervals count jumps and calls. CPython resets its counter to the first just before a periodic poll.
constexpr int kCPythonPollInterval = 50;
constexpr int kPollInterval = 1600;

int pollIfDue(bool readsClock) {
  if (!readsClock && ++interpreterState.skippedPollCount < kPollsPerClockRead) return 0;
  pyfence_flush_output_if_due();
  const int signal = pollSignal();
  if (signal == 0) interpreterState.skippedPollCount = 0;
  return signal;
}

}  // namespace

void enableSignalPolling() { Py_EMSCRIPTEN_SIGNAL_HANDLING = 1; }

extern "C" {

// Both return the signal to raise now, or 0. The first is for a host application's Pyodide, whose polling interval must
// not change.
EMSCRIPTEN_KEEPALIVE int pyfence_poll() { return pollIfDue(false); }

EMSCRIPTEN_KEEPALIVE int pyfence_poll_throttled() {
  const bool isPeriodic = _Py_emscripten_signal_clock == kCPythonPollInterval;
  const int signal = pollIfDue(isPeriodic);
  if (isPeriodic && signal == 0) _Py_emscripten_signal_clock = kPollInterval;
  return signal;
}
}

}  // namespace pyfence::runtime
