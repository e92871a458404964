// Handles a name that the policy does not grant at run time: a learning session grants it, any other refuses it.
#pragma once

#include <string_view>

#include "guard/finding.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// Clears `sessions.observations`, and returns them as rows of [profile, key, value, whether it was observed only at run
// time].
Ref takeObservations();
// In a learning session, grants an unlisted `subject` and returns true.
bool tryLearnGrant(guard::Cause cause, policy::Verdict verdict, std::string_view subject);

// Raises RuleEvalPermissionError with the message that the static check would give.
[[noreturn]] void refuseFinding(guard::Cause cause, policy::Verdict verdict, std::string_view subject);

}  // namespace pyfence::runtime
