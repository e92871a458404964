#include "runtime/operations/run.h"

#include <optional>

#include "runtime/codec/decode.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/scoped_value.h"
#include "runtime/cpython/values.h"
#include "runtime/execution/execution.h"
#include "runtime/execution/open_files.h"
#include "runtime/host/channel.h"
#include "runtime/limits/budget.h"
#include "runtime/operations/kernel.h"
#include "runtime/operations/reply.h"
#include "runtime/operations/request.h"
#include "runtime/session/session.h"
#include "runtime/session/taint.h"

namespace pyfence::runtime {
namespace {

class Run {
 public:
  explicit Run(PyObject* request) : request_(request) {}

  // Returns the reply, or None if the run has yielded to the host.
  Ref advance() {
    const Ref isDone = Ref::steal(translateExceptions([&] { return createBool(execute()); }));
    if (isDone == Py_False) return getNone();
    if (!isDone) {
      cancelTasks();
      reply_.takeException(hasStarted());
      reply_.recordStop();
      reply_.setOutputs(globals_);
    }
    if (hasStarted()) flushFiles();
    reply_.recordStop();
    readOutputFiles();
    cleanUp();
    return reply_.build();
  }

 private:
  [[nodiscard]] bool isKernel() const { return request_.scope == RunScope::Kernel; }
  [[nodiscard]] bool isSubmission() const { return request_.scope == RunScope::Submission; }
  [[nodiscard]] bool hasStarted() const { return nextCodeIndex_ > 0; }
  [[nodiscard]] bool hasOutputFiles() const { return !getItems(request_.outputFiles).empty(); }

  // Returns false if the run has yielded to the host.
  bool execute() {
    if (codeObjects_) {
      resumeFromHost();
    } else {
      prepare();
    }
    try {
      if (!evaluateCodeObjects()) return false;
    } catch (const PythonError&) {
      if (!clearSuccessfulExit()) throw;
      value_ = getNone();
    }
    value_ = execution_.takeResult(std::move(value_));
    if (usesEventLoop_ && !isKernel()) callbacks.finishTasks();
    if (request_.displaysResult) displayResult();
    reply_.setValue(value_, globals_);
    return true;
  }

  void prepare() {
    const UnlimitedAllocationScope unlimited;
    const Ref names = codec::decode(getBytes(std::exchange(request_.encodedNames, {})));
    usesPythonState_ =
        request_.isPersistent() || !getItems(request_.tools).empty() || getUtf8(request_.input) != "none";
    if (usesPythonState_) {
      checkStatus(PyDict_Update(names, callbacks.beginRun(request_.objectNames, request_.tools, request_.input)));
    }
    globals_ = createGlobals(names);
    execution_.initializeGlobals(globals_, names);
    codeObjects_ = execution_.compile(request_.getSource(globals_, !isSubmission()));
    // Decoding and compiling have size limits, and in a new worker they also wait for the browser's wasm compiler.
    pyfence_start_clock();
    budget.deadline = pyfence_now() + budget.timeoutMs;
  }

  Ref createGlobals(PyObject* names) const {
    if (isKernel()) return getKernel().getGlobals(execution_, names);
    if (!isSubmission()) return execution_.createGlobals(names);
    if (findSession()) markTainted();
    return callbacks.prepareScript(request_.source, request_.filename);
  }

  // Returns false if the run has yielded to the host.
  bool evaluateCodeObjects() {
    while (awaitedTask_ || nextCodeIndex_ < getItems(codeObjects_).size()) {
      if (awaitedTask_) {
        if (callbacks.driveTask(awaitedTask_) != Py_True) return false;
        value_ = callFunction(getAttribute(std::exchange(awaitedTask_, {}), "result"));
        continue;
      }
      PyObject* code = getItems(codeObjects_)[nextCodeIndex_++];
      value_ = stealOrThrow(PyEval_EvalCode(code, globals_, globals_));
      if (reinterpret_cast<PyCodeObject*>(code)->co_flags & CO_COROUTINE) {
        usesPythonState_ = usesEventLoop_ = true;
        if (findSession()) markTainted();
        awaitedTask_ = callbacks.startTask(value_);
      }
    }
    return true;
  }

  void displayResult() const {
    const bool mayBeRich = PyType_HasFeature(Py_TYPE(value_.get()), Py_TPFLAGS_HEAPTYPE);
    if (mayBeRich || PyDict_GetItem(PyImport_GetModuleDict(), internString("matplotlib.pyplot"))) {
      callbacks.displayResult(value_);
    }
  }

  // After a failure, as asyncio.run does. The tasks run inside a handler of the error, and so may clean up.
  void cancelTasks() const {
    if (!usesEventLoop_ || (isKernel() && !isStopped())) return;
    Ref error = Ref::steal(PyErr_GetRaisedException());
    PyErr_SetHandledException(error);
    ignoreErrors([] { callbacks.finishTasks(); });
    PyErr_SetHandledException(nullptr);
    PyErr_SetRaisedException(error.release());
  }

  // A script's exit runs atexit handlers and finalizers, which write buffers and the trailers of archives.
  void flushFiles() {
    if (findSession() && !getSession().isTainted && !request_.isPersistent()) return;
    std::optional<ReportingBudgetScope> reporting;
    if (isStopped()) reporting.emplace(findSessionLimits());
    if (request_.isPersistent()) return hasOutputFiles() ? flushOpenFiles() : flushStandardStreams();
    ignoreErrors([] { callbacks.runExitHandlers(); });
    flushOpenFiles();
    if (!(hasOutputFiles() || isSubmission() || pyfence_has_open_files())) return;
    reply_.releaseException();
    if (Session* session = findSession()) session->supplied.clear();
    globals_ = value_ = awaitedTask_ = {};
    ignoreErrors([] { callbacks.finalizeMainModule(); });
    flushOpenFiles();
  }

  void readOutputFiles() const {
    if (!hasOutputFiles()) return;
    const ScopedValue detached(budget, {});
    ignoreErrors([&] { setItem(reply_.getResult(), "files", callbacks.readFiles(request_.outputFiles)); });
  }

  void cleanUp() {
    const bool wasStopped = isStopped();
    suppressFinalizers();
    if (isKernel() && globals_) setItem(reply_.getResult(), "globalNames", listGlobalNames());
    if (request_.isPersistent() || execution_.mayLeaveWorkerClean()) {
      if (usesPythonState_) callbacks.endRun(createBool(wasStopped || !isKernel()));
      if (globals_ && !request_.isPersistent()) PyDict_Clear(globals_);
    } else {
      // The worker is about to be restored or terminated, which frees them faster.
      for (Ref* reference : {&globals_, &value_, &awaitedTask_}) reference->release();
      reply_.leakException();
    }
    reply_.releaseException();
    globals_ = value_ = awaitedTask_ = {};
    reportSessionEnd(execution_, reply_.getResult());
  }

  // `globals()` accepts keys of any type.
  [[nodiscard]] Ref listGlobalNames() const {
    Ref names = createList({});
    for (PyObject* key : Iteration(globals_)) {
      if (PyUnicode_CheckExact(key)) checkStatus(PyList_Append(names, key));
    }
    return names;
  }

  RunRequest request_;
  Execution execution_{isKernel() ? getKernel().beginCell(request_) : request_.createRequestSession()};
  BudgetScope budgetScope_{kNever, request_.timeoutMs, findSessionLimits()};
  HostChannelScope channelScope_{request_.isStoppable, request_.maxCalls, request_.maxValueBytes};
  ReplyBuilder reply_{request_};
  Ref globals_;
  Ref codeObjects_;
  std::size_t nextCodeIndex_ = 0;
  // The task of a top-level await in progress.
  Ref awaitedTask_;
  Ref value_;
  // Whether Python holds input, tool calls or tasks for this run, which `end_run` must discard.
  bool usesPythonState_ = false;
  bool usesEventLoop_ = false;
};

Run* runInProgress = nullptr;

}  // namespace

Ref startRun(PyObject* request) {
  runInProgress = new Run(request);
  return resumeRun();
}

Ref resumeRun() {
  if (!runInProgress) throwPythonError(PyExc_RuntimeError, "no run has yielded to the host");
  Ref reply = runInProgress->advance();
  if (reply != Py_None) delete std::exchange(runInProgress, nullptr);
  return reply;
}

}  // namespace pyfence::runtime
