// One profile of a rule file, and the only code that decides what its rules allow.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "policy/name_set.h"
#include "policy/names.h"
#include "syntax/tree.h"

namespace pyfence::policy {

enum class State : std::uint8_t {
  Refused,    // No eval-* key and no grant: nothing runs.
  Guarded,    // At least one eval-* key.
  Unguarded,  // python-api=ALLOW:dynamic-code
};

enum class Namespace : std::uint8_t { Adaptive, Closed, Caller };

enum class Verdict : std::uint8_t {
  Allowed,
  Unlisted,   // An `add` line would allow it.
  Denied,     // A DENY line matches.
  Forbidden,  // No rule can allow it: frame attributes and the guard's reserved names.
};

struct Limits {
  double timeoutMs = 5000;
  std::uint64_t maxIterations = 1'000'000;
  std::uint64_t maxCallDepth = 20;
  std::uint64_t maxDepth = 20;
  std::uint64_t maxNodes = 5000;
  std::uint64_t maxAllocBytes = 10'000'000;
  std::uint64_t maxLeakedThreads = 4;
};

// The values of one list key.
struct RuleList {
  NameSet allow, deny;
};

struct Profile {
  std::string name;  // Empty for the default profile.
  State state = State::Refused;
  Namespace namespaceMode = Namespace::Adaptive;
  bool ownObjects = false;
  Limits limits;
  RuleList syntaxRules, callRules, attributeRules, importRules, magicRules;
  // `syntaxRules`, expanded to node kinds.
  KindSet allowedKinds, deniedKinds;
  // The scalar keys that a rule has set. Setting one again is an error.
  std::set<std::string, std::less<>> scalarsSet;

  [[nodiscard]] Verdict checkSyntax(syntax::Kind kind) const;
  [[nodiscard]] Verdict checkCall(std::string_view function) const;
  // eval-magic decides for a dunder, and eval-attribute for any other name. `obj` is never Allowed: see
  // isOwnOnlyAttribute.
  [[nodiscard]] Verdict checkAttribute(std::string_view attributeName) const;
  [[nodiscard]] Verdict checkImport(std::string_view module) const;
  // Whether guarded code finds this name among its builtins: by eval-call, or an Exception class that a
  // granted `try` or `raise` implies.
  [[nodiscard]] bool providesBuiltin(std::string_view builtin) const;
  // Returns "key" for the default profile, and "key:name" for another.
  [[nodiscard]] std::string qualifyKey(std::string_view key) const;
};

}  // namespace pyfence::policy
