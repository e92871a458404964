// Raises the results of the static check, and the errors of CPython's compiler, as Python exceptions.
#pragma once

#include <string_view>

#include "guard/check.h"
#include "runtime/bytecode/source_map.h"
#include "runtime/compiler/source.h"

namespace pyfence::runtime {

// `type` is SyntaxError or a subclass. The error carries the report in the layout of the static check.
[[noreturn]] void raiseLocatedError(PyObject* type, const guard::CheckResult& rejection, const Source& source);

// Guarded code that calls eval or exec can catch CPython's subclasses of SyntaxError.
PyObject* selectSyntaxErrorType(std::string_view message);

// Re-raises the pending error of CPython's compiler, such as `return` outside a function, at its position in `source`.
[[noreturn]] void relocateCompileError(const SourceMap& sourceMap, const Source& source);

}  // namespace pyfence::runtime
