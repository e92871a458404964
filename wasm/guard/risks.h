// Describes the risk of granting a name. Each function returns an empty string if there is no known risk.
#pragma once

#include <string>
#include <string_view>

namespace pyfence::guard {

std::string getModuleRisk(std::string_view module);
std::string getBuiltinRisk(std::string_view builtin);
std::string getAttributeRisk(std::string_view attribute);

}  // namespace pyfence::guard
