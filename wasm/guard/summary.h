// Describes in English what a profile allows.
#pragma once

#include <string>

#include "policy/profile.h"

namespace pyfence::guard {

// A few lines for a model's prompt.
std::string summarize(const policy::Profile& profile);

}  // namespace pyfence::guard
