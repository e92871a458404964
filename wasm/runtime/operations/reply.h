// The reply of a run, or of one item of `map`. js/protocol/operations.ts has its schema.
#pragma once

#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/execution/execution.h"
#include "runtime/operations/request.h"

namespace pyfence::runtime {

// The envelope of every reply.
Ref createReply(PyObject* result, PyObject* error = Py_None);

// Must be used within the budget scope of the code that it reports on.
class ReplyBuilder {
 public:
  explicit ReplyBuilder(const SourceRequest& request) : request_(request) {}

  // Raises if the value cannot be returned.
  void setValue(PyObject* value, PyObject* globals);
  // Takes the exception that is set. Unless the code `hasStarted`, a SyntaxError is that of the source.
  void takeException(bool hasStarted);
  // For a run that has no value. Omits each output that cannot be returned.
  void setOutputs(PyObject* globals);
  // A stop replaces the value or the exception.
  void recordStop();
  // Operations add their own fields to it.
  [[nodiscard]] PyObject* getResult() const { return result_; }
  [[nodiscard]] Ref build() const { return createReply(result_, errorData_); }
  // Returns the total length of the reply's strings and bytes.
  [[nodiscard]] std::size_t estimateSize() const;

  // The exception's traceback holds the code's frames, and so its open files.
  void releaseException() { exception_ = {}; }
  // Leaves the exception's frames to the restore or termination of the worker, which frees them faster.
  void leakException() { exception_.release(); }

 private:
  void encodeData(PyObject* value, PyObject* outputs);
  [[nodiscard]] Ref collectOutputs(PyObject* globals) const;
  void setError(Ref errorData, PyObject* exception);

  const SourceRequest& request_;
  Ref result_ = stealOrThrow(PyDict_New());
  Ref errorData_ = getNone();
  Ref exception_;
};

// Closes `execution`, and adds `isClean` and `observations` to `result`.
void reportSessionEnd(Execution& execution, PyObject* result);

// If the exception that is set is a SystemExit with status 0, clears it and returns true.
bool clearSuccessfulExit();

}  // namespace pyfence::runtime
