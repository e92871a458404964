#pragma once

#include <string_view>

namespace pyfence::exercise {

// Whether every line of `ruleText` is blank, a comment or a `DENY:` rule. Such an exercise policy narrows a preset.
bool hasOnlyDenyRules(std::string_view ruleText);

}  // namespace pyfence::exercise
