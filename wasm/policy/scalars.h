// The keys that take one value.
#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include "policy/profile.h"

namespace pyfence::policy {

std::vector<std::string_view> getScalarKeys();
bool isScalarKey(std::string_view key);

// Sets one of getScalarKeys(). The error is a message about `value`.
std::expected<void, std::string> setScalar(Profile& profile, std::string_view key, std::string_view value);
// The value of `key`, in rule syntax.
std::string formatScalar(const Profile& profile, std::string_view key);

// The `limits` option. `key` is a scalar key, or that key in camelCase without "eval-". Throws std::invalid_argument.
void overrideLimit(Profile& profile, std::string_view key, std::string_view value);

}  // namespace pyfence::policy
