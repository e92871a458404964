#pragma once

#include <string>
#include <string_view>

namespace pyfence::guard {

// Whether a class would mangle `name`.
bool isPrivateName(std::string_view name);

// What `name` means inside the class `className`, which is empty outside any: `__a` in `K` is `_K__a`.
std::string mangle(std::string_view className, std::string_view name);

}  // namespace pyfence::guard
