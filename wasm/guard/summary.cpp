#include "guard/summary.h"

#include <algorithm>

#include "policy/scalars.h"
#include "support/strings.h"

namespace pyfence::guard {
namespace {

using policy::Verdict;
using syntax::Kind;
using Phrases = std::vector<std::string_view>;

constexpr std::pair<std::string_view, std::string_view> kPhrases[] = {
    {"arith", "arithmetic and unary operators"},
    {"compare", "comparisons, and/or"},
    {"conditional", "if"},
    {"loop", "for and while loops"},
    {"comprehension", "comprehensions"},
    {"assign", "assignment"},
    {"func", "def and lambda"},
    {"async", "async and await"},
    {"exception", "try and raise"},
    {"context", "with"},
    {"subscript", "indexing, slicing and unpacking"},
    {"fstring", "f-strings"},
    {"tstring", "t-strings"},
    {"public", "any name without a leading underscore"},
};

std::string_view getPhrase(std::string_view token) {
  const auto found = std::ranges::find(kPhrases, token, [](const auto& row) { return row.first; });
  return found == std::end(kPhrases) ? token : found->second;
}

std::string describeSyntax(const policy::Profile& profile) {
  const policy::KindSet allowed = profile.allowedKinds & ~profile.deniedKinds;
  Phrases phrases{"literals and variables"};
  bool hasDisallowedKind = false;
  for (std::size_t i = 0; i < allowed.size(); ++i) {
    const auto kind = static_cast<Kind>(i);
    hasDisallowedKind |= profile.checkSyntax(kind) != Verdict::Allowed;
    if (!allowed[i] || policy::isRequiredChild(kind) || policy::isCore(kind)) continue;
    const auto group = policy::findKinds(policy::getGroupName(kind));
    const bool isWholeGroup = group && (*group & ~allowed).none();
    const std::string_view phrase = isWholeGroup ? getPhrase(policy::getGroupName(kind)) : syntax::getKindName(kind);
    if (!std::ranges::contains(phrases, phrase)) phrases.push_back(phrase);
  }
  return hasDisallowedKind ? join(phrases, "; ") : "all";
}

std::string describeNames(const policy::RuleList& rules) {
  Phrases phrases;
  for (const std::string& name : rules.allow.getWrittenValues()) {
    if (!rules.deny.matches(name)) phrases.push_back(name == policy::kPublicGroup ? getPhrase(name) : name);
  }
  if (phrases.empty()) return "none";
  const std::string denied = join(rules.deny.getWrittenValues(), ", ");
  return concat({join(phrases, ", "), denied.empty() ? "" : "; never ", denied});
}

}  // namespace

std::string summarize(const policy::Profile& profile) {
  if (profile.state == policy::State::Refused) return "No Python code may run.";
  const auto formatLimit = [&](std::string_view key) { return policy::formatScalar(profile, key); };
  if (profile.state == policy::State::Unguarded) {
    return concat({"Write Python 3.14. It has no network, and must finish within ", formatLimit("eval-timeout"), "."});
  }
  return concat({
      "Write Python 3.14 that uses only the following, and the names that you are given. Anything else is refused.",
      "\nSyntax: ",
      describeSyntax(profile),
      "\nBuiltins: ",
      describeNames(profile.callRules),
      "\nAttributes and methods: ",
      describeNames(profile.attributeRules),
      "\nImports: ",
      describeNames(profile.importRules),
      "\nDunder names: ",
      describeNames(profile.magicRules),
      profile.ownObjects ? "\nYour own classes may have any attributes and special methods. No other object's" : "\nNo",
      " attributes can be assigned.",
      "\nLimits: ",
      formatLimit("eval-timeout"),
      ", ",
      formatLimit("eval-max-iterations"),
      " loop iterations, calls ",
      formatLimit("eval-max-call-depth"),
      " deep.",
  });
}

}  // namespace pyfence::guard
