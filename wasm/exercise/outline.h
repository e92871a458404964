// Lists the top-level statements and identifiers of a source. It works on tokens, because a stub is often not valid
// Python: a function may have no body yet.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

namespace pyfence::exercise {

struct TopLevelStatement {
  std::uint32_t line;
  // "def", "class", "assert", "string" or "other", from the first token after any `async`.
  std::string_view kind;
  // The identifiers of the first logical line, in order.
  std::vector<std::string_view> names;
};

// The names point into the source.
struct Outline {
  std::vector<TopLevelStatement> statements;
  std::set<std::string_view> names;
};

Outline outlineSource(std::string_view source);

}  // namespace pyfence::exercise
