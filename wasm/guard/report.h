// Builds the result of a failed check: the violations, as data and as report text.
#pragma once

#include <string_view>
#include <vector>

#include "guard/finding.h"
#include "guard/result.h"
#include "syntax/parse.h"

namespace pyfence::guard {

inline constexpr std::size_t kMaxViolationCount = 100;

CheckResult reportFindings(std::vector<Finding> findings, std::string_view source, const policy::Profile& profile);
CheckResult reportSyntaxError(const syntax::SyntaxError& error, std::string_view source,
                              const policy::Profile& profile);
// For a profile whose state is Refused.
CheckResult reportNoRules();

}  // namespace pyfence::guard
