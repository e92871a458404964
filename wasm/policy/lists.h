// The keys that take a list of names.
#pragma once

#include <span>
#include <string_view>

#include "policy/diagnostics.h"
#include "policy/profile.h"

namespace pyfence::policy {

struct ListKey {
  std::string_view key;
  RuleList Profile::* rules;
};

std::span<const ListKey> getListKeys();

// Adds the values of one line, such as "len, sum" or "DENY:to_*".
void addListValues(Profile& profile, const ListKey& key, std::string_view values, SourceLocation location,
                   Diagnostics& diagnostics);

}  // namespace pyfence::policy
