// The static analysis of learning mode.
#pragma once

#include "guard/check.h"
#include "policy/learning.h"

namespace pyfence::guard {

// Grants everything that `source` needs and a rule can allow. Limits and DENY lines are unchanged.
void learnStaticGrants(policy::Profile& profile, std::string_view source, Mode mode, const CheckInputs& inputs,
                       policy::Observations& observed);

}  // namespace pyfence::guard
