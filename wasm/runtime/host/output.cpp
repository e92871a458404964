#include "runtime/host/output.h"

#include "runtime/cpython/host_imports.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/limits/budget.h"
#include "runtime/state/request_state.h"

namespace pyfence::runtime {
namespace {

// A native call that never polls could otherwise keep a prompt or a progress message from the page.
void sendPartialLine() {
  if (!requestState.isPrinting && std::exchange(requestState.hasPartialLine, false)) pyfence_flush_output_if_due();
}

void writeOutput(int descriptor, std::string_view data) {
  OutputCapture* capture = requestState.outputCapture;
  if (!capture) {
    pyfence_write(descriptor, data.data(), data.size());
    if (!data.empty()) requestState.hasPartialLine = !data.ends_with('\n');
    return sendPartialLine();
  }
  if (descriptor > 2) return;
  const std::string_view accepted = data.substr(0, capture->remainingBytes);
  capture->streams.at(descriptor - 1) += accepted;
  capture->remainingBytes -= accepted.size();
  capture->isTruncated |= accepted.size() < data.size();
}

template <int descriptor>
Ref writeToDescriptor(Args args) {
  expectArguments(args, 1, 1, "write");
  const Ref data = stealOrThrow(PyBytes_FromObject(args[0]));
  if (!isGuestBlocked()) writeOutput(descriptor, getBytes(data));
  return stealOrThrow(PyLong_FromSize_t(getBytes(data).size()));
}

// For an `io` test, whose expected output has no prompts. It lasts until the worker is restored.
Ref hideInputPrompts(Args /*args*/) {
  static PyCFunctionFast original = nullptr;
  const auto input = [](PyObject* self, PyObject* const* args, Py_ssize_t count) {
    return original(self, args, count == 1 ? 0 : count);
  };
  if (!original) original = replaceBuiltin("input", +input);
  return getNone();
}

}  // namespace

void batchPrintOutput() {
  static PyCFunctionFastWithKeywords original = nullptr;
  const auto print = [](PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords) {
    const bool wasPrinting = std::exchange(requestState.isPrinting, true);
    PyObject* result = original(self, args, count, keywords);
    requestState.isPrinting = wasPrinting;
    sendPartialLine();
    return result;
  };
  original = replaceBuiltin("print", +print);
}

PyMethodDef kOutputMethods[] = {
    defineMethod<writeToDescriptor<1>>("write_stdout"),
    defineMethod<writeToDescriptor<2>>("write_stderr"),
    defineMethod<writeToDescriptor<3>>("write_display"),
    defineMethod<hideInputPrompts>("hide_input_prompts"),
    {},
};

}  // namespace pyfence::runtime
