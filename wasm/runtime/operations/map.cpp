#include "runtime/operations/map.h"

#include <algorithm>

#include "runtime/codec/decode.h"
#include "runtime/codec/encode.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/scoped_value.h"
#include "runtime/cpython/values.h"
#include "runtime/execution/execution.h"
#include "runtime/host/channel.h"
#include "runtime/limits/budget.h"
#include "runtime/operations/item_state.h"
#include "runtime/operations/reply.h"
#include "runtime/operations/request.h"
#include "runtime/session/session.h"
#include "runtime/state/request_state.h"

namespace pyfence::runtime {
namespace {

constexpr Py_ssize_t kMaxPlainStringLength = 1000;
constexpr std::size_t kMaxPendingBytes = 1'000'000;
constexpr double kCoarseClockLagMs = 1;

// Whether `value` is a small scalar. Most results are, and are sent without a reply object.
bool isPlain(PyObject* value) {
  if (PyLong_CheckExact(value)) return PyUnstable_Long_IsCompact(reinterpret_cast<PyLongObject*>(value)) != 0;
  return value == Py_None || PyBool_Check(value) || PyFloat_CheckExact(value) ||
         (PyUnicode_CheckExact(value) && PyUnicode_GET_LENGTH(value) <= kMaxPlainStringLength);
}

Ref createRepr(PyObject* value) {
  return PyBool_Check(value) ? borrow(internString(value == Py_True ? "True" : "False"))
                             : stealOrThrow(PyObject_Repr(value));
}

Ref takeText(std::string& stream) {
  const std::string data = std::exchange(stream, {});
  return stealOrThrow(PyUnicode_DecodeUTF8(data.data(), std::ssize(data), "replace"));
}

class MapBatch {
 public:
  explicit MapBatch(PyObject* request) : request_(request) {}

  // Results go to the page in partial replies. Ends early at a Stop, or when `remainingMs` have passed.
  Ref runItems() {
    const ScopedValue captureScope(requestState.outputCapture, &capture_);
    const ScopedValue deferredTaskScope(requestState.deferredTask, &flushTask_);
    std::size_t skipCount = request_.startIndex;
    codec::decodeEach(getBytes(request_.encodedItems), [&](PyObject* names) {
      if (skipCount == 0) return runItem(names);
      --skipCount;
      PyErr_Clear();
      return true;
    });
    const Ref result = takeResults();
    const BudgetScope budgetScope(pyfence_now(), kNever, findSessionLimits());
    suppressFinalizers();
    releaseNamespace();
    reportSessionEnd(execution_, result);
    return createReply(result);
  }

 private:
  // Appends the value and its repr to the results, or else a full reply and None. Returns whether to continue.
  bool runItem(PyObject* names) {
    const BudgetScope budgetScope(kNever, request_.timeoutMs, findSessionLimits());
    Ref value = Ref::steal(translateExceptions([&] { return evaluateItem(names); }));
    if (!value && clearSuccessfulExit()) value = getNone();
    if (isStopped() && (budget.stop.rule == "signal" || pyfence_now() >= batchDeadline_)) {
      PyErr_Clear();
      suppressFinalizers();
      return false;
    }
    const bool hasOutput = capture_.isTruncated || !capture_.streams[0].empty() || !capture_.streams[1].empty();
    if (value && !hasOutput && getItems(request_.outputNames).empty() && isPlain(value)) {
      budget.raisesOnPoll = false;
      budget.allocationLimit = kNoLimit;
      appendResult(value, createRepr(value));
    } else {
      addReply(value);
    }
    // A function that the item defined also references the namespace, and could be a finalizer.
    if (itemState_.isModified() || (globals_ && (!program_ || Py_REFCNT(globals_.get()) > 2))) {
      suppressFinalizers();
      value = {};
      releaseNamespace();
      if (itemState_.isModified()) itemState_.reset();
    }
    if (Session* session = findSession()) session->supplied.clear();
    now_ = pyfence_coarse_now();
    if (now_ >= nextFlushAt_ || replyBytes_ > kMaxPendingBytes) flushResults();
    return now_ < batchDeadline_;
  }

  Ref takeResults() {
    replyBytes_ = 0;
    flushTask_.dueAt = kNever;
    return createDict({{"entries", std::exchange(results_, createList({}))},
                       {"remainingOutputBytes", stealOrThrow(PyLong_FromSize_t(capture_.remainingBytes))}});
  }

  // Also runs in the middle of a slow item, so that terminating the worker loses no finished result.
  void flushResults() {
    if (getItems(results_).empty()) return;
    const UnlimitedAllocationScope unlimited;
    const ScopedValue noPollRaises(budget.raisesOnPoll, false);
    const std::string body = codec::encode(createReply(takeResults()));
    pyfence_send_partial_reply(body.data(), body.size());
    nextFlushAt_ = pyfence_coarse_now() + request_.flushIntervalMs;
  }

  void releaseNamespace() {
    if (findSession() && globals_) PyDict_Clear(globals_);
    globals_ = program_ = {};
  }

  // Creating a namespace and a function costs as much as running a small item. Returns true if those of the previous
  // item can be reused, because `names` overwrites every variable.
  bool reuseNamespace(PyObject* names) {
    if (!program_) return false;
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(names, &position, &key, &value);) {
      checkStatus(PyDict_SetItem(globals_, key, value));
      getSession().addSupplied(value);
    }
    constexpr Py_ssize_t kImplicitNameCount = 2;
    return PyDict_GET_SIZE(globals_.get()) == PyDict_GET_SIZE(names) + kImplicitNameCount;
  }

  // `names` is null for an item that could not be decoded, and then the exception is set.
  Ref evaluateItem(PyObject* names) {
    if (!names) {
      Ref error = Ref::steal(PyErr_GetRaisedException());
      releaseNamespace();
      PyErr_SetRaisedException(error.release());
      throw PythonError{};
    }
    if (const UnlimitedAllocationScope unlimited; !reuseNamespace(names)) {
      releaseNamespace();
      globals_ = execution_.createGlobals(names);
      execution_.initializeGlobals(globals_, names);
      // Any item may hold a mapping, so the code is compiled as if this one did.
      if (findSession() && !codeObjects_) getSession().addSupplied(results_);
      if (!codeObjects_) compileSource();
      if (findSession()) program_ = stealOrThrow(PyFunction_New(getItems(codeObjects_)[0], globals_));
    }
    budget.deadline = std::min(now_ + kCoarseClockLagMs + request_.timeoutMs, batchDeadline_);
    if (program_) return execution_.takeResult(stealOrThrow(PyObject_CallNoArgs(program_)));
    Ref value;
    for (PyObject* code : getItems(codeObjects_)) value = stealOrThrow(PyEval_EvalCode(code, globals_, globals_));
    return execution_.takeResult(std::move(value));
  }

  void compileSource() {
    codeObjects_ = execution_.compile(request_.getSource(request_.names, false));
    pyfence_start_clock();
    now_ = pyfence_coarse_now();
    batchDeadline_ = now_ + request_.remainingMs;
    nextFlushAt_ = now_ + request_.flushIntervalMs;
  }

  void addReply(PyObject* value) {
    ReplyBuilder reply(request_);
    if (!value || translateToStatus([&] { reply.setValue(value, globals_); }) < 0) {
      reply.takeException(codeObjects_ != nullptr);
    }
    reply.recordStop();
    reply.setOutputs(globals_);
    reply.recordStop();
    suppressFinalizers();
    setItem(reply.getResult(), "stdout", takeText(capture_.streams[0]));
    setItem(reply.getResult(), "stderr", takeText(capture_.streams[1]));
    setItem(reply.getResult(), "isTruncated", createBool(std::exchange(capture_.isTruncated, false)));
    replyBytes_ += reply.estimateSize();
    appendResult(reply.build(), Py_None);
  }

  void appendResult(PyObject* valueOrReply, PyObject* repr) {
    checkStatus(PyList_Append(results_, valueOrReply));
    checkStatus(PyList_Append(results_, repr));
    flushTask_.dueAt = nextFlushAt_;
  }

  MapRequest request_;
  Execution execution_{request_.createRequestSession()};
  OutputCapture capture_{.remainingBytes = request_.remainingOutputBytes};
  // The end time of the previous item. It serves as the next start time, because reading the clock is a large share of
  // a small item.
  double now_ = 0;
  Ref codeObjects_;
  Ref globals_;
  // Guarded code as a function of `globals_`.
  Ref program_;
  Ref results_ = stealOrThrow(PyList_New(0));
  std::size_t replyBytes_ = 0;
  double nextFlushAt_ = kNever;
  double batchDeadline_ = kNever;
  DeferredTask flushTask_{.run = [this] { flushResults(); }};
  HostChannelScope channelScope_{request_.isStoppable, 0, 0};
  ItemState itemState_;
};

}  // namespace

Ref runMap(PyObject* request) { return MapBatch(request).runItems(); }

}  // namespace pyfence::runtime
