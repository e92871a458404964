// The inputs and the result of the static check.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "syntax/tree.h"

namespace pyfence::guard {

enum class Status : std::uint8_t { Ok, Rejected, SyntaxError };

struct Violation {
  // Lines count from 1, columns from 0 in UTF-16 units.
  std::uint32_t line, column, endLine, endColumn;
  std::string message;
  std::string rule;     // The key responsible, such as "eval-call"; empty for a syntax error.
  std::string add;      // The rule that allows it; empty if no rule can.
  std::string warning;  // The risk of adding that rule.
  std::string hint;     // A narrower line than `add`, or why there is none.
  // The profile already sets this scalar key, so `add` replaces that line.
  bool replaces = false;
};

struct CheckResult {
  Status status = Status::Ok;
  // "SyntaxError", "EvalSyntaxRejected" or "RuleApiPermissionError"; empty when Ok.
  std::string errorType;
  std::string report;
  std::vector<Violation> violations;
  // Set when a guarded profile accepts the source. An Expression or a Module.
  syntax::Node* root = nullptr;
};

// The inputs of a check besides the source and the profile.
struct CheckInputs {
  std::span<const std::string> names;
  // Earlier guest code may have defined classes, as in a kernel.
  bool hasPriorCode = false;
};

}  // namespace pyfence::guard
