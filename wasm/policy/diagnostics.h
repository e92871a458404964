// Errors and warnings about a rule file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pyfence::policy {

struct SourceLocation {
  std::string_view file;  // The name of an include; empty for the main text.
  std::uint32_t line = 0;
};

struct Diagnostic {
  std::string file;
  std::uint32_t line = 0;
  std::string message;
  // Set for the two errors that the caller can fix by adding an entry to the Environment.
  std::optional<std::string> missingInclude, unsetVariable;
};

struct Diagnostics {
  // The limit for `errors` and for `warnings`. Parsing stops when `errors` reaches it.
  static constexpr std::size_t kMaxCount = 200;

  std::vector<Diagnostic> errors, warnings;

  void addError(SourceLocation location, std::string message) { add(errors, location, std::move(message)); }
  void addError(Diagnostic diagnostic) {
    if (!hasMaxErrors()) errors.push_back(std::move(diagnostic));
  }
  void addWarning(SourceLocation location, std::string message) { add(warnings, location, std::move(message)); }
  [[nodiscard]] bool hasMaxErrors() const { return errors.size() >= kMaxCount; }

 private:
  static void add(std::vector<Diagnostic>& list, SourceLocation location, std::string message) {
    if (list.size() < kMaxCount) list.push_back({std::string(location.file), location.line, std::move(message)});
  }
};

}  // namespace pyfence::policy
