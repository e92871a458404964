// Splits rule text into keys and values, removing comments and resolving includes and variables.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "policy/diagnostics.h"

namespace pyfence::policy {

// Counts the text, its includes and the values of its variables.
inline constexpr std::size_t kMaxPolicyBytes = 1'000'000;
// The maximum depth of includes, and of variables in default values.
inline constexpr std::size_t kMaxNesting = 16;

struct Environment {
  std::map<std::string, std::string, std::less<>> includes, variables;
};

struct Rule {
  SourceLocation location;
  // Trimmed, with variables as written: py-sandboxes' own keys name variables that are not defined here.
  std::string_view key, value;
};

class Reader {
 public:
  using Visitor = std::function<void(const Rule&)>;

  Reader(const Environment& environment, Diagnostics& diagnostics)
      : environment_(environment), diagnostics_(diagnostics) {}

  void read(std::string_view text, const Visitor& visit) { readFile({}, text, {{}, 1}, visit); }
  // Substitutes the variables in `text`. Returns nullopt after reporting an error.
  std::optional<std::string> expandVariables(std::string_view text, SourceLocation location, std::size_t depth = 0);

 private:
  void readFile(std::string_view file, std::string_view text, SourceLocation includeLocation, const Visitor& visit);
  void readLine(std::string_view line, SourceLocation location, const Visitor& visit);
  void readInclude(std::string_view argument, SourceLocation location, const Visitor& visit);
  std::optional<std::string> resolveVariable(std::string_view reference, SourceLocation location, std::size_t depth);
  bool consumeBytes(std::size_t bytes, SourceLocation location);

  const Environment& environment_;
  Diagnostics& diagnostics_;
  std::vector<std::string_view> includeStack_;
  std::set<std::string_view> included_;
  std::size_t consumedBytes_ = 0;
};

}  // namespace pyfence::policy
