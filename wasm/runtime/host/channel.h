// The channel to the page during a run: tool calls, their responses, and Stop. No Python runs during a wait.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Decodes the host's pending request or message, of `length` bytes.
Ref takeMessage(std::size_t length);

// Opens the channel, with the limits of one run, until the end of the scope.
class HostChannelScope {
 public:
  HostChannelScope(bool isStoppable, double maxCalls, std::size_t maxValueBytes);
  HostChannelScope(const HostChannelScope&) = delete;
  HostChannelScope& operator=(const HostChannelScope&) = delete;
  ~HostChannelScope();
};

// Whether running code can receive a Stop.
bool canReceiveStop();
// Whether running code should suspend briefly to check for a Stop.
bool isMessageCheckDue();
// Sleeps for `ms`, or until a message from the page arrives.
void waitForMessage(double ms);
// Extends the deadline by the time waited, reads the messages that have arrived, and raises if one was a Stop.
void resumeFromHost();

extern PyMethodDef kChannelMethods[];

}  // namespace pyfence::runtime
