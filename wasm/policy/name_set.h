// The allowlist or the denylist of a list key.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "policy/names.h"

namespace pyfence::policy {

class NameSet {
 public:
  // A name or a pattern.
  void add(std::string_view value);
  // A group, which is written as `group` and holds `members`.
  void addGroup(std::string_view group, Names members);

  [[nodiscard]] bool hasName(std::string_view name) const { return names_.contains(name); }
  [[nodiscard]] bool matchesAnyPattern(std::string_view name) const;
  [[nodiscard]] bool matches(std::string_view name) const { return hasName(name) || matchesAnyPattern(name); }
  [[nodiscard]] const std::set<std::string, std::less<>>& getWrittenValues() const { return writtenValues_; }

 private:
  std::set<std::string, std::less<>> writtenValues_, names_;
  std::vector<std::string> patterns_;
};

}  // namespace pyfence::policy
