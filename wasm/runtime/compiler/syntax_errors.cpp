#include "runtime/compiler/syntax_errors.h"

#include <algorithm>
#include <array>

#include "guard/report.h"
#include "runtime/cpython/call.h"
#include "runtime/cpython/errors.h"
#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

Ref convertViolation(const guard::Violation& violation) {
  return stealOrThrow(Py_BuildValue("{sIsIssssss}", "line", violation.line, "column", violation.column, "message",
                                    violation.message.c_str(), "rule", violation.rule.c_str(), "add",
                                    violation.add.c_str()));
}

}  // namespace

void raiseLocatedError(PyObject* type, const guard::CheckResult& rejection, const Source& source) {
  const guard::Violation& violation = rejection.violations.front();
  const std::string_view report = rejection.report;
  const Ref message =
      createString(type != getRejectionType() ? violation.message : report.substr(report.find(": ") + 2));
  const Ref text = createString(syntax::LineIndex(source.text).getLineText(violation.line));
  const Ref args =
      stealOrThrow(Py_BuildValue("O(OIIOII)", message.get(), source.filename, violation.line, violation.column + 1,
                                 text.get(), violation.endLine, violation.endColumn + 1));
  const Ref error = stealOrThrow(PyObject_CallObject(type, args));
  // EvalSyntaxRejected inherits RuntimeError's `__init__`, which does not set the location.
  checkStatus(reinterpret_cast<PyTypeObject*>(PyExc_SyntaxError)->tp_init(error, args, nullptr));
  const Ref violations = stealOrThrow(PyList_New(0));
  for (const guard::Violation& element : rejection.violations) {
    checkStatus(PyList_Append(violations, convertViolation(element)));
  }
  checkStatus(PyObject_SetAttrString(error, "violations", violations));
  checkStatus(PyObject_SetAttrString(error, "report", createString(report)));
  checkStatus(PyObject_SetAttrString(error, "rule", createString(violation.rule)));
  PyErr_SetObject(type, error);
  throw PythonError{};
}

PyObject* selectSyntaxErrorType(std::string_view message) {
  static constexpr std::array<std::string_view, 4> kIndentationErrors = {
      "expected an indented block", "too many levels of indentation", "unexpected indent", "unindent does not match"};
  if (!isGuestRunning()) return PyExc_SyntaxError;
  if (message.starts_with("inconsistent use of tabs")) return PyExc_TabError;
  const bool isIndentation =
      std::ranges::any_of(kIndentationErrors, [&](std::string_view start) { return message.starts_with(start); });
  return isIndentation ? PyExc_IndentationError : PyExc_SyntaxError;
}

void relocateCompileError(const SourceMap& sourceMap, const Source& source) {
  if (!PyErr_ExceptionMatches(PyExc_SyntaxError)) throw PythonError{};
  const Ref error = Ref::steal(PyErr_GetRaisedException());
  const auto getNumber = [&](const char* name) {
    const Ref value = getAttribute(error, name);
    return value == Py_None ? 1 : PyLong_AsInt(value);
  };
  const syntax::Span span = sourceMap.findSourceSpan(
      {getNumber("lineno"), getNumber("end_lineno"), getNumber("offset") - 1, getNumber("end_offset") - 1});
  const syntax::SyntaxError syntaxError{std::string(getUtf8(getAttribute(error, "msg"))), span};
  raiseLocatedError(PyExc_SyntaxError, guard::reportSyntaxError(syntaxError, source.text, getSession().getProfile()),
                    source);
}

}  // namespace pyfence::runtime
