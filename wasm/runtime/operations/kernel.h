// The state that the cells of a kernel share. A worker has at most one kernel.
#pragma once

#include "runtime/cpython/ref.h"
#include "runtime/execution/execution.h"
#include "runtime/operations/request.h"

namespace pyfence::runtime {

class Kernel {
 public:
  // Returns the builtins of the kernel's session, under this cell's limits. Null for unguarded code.
  Ref beginCell(const SourceRequest& request);
  // The first cell creates the globals.
  Ref getGlobals(const Execution& execution, PyObject* names);

 private:
  Ref builtins_;
  Ref globals_;
};

Kernel& getKernel();

}  // namespace pyfence::runtime
