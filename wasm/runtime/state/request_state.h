// The mutable state of one request from the page. beginRequest (lifecycle.h) resets it. It persists while a run has
// yielded to the host.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include "runtime/cpython/ref.h"
#include "runtime/limits/budget.h"

namespace pyfence::runtime {

// The limits and the responses of one run's calls to the page.
struct ChannelState {
  bool isStoppable;
  double maxCalls;
  std::size_t maxValueBytes;
  double nextCheckAt;
  double callCount = 0;
  double waitStartedAt = 0;
  // The messages of type `result` and `error`, by call id.
  Ref responses;
};

// A task that must run by `dueAt` even if the code does not return. It runs at a poll or during a sleep.
struct DeferredTask {
  double dueAt = kNever;
  std::function<void()> run;
};

// Buffers stdout and stderr for `map`, which reports them per item.
struct OutputCapture {
  std::array<std::string, 2> streams;
  std::size_t remainingBytes;
  bool isTruncated = false;
};

struct RequestState {
  // Set within a HostChannelScope.
  std::optional<ChannelState> channel;
  // Stays kNever in a host application's own Pyodide, which has no requests.
  double nextHeartbeatAt = kNever;
  // Only `map` sets these two.
  DeferredTask* deferredTask = nullptr;
  OutputCapture* outputCapture = nullptr;
  // Whether a call of print() is in progress.
  bool isPrinting = false;
  // Whether the last write did not end with a newline. The host flushes complete lines by itself.
  bool hasPartialLine = false;
  // What the current item of `map` has done that ItemState must undo.
  bool hasUsedStreams = false;
  bool hasAccessedFiles = false;
};

extern RequestState requestState;

}  // namespace pyfence::runtime
