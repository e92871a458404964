// Learning mode: grants that were found to be missing, and the rule text that records them.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "policy/policy.h"

namespace pyfence::policy {

// The key of an observation whose value is the location of a call that supplied its own namespace.
inline constexpr std::string_view kCallSiteKey = "call-site";

// An empty `value` says only that the profile was used.
struct Observation {
  std::string profile, key, value;
  bool atRunTime = false;

  auto operator<=>(const Observation&) const = default;
};
using Observations = std::set<Observation>;

// Grants `value` in `profile` and adds it to `observed`. Returns false if no rule grants only that name.
bool learnGrant(Profile& profile, std::string_view key, std::string_view value, bool atRunTime, Observations& observed);

// Returns `text`, the source of `policy`, with the missing rules added to its learning block.
std::string addLearnedRules(std::string_view text, const Policy& policy, const Observations& observed,
                            std::string_view date);

}  // namespace pyfence::policy
