// Files that a library opens for guarded code. They need eval-call=open, as the builtin does.
#pragma once

#include "runtime/cpython/method.h"

namespace pyfence::runtime {

// These take the arguments of the audit events `open` and `sqlite3.connect`, and raise RuleEvalPermissionError.
void checkFileOpen(Args eventArguments);
void checkDatabaseOpen(Args eventArguments);

}  // namespace pyfence::runtime
