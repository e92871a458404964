// The audit hook for graded submissions. It raises PermissionError for the common ways to tamper with a test run. It is
// not a security boundary: the worker's iframe is.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Defines `install_audit_hook`. The hook cannot be removed.
extern PyMethodDef kAuditMethods[];

}  // namespace pyfence::runtime
