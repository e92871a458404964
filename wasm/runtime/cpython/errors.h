#pragma once

#include <string>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// EvalInterrupted derives from BaseException alone, so that `except Exception` does not see it.
PyObject* getInterruptionType();
PyObject* getRefusalType();
PyObject* getRejectionType();
PyObject* getNoRulesType();
void addErrorTypes(PyObject* module);

// Sets an exception whose `rule` attribute names the key responsible.
void setRuleError(PyObject* type, const std::string& rule, const std::string& message);

// Raises RuleEvalPermissionError, an ordinary exception.
[[noreturn]] void throwRefusal(const std::string& rule, const std::string& message);

}  // namespace pyfence::runtime
