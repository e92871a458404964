#include "guard/scopes.h"

#include <limits>
#include <unordered_set>
#include <utility>

namespace pyfence::guard {
namespace {

constexpr Scopes::Id kDeclaredGlobal = std::numeric_limits<Scopes::Id>::max();

}  // namespace

Scopes::Id Scopes::open(ScopeKind kind, Id parent) {
  const auto id = static_cast<Id>(scopes_.size());
  scopes_[parent].children.push_back(id);
  scopes_.push_back({kind, kind == ScopeKind::Comprehension ? getWalrusScope(parent) : id});
  return id;
}

void Scopes::resolve(const Visitor& visit) {
  hoistGlobals();
  struct Step {
    Id scope;
    bool leaving;
  };
  for (std::vector<Step> steps{{kModule, false}}; !steps.empty();) {
    const auto [scope, leaving] = steps.back();
    steps.pop_back();
    if (leaving) {
      leave(scope);
      continue;
    }
    enter(scope, visit);
    if (getKind(scope) == ScopeKind::Class) {
      // Of the scopes inside a class, only those of type parameters see its names.
      for (const Id child : scopes_[scope].children) {
        if (getKind(child) != ScopeKind::TypeParameters) continue;
        enter(child, visit);
        leave(child);
      }
      leave(scope);
    } else {
      steps.push_back({scope, true});
    }
    for (const Id child : scopes_[scope].children) steps.push_back({child, false});
  }
}

void Scopes::hoistGlobals() {
  for (Id id = kModule + 1; id < scopes_.size(); ++id) {
    const Scope& scope = scopes_[id];
    if (scope.globals.empty()) continue;
    const std::unordered_set<std::string_view> globals(scope.globals.begin(), scope.globals.end());
    for (const std::string_view name : scope.bound) {
      if (globals.contains(name)) bind(kModule, name);
    }
  }
}

void Scopes::enter(Id scope, const Visitor& visit) {
  for (const std::string_view name : scopes_[scope].bound) binders_[name].push_back(scope);
  for (const std::string_view name : scopes_[scope].globals) binders_[name].push_back(kDeclaredGlobal);
  for (const NameUse& use : std::exchange(scopes_[scope].uses, {}))
    visit(use, getKind(scope), getBinding(use.name, scope));
}

void Scopes::leave(Id scope) {
  for (const std::string_view name : scopes_[scope].globals) binders_[name].pop_back();
  for (const std::string_view name : scopes_[scope].bound) binders_[name].pop_back();
}

Binding Scopes::getBinding(std::string_view name, Id scope) const {
  const auto found = binders_.find(name);
  if (found == binders_.end() || found->second.empty()) return Binding::None;
  const std::vector<Id>& binders = found->second;
  if (binders.back() == kDeclaredGlobal) return binders.front() == kModule ? Binding::Outer : Binding::None;
  return binders.back() == scope ? Binding::Local : Binding::Outer;
}

}  // namespace pyfence::guard
