// The keys of py-sandboxes' layers that have no counterpart in a browser. A rule file may contain them; they produce
// one warning and have no effect.
#pragma once

#include <algorithm>
#include <set>
#include <string_view>

#include "policy/diagnostics.h"
#include "policy/reader.h"
#include "support/strings.h"

namespace pyfence::policy {

inline constexpr std::string_view kForeignKeys[] = {"py-sandbox", "os-sandbox", "env",  "net",           "expose-ro",
                                                    "expose-rw",  "ignore",     "port", "python-import", "learn"};

constexpr bool isForeignKey(std::string_view key) {
  return key.starts_with("remote-result-") || std::ranges::contains(kForeignKeys, key);
}

// Collects the foreign keys of one rule file, for the warning.
class ForeignKeyCollector {
 public:
  // `rule.key` must outlive this object.
  void add(const Rule& rule) {
    if (keys_.empty()) firstLocation_ = rule.location;
    keys_.insert(rule.key);
  }

  void reportWarning(Diagnostics& diagnostics) const {
    if (!keys_.empty())
      diagnostics.addWarning(firstLocation_, "these py-sandboxes keys do nothing here: " + join(keys_, ", "));
  }

 private:
  std::set<std::string_view> keys_;
  SourceLocation firstLocation_;
};

}  // namespace pyfence::policy
