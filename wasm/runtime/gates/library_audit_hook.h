// Checks the audit events that libraries raise for guarded code. The guest could control the source of a library's
// eval, exec or compile, so these are refused except at the sites that pyfence/_guard/stdlib_patches.py lists.
#pragma once

namespace pyfence::runtime {

void installLibraryAuditHook();

}  // namespace pyfence::runtime
