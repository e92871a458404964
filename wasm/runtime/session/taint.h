// Decides whether guarded code can have written state that outlives its session. Code is untainted only while it can
// reach nothing but its own new objects and immutable ones. A tainted worker is restored from its snapshot.
#pragma once

#include <string_view>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Taints the active session on each audit event (files, input, imports, eval) and on the creation of a class.
void installTaintHooks();

void markTainted();

// Underscore attributes lead from immutable objects to mutable ones, as `object.__subclasses__` does.
void recordAttributeUse(std::string_view name);

// Builtins that are implemented in Python, such as `exit`, have state.
void recordGlobalUse(PyObject* name);

}  // namespace pyfence::runtime
