#include "policy/profile.h"

#include "support/strings.h"

#include <algorithm>

namespace pyfence::policy {
namespace {

using syntax::Kind;

Verdict getVerdict(bool denied, bool allowed) {
  if (denied) return Verdict::Denied;
  return allowed ? Verdict::Allowed : Verdict::Unlisted;
}

bool matchesPublicGroup(const NameSet& set, std::string_view name) {
  return !name.starts_with('_') && set.hasName(kPublicGroup);
}

}  // namespace

Verdict Profile::checkSyntax(Kind kind) const {
  if (isCore(kind)) return Verdict::Allowed;
  const auto index = std::to_underlying(kind);
  return getVerdict(deniedKinds[index], allowedKinds[index] || needsNoGrant(kind));
}

Verdict Profile::checkCall(std::string_view function) const {
  if (isReserved(function)) return Verdict::Forbidden;
  // `*` must not grant __import__ and __loader__ along with len.
  const bool allowed = isDunder(function) ? callRules.allow.hasName(function) : callRules.allow.matches(function);
  return getVerdict(callRules.deny.matches(function), allowed);
}

Verdict Profile::checkAttribute(std::string_view attributeName) const {
  if (isReserved(attributeName) || isFrameAttribute(attributeName)) return Verdict::Forbidden;
  if (isDunder(attributeName)) {
    return getVerdict(magicRules.deny.matches(attributeName), magicRules.allow.matches(attributeName));
  }
  const auto& [allow, deny] = attributeRules;
  const bool allowed = matchesPublicGroup(allow, attributeName) || allow.hasName(attributeName) ||
                       (!isFormatMethod(attributeName) && allow.matchesAnyPattern(attributeName));
  return getVerdict(matchesPublicGroup(deny, attributeName) || deny.matches(attributeName),
                    allowed && !isOwnOnlyAttribute(attributeName));
}

Verdict Profile::checkImport(std::string_view module) const {
  if (isReserved(module)) return Verdict::Forbidden;
  // Denying a package denies its submodules. The limit avoids quadratic time on a name with many dots.
  constexpr std::ptrdiff_t kMaxDotCount = 100;
  if (std::ranges::count(module, '.') > kMaxDotCount) return Verdict::Forbidden;
  for (std::size_t dot = module.find('.'); dot != std::string_view::npos; dot = module.find('.', dot + 1)) {
    if (importRules.deny.matches(module.substr(0, dot))) return Verdict::Denied;
  }
  return getVerdict(importRules.deny.matches(module), importRules.allow.matches(module));
}

bool Profile::providesBuiltin(std::string_view builtin) const {
  const Verdict verdict = checkCall(builtin);
  if (verdict != Verdict::Unlisted) return verdict == Verdict::Allowed;
  const auto isGranted = [&](Kind kind) { return checkSyntax(kind) == Verdict::Allowed; };
  return (isGranted(Kind::Try) || isGranted(Kind::TryStar) || isGranted(Kind::Raise)) && isExceptionClass(builtin);
}

std::string Profile::qualifyKey(std::string_view key) const { return concat({key, name.empty() ? "" : ":", name}); }

}  // namespace pyfence::policy
