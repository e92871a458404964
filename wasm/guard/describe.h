// Formats a finding: its message, the rule that would allow it, and the risk of that rule.
#pragma once

#include "guard/finding.h"
#include "guard/result.h"

namespace pyfence::guard {

// Sets every field but the position. The runtime formats its refusals with this too.
Violation describeFinding(const Finding& finding, const policy::Profile& profile);

}  // namespace pyfence::guard
