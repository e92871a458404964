#include "runtime/cpython/errors.h"

#include "runtime/cpython/call.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

PyObject* createErrorType(const char* name, PyObject* base) {
  PyObject* type = stealOrThrow(PyErr_NewException(name, base, nullptr)).release();
  checkStatus(PyObject_SetAttrString(type, "rule", Py_None));
  return type;
}

PyObject* getBaseErrorType() {
  static PyObject* const type = createErrorType("pyfence.SandBoxError", PyExc_RuntimeError);
  return type;
}

}  // namespace

PyObject* getInterruptionType() {
  static PyObject* const type = createErrorType("pyfence.EvalInterrupted", PyExc_BaseException);
  return type;
}

PyObject* getRefusalType() {
  static PyObject* const type = createErrorType("pyfence.RuleEvalPermissionError", getBaseErrorType());
  return type;
}

PyObject* getRejectionType() {
  static PyObject* const type = createErrorType("pyfence.EvalSyntaxRejected",
                                                stealOrThrow(PyTuple_Pack(2, getBaseErrorType(), PyExc_SyntaxError)));
  return type;
}

PyObject* getNoRulesType() {
  static PyObject* const type = createErrorType("pyfence.RuleApiPermissionError", getBaseErrorType());
  return type;
}

void addErrorTypes(PyObject* module) {
  for (PyObject* type :
       {getBaseErrorType(), getInterruptionType(), getRefusalType(), getRejectionType(), getNoRulesType()}) {
    checkStatus(PyModule_AddType(module, reinterpret_cast<PyTypeObject*>(type)));
  }
}

void setRuleError(PyObject* type, const std::string& rule, const std::string& message) {
  const Ref error = callFunction(type, createString(message));
  checkStatus(PyObject_SetAttrString(error, "rule", createString(rule)));
  if (type == getInterruptionType()) checkStatus(PyObject_SetAttrString(error, "reason", createString(message)));
  PyErr_SetObject(type, error);
}

void throwRefusal(const std::string& rule, const std::string& message) {
  setRuleError(getRefusalType(), rule, message);
  throw PythonError{};
}

}  // namespace pyfence::runtime
