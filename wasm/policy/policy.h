// A parsed rule file: its profiles, errors and warnings.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "policy/diagnostics.h"
#include "policy/profile.h"
#include "policy/reader.h"

namespace pyfence::policy {

struct Policy {
  // The default profile is always there, under the empty name. After any error it is the only one, and Refused.
  std::map<std::string, Profile, std::less<>> profiles;
  Diagnostics diagnostics;

  // Throws std::invalid_argument for a name that the rules do not define.
  [[nodiscard]] const Profile& getProfile(std::string_view name) const;
};

Policy parsePolicy(std::string_view text, const Environment& environment = {});

// Serializes `profile` for a worker, as a rule file that defines only that profile, under its name.
std::string toRuleText(const Profile& profile);
// The inverse of toRuleText. Throws std::invalid_argument if `text` has an error or defines several profiles.
Profile fromRuleText(std::string_view text);

}  // namespace pyfence::policy
