#include "guard/imports.h"

#include <algorithm>
#include <set>

#include "guard/check.h"
#include "policy/names.h"

namespace pyfence::guard {

using syntax::Field;
using syntax::Kind;

namespace {

std::string_view getPackageName(std::string_view module) { return module.substr(0, module.find('.')); }

}  // namespace

std::vector<std::string> findImportedModules(std::string_view source) {
  syntax::Arena arena;
  const syntax::Node* root = parseSource(source, Mode::Auto, arena).value_or(nullptr);
  if (!root) return {};
  std::vector<std::string> modules;
  const auto add = [&](std::string_view module) {
    const std::string_view package = getPackageName(module);
    if (!package.empty() && !std::ranges::binary_search(policy::getKnownModules(), package))
      modules.emplace_back(module);
  };
  syntax::forEachNode(*root, [&](const syntax::Node& node) {
    std::string prefix;
    if (node.kind == Kind::ImportFrom && node.getText(Field::level) == "0") {
      add(prefix = node.getText(Field::module));
      prefix += '.';
    } else if (node.kind != Kind::Import) {
      return;
    }
    for (const syntax::Node* alias : node.getItems(Field::names))
      add(prefix + std::string(alias->getText(Field::name)));
  });
  return modules;
}

std::vector<std::string> findImportedPackages(std::string_view source) {
  std::set<std::string> packages;
  for (const std::string& module : findImportedModules(source)) packages.emplace(getPackageName(module));
  return {packages.begin(), packages.end()};
}

}  // namespace pyfence::guard
