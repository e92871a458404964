#include "policy/name_set.h"

#include <algorithm>

#include "support/strings.h"

namespace pyfence::policy {

void NameSet::add(std::string_view value) {
  if (!writtenValues_.emplace(value).second) return;
  if (!value.contains('*')) {
    names_.emplace(value);
  } else {
    patterns_.emplace_back(value);
  }
}

void NameSet::addGroup(std::string_view group, Names members) {
  if (!writtenValues_.emplace(group).second) return;
  for (const std::string_view member : members) names_.emplace(member);
}

bool NameSet::matchesAnyPattern(std::string_view name) const {
  return std::ranges::any_of(patterns_, [&](const std::string& pattern) { return matchesPattern(pattern, name); });
}

}  // namespace pyfence::policy
