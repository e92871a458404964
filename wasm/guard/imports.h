#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pyfence::guard {

// The dotted names in the source's absolute imports, in order and without the standard library. `from a import b` gives
// `a` and `a.b`, which need not be a module.
std::vector<std::string> findImportedModules(std::string_view source);

// The top-level packages that the source's import statements name, without the standard library.
std::vector<std::string> findImportedPackages(std::string_view source);

}  // namespace pyfence::guard
