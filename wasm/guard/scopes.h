// Resolves names to the scopes that bind them. A binding may come after its use, so both are recorded during the
// traversal and matched afterwards, in time that does not depend on how deeply scopes nest.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "syntax/tree.h"

namespace pyfence::guard {

enum class ScopeKind : std::uint8_t { Module, Function, Class, Comprehension, TypeParameters };

enum class Binding : std::uint8_t {
  None,
  Local,  // In the scope of the use.
  Outer,
};

struct NameUse {
  std::string_view name;
  syntax::Span span;
  bool called;
};

class Scopes {
 public:
  using Id = std::uint32_t;
  using Visitor = std::function<void(const NameUse&, ScopeKind, Binding)>;
  static constexpr Id kModule = 0;

  Id open(ScopeKind kind, Id parent);
  [[nodiscard]] ScopeKind getKind(Id scope) const { return scopes_[scope].kind; }
  // The scope in which `:=` binds: the nearest one that is not a comprehension.
  [[nodiscard]] Id getWalrusScope(Id scope) const { return scopes_[scope].walrusScope; }

  void bind(Id scope, std::string_view name) { scopes_[scope].bound.push_back(name); }
  void declareGlobal(Id scope, std::string_view name) { scopes_[scope].globals.push_back(name); }
  void use(Id scope, NameUse use) { scopes_[scope].uses.push_back(use); }

  // Visits every use once.
  void resolve(const Visitor& visit);

 private:
  struct Scope {
    ScopeKind kind = ScopeKind::Module;
    Id walrusScope = kModule;
    std::vector<Id> children;
    std::vector<std::string_view> bound, globals;
    std::vector<NameUse> uses;
  };

  void hoistGlobals();
  void enter(Id scope, const Visitor& visit);
  void leave(Id scope);
  [[nodiscard]] Binding getBinding(std::string_view name, Id scope) const;

  std::vector<Scope> scopes_{1};
  // For each name, the entered scopes that bind it, innermost last. A `global` statement shows as kDeclaredGlobal.
  std::unordered_map<std::string_view, std::vector<Id>> binders_;
};

}  // namespace pyfence::guard
