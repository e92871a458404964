#include "runtime/host/channel.h"

#include <algorithm>
#include <cmath>

#include "runtime/codec/decode.h"
#include "runtime/codec/encode.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/scoped_value.h"
#include "runtime/cpython/values.h"
#include "runtime/host/alarm.h"
#include "runtime/limits/budget.h"
#include "runtime/state/interpreter_state.h"
#include "runtime/state/request_state.h"

namespace pyfence::runtime {
namespace {

constexpr double kMessageCheckIntervalMs = 20;
// Milliseconds of each host call that count against the timeout, so that an infinite loop of calls still times out.
constexpr double kChargedWaitMs = 1;

ChannelState& getChannelState() {
  if (!requestState.channel) throwPythonError(PyExc_RuntimeError, "cannot call the host: the run has ended");
  return *requestState.channel;
}

// Each is a HostMessage of js/protocol/operations.ts.
void readMessages() {
  const UnlimitedAllocationScope unlimited;
  const ScopedValue noPollRaises(budget.raisesOnPoll, false);
  ChannelState& channel = getChannelState();
  channel.nextCheckAt = pyfence_now() + kMessageCheckIntervalMs;
  while (const std::size_t length = pyfence_next_message()) {
    const Ref message = takeMessage(length);
    if (getUtf8(getItem(message, "type")) == "stop") {
      requestInterrupt(std::string(getUtf8(getItem(message, "rule"))),
                       std::string(getUtf8(getItem(message, "message"))));
    } else {
      checkStatus(PyDict_SetItem(channel.responses, getItem(message, "id"), message));
    }
  }
}

// (tool name or None for a line of input, arguments, keywords). Returns the call id.
Ref callHost(Args args) {
  expectArguments(args, 3, 3, "call_host");
  if (args[0] != Py_None && ++getChannelState().callCount > getChannelState().maxCalls) {
    requestStop(getInterruptionType(), "maxCalls",
                "maxCalls=" + std::to_string(std::llround(getChannelState().maxCalls)));
  }
  if (isStopped()) raiseStop();
  Ref callId = stealOrThrow(PyLong_FromLong(++interpreterState.lastCallId));
  const UnlimitedAllocationScope unlimited;
  const Ref hostCall = args[0] == Py_None ? createDict({{"type", createString("input")}, {"id", callId}})
                                          : createDict({{"type", createString("tool")},
                                                        {"id", callId},
                                                        {"name", args[0]},
                                                        {"args", args[1]},
                                                        {"keywords", args[2]}});
  const std::string body =
      codec::encode(hostCall, getChannelState().maxValueBytes, codec::OpaquePolicy::RaiseTypeError);
  pyfence_call_host(body.data(), body.size());
  return callId;
}

// (seconds). The wait does not count against the timeout.
Ref waitForHost(Args args) {
  expectArguments(args, 1, 1, "wait_for_host");
  getChannelState().waitStartedAt = pyfence_now();
  if (!pyfence_can_suspend()) throwPythonError(PyExc_RuntimeError, "this run cannot wait for the page");
  pyfence_suspend(toDouble(args[0]) * 1000);
  resumeFromHost();
  return getNone();
}

Ref yieldToHost(Args args) {
  expectArguments(args, 1, 1, "yield_to_host");
  getChannelState().waitStartedAt = pyfence_now();
  pyfence_yield_to_host(toDouble(args[0]) * 1000);
  return getNone();
}

Ref getHostResponses(Args /*args*/) { return getChannelState().responses; }
Ref canSuspend(Args /*args*/) { return createBool(pyfence_can_suspend() != 0); }

}  // namespace

Ref takeMessage(std::size_t length) {
  std::string body;
  body.resize_and_overwrite(length, [length](char* destination, std::size_t /*capacity*/) {
    pyfence_take_request(destination);
    return length;
  });
  return codec::decode(body);
}

HostChannelScope::HostChannelScope(bool isStoppable, double maxCalls, std::size_t maxValueBytes) {
  requestState.channel = ChannelState{.isStoppable = isStoppable,
                                      .maxCalls = maxCalls,
                                      .maxValueBytes = maxValueBytes,
                                      .nextCheckAt = pyfence_now() + kMessageCheckIntervalMs,
                                      .responses = stealOrThrow(PyDict_New())};
}

HostChannelScope::~HostChannelScope() { requestState.channel.reset(); }

bool canReceiveStop() { return requestState.channel && requestState.channel->isStoppable && pyfence_can_suspend(); }

bool isMessageCheckDue() { return canReceiveStop() && pyfence_now() >= getChannelState().nextCheckAt; }

void waitForMessage(double ms) {
  if (!canReceiveStop()) return pyfence_sleep(ms);
  pyfence_suspend(ms);
  readMessages();
}

void resumeFromHost() {
  budget.deadline += std::max(pyfence_now() - getChannelState().waitStartedAt - kChargedWaitMs, 0.0);
  readMessages();
  raisePendingInterrupt();
}

PyMethodDef kChannelMethods[] = {
    defineMethod<callHost>("call_host"),        defineMethod<waitForHost>("wait_for_host"),
    defineMethod<yieldToHost>("yield_to_host"), defineMethod<getHostResponses>("get_host_responses"),
    defineMethod<canSuspend>("can_suspend"),    {},
};

}  // namespace pyfence::runtime
