// The static check: everything that can be known about a source before it runs.
#pragma once

#include <cstdint>
#include <string_view>

#include "guard/result.h"
#include "policy/profile.h"
#include "syntax/parse.h"

namespace pyfence::guard {

// Auto reads statements. A source that is one expression counts as an Expression root.
enum class Mode : std::uint8_t { Auto, Eval, Exec };

syntax::ParseResult parseSource(std::string_view source, Mode mode, syntax::Arena& arena);

CheckResult check(std::string_view source, const policy::Profile& profile, Mode mode, const CheckInputs& inputs,
                  syntax::Arena& arena);

}  // namespace pyfence::guard
