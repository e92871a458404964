#include "guard/mangle.h"

#include "support/strings.h"

namespace pyfence::guard {

bool isPrivateName(std::string_view name) {
  return name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
}

std::string mangle(std::string_view className, std::string_view name) {
  if (!isPrivateName(name)) return std::string(name);
  const std::size_t start = className.find_first_not_of('_');
  if (start == std::string_view::npos) return std::string(name);
  return concat({"_", className.substr(start), name});
}

}  // namespace pyfence::guard
