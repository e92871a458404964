// Decides whether an untrusted test, such as a model's, is safe to run.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pyfence::exercise {

// Empty if `test` is one assert that uses only `functions`, literals and the safe builtins.
std::string whyUnsafe(std::string_view test, std::span<const std::string> functions);

// Returns the NFKC-normalized name if `text` is an identifier with no leading underscore.
std::optional<std::string> parsePublicName(std::string_view text);

}  // namespace pyfence::exercise
