// Parses each rule text once.
#pragma once

#include <memory>
#include <string_view>

#include "runtime/session/rules.h"

namespace pyfence::runtime {

// `text` is the output of policy::toRuleText.
std::shared_ptr<Rules> getCachedRules(std::string_view text);

}  // namespace pyfence::runtime
