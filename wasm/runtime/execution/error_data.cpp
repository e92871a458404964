#include "runtime/execution/error_data.h"

#include "runtime/cpython/call.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/exception_boundary.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

constexpr Py_ssize_t kMaxMessageLength = 10'000;

Ref formatMessage(PyObject* error) {
  Ref message;
  if (ignoreErrors([&] {
        message = stealOrThrow(PyUnicode_Substring(stealOrThrow(PyObject_Str(error)), 0, kMaxMessageLength));
      })) {
    return message;
  }
  return createString("<str() of the exception failed>");
}

bool isSameString(PyObject* candidate, PyObject* expected) {
  return candidate && PyUnicode_Check(candidate) && PyUnicode_Equal(candidate, expected) == 1;
}

}  // namespace

Ref createErrorData(std::string_view code, PyObject* error, PyObject* message, PyObject* filename) {
  return createDict({{"code", createString(code)},
                     {"type", stealOrThrow(PyType_GetName(Py_TYPE(error)))},
                     {"message", message},
                     {"line", findErrorLine(error, filename)}});
}

Ref describeException(PyObject* error, PyObject* filename) {
  if (Py_IS_TYPE(error, reinterpret_cast<PyTypeObject*>(getRefusalType()))) {
    Ref data = createErrorData("refused", error, formatMessage(error), filename);
    if (const Ref rule = getAttribute(error, "rule"); PyUnicode_Check(rule.get())) setItem(data, "rule", rule);
    return data;
  }
  const bool isAssertion = PyErr_GivenExceptionMatches(error, PyExc_AssertionError) != 0;
  return createErrorData(isAssertion ? "assertion" : "exception", error, formatMessage(error), filename);
}

Ref describeSyntaxError(PyObject* error, PyObject* filename) {
  Ref data = createErrorData("syntax", error, getAttribute(error, "msg"), filename);
  // Only the guard's errors have a report.
  const Ref report = findAttribute(error, internString("report"));
  setItem(data, "syntax",
          createDict({{"offset", getAttribute(error, "offset")},
                      {"endLine", getAttribute(error, "end_lineno")},
                      {"endOffset", getAttribute(error, "end_offset")},
                      {"report", report ? report : formatMessage(error)}}));
  return data;
}

Ref findErrorLine(PyObject* error, PyObject* filename) {
  if (PyErr_GivenExceptionMatches(error, PyExc_SyntaxError)) {
    const auto* fields = reinterpret_cast<PySyntaxErrorObject*>(error);
    if (isSameString(fields->filename, filename) && fields->lineno && PyLong_CheckExact(fields->lineno) &&
        PyUnstable_Long_IsCompact(reinterpret_cast<PyLongObject*>(fields->lineno))) {
      return borrow(fields->lineno);
    }
  }
  const Ref traceback = Ref::steal(PyException_GetTraceback(error));
  if (!traceback || !PyTraceBack_Check(traceback.get())) return getNone();
  PyTracebackObject* innermost = nullptr;
  for (auto* link = reinterpret_cast<PyTracebackObject*>(traceback.get()); link; link = link->tb_next) {
    PyCodeObject* code = PyFrame_GetCode(link->tb_frame);
    if (isSameString(code->co_filename, filename)) innermost = link;
    Py_DECREF(code);
  }
  return innermost ? getAttribute(reinterpret_cast<PyObject*>(innermost), "tb_lineno") : getNone();
}

}  // namespace pyfence::runtime
