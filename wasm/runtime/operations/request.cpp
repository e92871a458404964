#include "runtime/operations/request.h"

#include "runtime/cpython/values.h"
#include "runtime/execution/rules_cache.h"
#include "runtime/session/session.h"

namespace pyfence::runtime {
namespace {

RunScope parseScope(std::string_view name) {
  if (name == "isolated") return RunScope::Isolated;
  if (name == "shared") return RunScope::Shared;
  if (name == "kernel") return RunScope::Kernel;
  if (name != "submission") throwPythonError(PyExc_ValueError, "unknown scope " + std::string(name));
  return RunScope::Submission;
}

}  // namespace

SourceRequest::SourceRequest(PyObject* fields)
    : source(getItem(fields, "source")),
      filename(getItem(fields, "filename")),
      rules(getItem(fields, "rules")),
      outputNames(getItem(fields, "outputNames")),
      mode(parseMode(getUtf8(getItem(fields, "mode")))),
      timeoutMs(toDouble(getItem(fields, "timeoutMs"))),
      maxValueBytes(toSize(getItem(fields, "maxValueBytes"))),
      maxReprLength(toSize(getItem(fields, "maxReprLength"))),
      isLearning(getItem(fields, "isLearning") == Py_True),
      returnsValue(getItem(fields, "returnsValue") == Py_True),
      isStoppable(getItem(fields, "isStoppable") == Py_True) {}

Ref SourceRequest::createRequestSession() const {
  return rules == Py_None ? Ref() : createSession(getCachedRules(getUtf8(rules)), isLearning, "__main__");
}

Source SourceRequest::getSource(PyObject* names, bool allowsTopLevelAwait) const {
  return {.text = getUtf8(source),
          .filename = filename,
          .mode = mode,
          .names = names,
          .allowsTopLevelAwait = allowsTopLevelAwait,
          .localsAreGlobals = true};
}

RunRequest::RunRequest(PyObject* fields)
    : SourceRequest(fields),
      scope(parseScope(getUtf8(getItem(fields, "scope")))),
      encodedNames(getItem(fields, "names")),
      objectNames(getItem(fields, "objectNames")),
      tools(getItem(fields, "tools")),
      input(getItem(fields, "input")),
      outputFiles(getItem(fields, "outputFiles")),
      maxCalls(toDouble(getItem(fields, "maxCalls"))),
      displaysResult(getItem(fields, "displaysResult") == Py_True) {
  // `names` can be large, and is freed as soon as it has been decoded.
  setItem(fields, "names", Py_None);
}

MapRequest::MapRequest(PyObject* fields)
    : SourceRequest(fields),
      names(getItem(fields, "names")),
      encodedItems(getItem(fields, "items")),
      startIndex(toSize(getItem(fields, "startIndex"))),
      flushIntervalMs(toDouble(getItem(fields, "flushIntervalMs"))),
      remainingMs(toDouble(getItem(fields, "remainingMs"))),
      remainingOutputBytes(toSize(getItem(fields, "remainingOutputBytes"))) {}

}  // namespace pyfence::runtime
