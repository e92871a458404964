#include "runtime/operations/reply.h"

#include "runtime/codec/bounded_repr.h"
#include "runtime/codec/encode.h"
#include "runtime/codec/tags.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/callbacks.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/iteration.h"
#include "runtime/cpython/scoped_value.h"
#include "runtime/execution/error_data.h"
#include "runtime/limits/budget.h"
#include "runtime/limits/memory_reserve.h"
#include "runtime/session/learning.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

std::string_view getErrorCode(const Stop& stop) {
  if (stop.type == getRefusalType()) return "refused";
  return stop.rule == "eval-timeout" ? "timeout" : "interrupted";
}

std::size_t sumLengths(PyObject* dict, std::initializer_list<const char*> keys) {
  std::size_t total = 0;
  for (const char* key : keys) {
    if (PyObject* value = PyDict_GetItem(dict, internString(key))) total += PyObject_Length(value);
  }
  return total;
}

}  // namespace

Ref createReply(PyObject* result, PyObject* error) { return createDict({{"result", result}, {"error", error}}); }

void reportSessionEnd(Execution& execution, PyObject* result) {
  if (!sessions.observations.empty()) setItem(result, "observations", takeObservations());
  setItem(result, "isClean", createBool(execution.close()));
}

bool clearSuccessfulExit() {
  if (isStopped() || !PyErr_ExceptionMatches(PyExc_SystemExit)) return false;
  Ref error = Ref::steal(PyErr_GetRaisedException());
  PyObject* code = reinterpret_cast<PySystemExitObject*>(error.get())->code;
  if (!code || code == Py_None || (PyLong_Check(code) && PyLong_IsZero(code) == 1)) return true;
  PyErr_SetRaisedException(error.release());
  return false;
}

Ref ReplyBuilder::collectOutputs(PyObject* globals) const {
  Ref outputs = stealOrThrow(PyDict_New());
  for (PyObject* name : getItems(request_.outputNames)) {
    // Python stores an identifier in NFKC form. The result keeps the caller's spelling.
    const Ref identifier = PyUnicode_IS_ASCII(name)
                               ? borrow(name)
                               : callFunction(importAttribute("unicodedata", "normalize"), createString("NFKC"), name);
    if (PyObject* found = PyDict_GetItem(globals, identifier)) checkStatus(PyDict_SetItem(outputs, name, found));
  }
  return outputs;
}

void ReplyBuilder::encodeData(PyObject* value, PyObject* outputs) {
  try {
    setItem(result_, "data", createBytes(codec::encode(createList({value, outputs}), request_.maxValueBytes)));
  } catch (const codec::LimitError& error) {
    throwRefusal("maxValueBytes", std::string("the result cannot be returned: ") + error.what());
  }
}

void ReplyBuilder::setValue(PyObject* value, PyObject* globals) {
  // maxValueBytes bounds these allocations. A guest `__repr__` still counts against the iterations and the timeout.
  const UnlimitedAllocationScope unlimited;
  encodeData(request_.returnsValue ? value : Py_None, collectOutputs(globals));
  setItem(result_, "repr", createBoundedRepr(value, request_.maxReprLength));
}

void ReplyBuilder::setOutputs(PyObject* globals) {
  if (!globals || getItems(request_.outputNames).empty() || PyDict_GetItem(result_, internString("data"))) return;
  const ReportingBudgetScope reporting(findSessionLimits());
  const UnlimitedAllocationScope unlimited;
  const Ref outputs = collectOutputs(globals);
  if (ignoreErrors([&] { encodeData(Py_None, outputs); })) return;
  const Ref encodable = stealOrThrow(PyDict_New());
  for (PyObject* name : Iteration(outputs)) {
    checkStatus(PyDict_SetItem(encodable, name, PyDict_GetItem(outputs, name)));
    if (!ignoreErrors([&] { encodeData(Py_None, encodable); })) checkStatus(PyDict_DelItem(encodable, name));
  }
}

void ReplyBuilder::takeException(bool hasStarted) {
  releaseReserve();
  exception_ = Ref::steal(PyErr_GetRaisedException());
  if (isStopped()) return;
  const UnlimitedAllocationScope unlimited;
  const bool isRejected = !hasStarted && PyErr_GivenExceptionMatches(exception_, PyExc_SyntaxError);
  setError((isRejected ? describeSyntaxError : describeException)(exception_, request_.filename), exception_);
}

void ReplyBuilder::recordStop() {
  checkDeadline();
  if (!isStopped() || !budget.retainsTraceback) return;
  const UnlimitedAllocationScope unlimited;
  budget.raisesOnPoll = false;
  const Stop& stop = budget.stop;
  // A new exception with the first one's traceback: the code may have raised another since, with its own `__str__`.
  setRuleError(stop.type, stop.rule, stop.message);
  const Ref exception = Ref::steal(PyErr_GetRaisedException());
  budget.retainsTraceback = false;
  const Ref origin = stop.firstException ? std::exchange(budget.stop.firstException, {}) : exception_;
  if (const Ref traceback = Ref::steal(origin ? PyException_GetTraceback(origin) : nullptr)) {
    checkStatus(PyException_SetTraceback(exception, traceback));
  }
  Ref errorData = createErrorData(getErrorCode(stop), exception, createString(stop.message), request_.filename);
  setItem(errorData, "rule", createString(stop.rule));
  setError(std::move(errorData), exception);
}

void ReplyBuilder::setError(Ref errorData, PyObject* exception) {
  errorData_ = std::move(errorData);
  const ScopedValue ignoreAuditEvents(sessions.ignoresAuditEvents, true);
  setItem(errorData_, "traceback", createString(""));
  // The exception's own methods run here, and can fail.
  ignoreErrors([&] {
    setItem(errorData_, "traceback", callbacks.formatTraceback(exception, request_.source, request_.filename));
  });
}

std::size_t ReplyBuilder::estimateSize() const {
  return sumLengths(result_, {"data", "repr"}) +
         (errorData_ == Py_None ? 0 : sumLengths(errorData_, {"message", "traceback"}));
}

}  // namespace pyfence::runtime
