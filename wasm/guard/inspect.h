#pragma once

#include <vector>

#include "guard/finding.h"
#include "guard/result.h"

namespace pyfence::guard {

// Returns every rule violation in the tree, unordered and with duplicates.
std::vector<Finding> collectFindings(const syntax::Node& root, std::string_view source, const policy::Profile& profile,
                                     const CheckInputs& inputs, syntax::Arena& arena);

}  // namespace pyfence::guard
