#include "policy/lists.h"

#include <algorithm>
#include <ranges>

#include "support/strings.h"
#include "syntax/unicode.h"

namespace pyfence::policy {
namespace {

using syntax::Kind;

constexpr ListKey kListKeys[] = {
    {"eval-syntax", &Profile::syntaxRules},       {"eval-call", &Profile::callRules},
    {"eval-attribute", &Profile::attributeRules}, {"eval-import", &Profile::importRules},
    {"eval-magic", &Profile::magicRules},
};

constexpr std::string_view kDeny = "DENY:";

// Classes of `ast` that the static check ignores.
constexpr std::string_view kUncheckedNodes[] = {
    "Add",    "Sub",      "Mult", "MatMult", "Div",    "Mod", "Pow",   "LShift", "RShift", "BitOr", "BitXor",
    "BitAnd", "FloorDiv", "And",  "Or",      "Invert", "Not", "UAdd",  "USub",   "Eq",     "NotEq", "Lt",
    "LtE",    "Gt",       "GtE",  "Is",      "IsNot",  "In",  "NotIn", "Load",   "Store",  "Del",   "Interactive"};

bool isPattern(std::string_view value) { return value.contains('*'); }

bool isNameOrPattern(std::string_view value) {
  if (value.empty() || syntax::findInvalidUtf8(value) != std::string_view::npos) return false;
  for (std::size_t offset = 0; offset < value.size();) {
    const syntax::NameRole requiredRole = offset == 0 ? syntax::NameRole::Starts : syntax::NameRole::Continues;
    const char32_t character = syntax::readUtf8(value, offset);
    if (character != '*' && syntax::getNameRole(character) < requiredRole) return false;
  }
  return true;
}

bool isModuleOrPattern(std::string_view value) {
  const std::vector<std::string_view> parts = split(value, '.');
  return join(parts, ".") == value && std::ranges::all_of(parts, isNameOrPattern);
}

// One line of a list key.
struct ListLine {
  Profile& profile;
  const ListKey& key;
  bool deny;
  SourceLocation location;
  Diagnostics& diagnostics;

  void add(std::string_view value) const {
    if (toLowerCase(value).starts_with("deny:")) {
      reportError(
          {"DENY: is written in capitals and prefixes a whole line: give ", quote(value), " a line of its own"});
    } else if (isReserved(value)) {
      reportError({quote(value), ": the ", kReservedPrefix, " prefix is reserved for the guard's own helpers"});
    } else if (value.find_first_of(" \t;") != std::string_view::npos) {
      reportError({quote(value), " is not one name: separate names with commas"});
    } else if (value.contains("**")) {
      reportError({quote(value), ": a pattern uses a single *"});
    } else if (key.rules == &Profile::syntaxRules) {
      addSyntax(value);
    } else if (key.rules == &Profile::callRules) {
      addCall(value);
    } else if (key.rules == &Profile::attributeRules) {
      addAttribute(value);
    } else if (key.rules == &Profile::importRules) {
      addImport(value);
    } else {
      addMagic(value);
    }
  }

 private:
  [[nodiscard]] NameSet& getNameSet() const { return deny ? (profile.*key.rules).deny : (profile.*key.rules).allow; }
  void reportError(std::initializer_list<std::string_view> message) const {
    diagnostics.addError(location, concat(message));
  }
  void reportWarning(std::initializer_list<std::string_view> message) const {
    diagnostics.addWarning(location, concat(message));
  }
  // An ineffective grant is a warning. An ineffective DENY is an error, because its author relies on it.
  void reportIneffective(std::initializer_list<std::string_view> message) const {
    deny ? reportError(message) : reportWarning(message);
  }

  void addSyntax(std::string_view value) const {
    if (isPattern(value))
      return reportError({"eval-syntax takes no pattern such as ", quote(value), ": name a group or a node"});
    if (std::ranges::contains(kUncheckedNodes, value)) {
      return reportIneffective(
          {quote(value), " has no effect: operators and contexts come with the node that holds them"});
    }
    const std::optional<KindSet> kinds = findKinds(value);
    if (!kinds) {
      return reportError({"unknown syntax token ", quote(value), ", closest known token is ",
                          quote(findClosest(value, getSyntaxTokens()))});
    }
    getNameSet().add(value);
    (deny ? profile.deniedKinds : profile.allowedKinds) |= *kinds;
    for (std::size_t i = 0; i < kinds->size(); ++i) {
      if (!(*kinds)[i]) continue;
      const auto kind = static_cast<Kind>(i);
      if (deny && isCore(kind)) reportWarning({quote(value), " belongs to the minimal core, which cannot be denied"});
      for (auto part = getRequiredChild(kind); part && !deny; part = getRequiredChild(*part)) {
        profile.allowedKinds.set(std::to_underlying(*part));
      }
    }
  }

  void addCall(std::string_view value) const {
    if (!isNameOrPattern(value)) {
      return reportError(
          {quote(value), " is not a function name: eval-call names functions, never categories or methods"});
    }
    addName(value, getBuiltinNames());
  }

  void addAttribute(std::string_view value) const {
    const auto groups = getAttributeGroups();
    if (const auto group = std::ranges::find(groups, value, &AttributeGroup::name); group != groups.end()) {
      return getNameSet().addGroup(value, group->members);
    }
    if (!isNameOrPattern(value)) {
      if (!value.contains('-')) return reportError({quote(value), " is not an attribute name"});
      const auto names = groups | std::views::transform(&AttributeGroup::name) | std::ranges::to<std::vector>();
      return reportError(
          {"unknown attribute group ", quote(value), ", closest known group is ", quote(findClosest(value, names))});
    }
    if (isDunder(value))
      return reportIneffective({quote(value), " has no effect here: dunder names belong to eval-magic"});
    if (!deny && isFormatMethod(value)) {
      reportWarning({quote(value),
                     " reads attributes named in a string, so they are checked only at run time: prefer an f-string"});
    }
    if (!deny && (isFrameAttribute(value) || isOwnOnlyAttribute(value))) {
      reportWarning({quote(value), " has no effect: no rule can grant it"});
    }
    addName(value, getKnownAttributes());
  }

  void addImport(std::string_view value) const {
    if (!isModuleOrPattern(value))
      return reportError({quote(value), " is not a module name: eval-import lists modules, not paths"});
    addName(value, getKnownModules());
  }

  void addMagic(std::string_view value) const {
    if (!isNameOrPattern(value) || !(isDunder(value) || isPattern(value))) {
      return reportError(
          {quote(value), " is not a dunder name such as __name__: other names belong to eval-attribute"});
    }
    addName(value, getKnownDunders());
  }

  void addName(std::string_view value, Names known) const {
    constexpr std::size_t kMinLiteralLength = 3;
    const auto wildcardCount = static_cast<std::size_t>(std::ranges::count(value, '*'));
    if (wildcardCount > 0 && value.size() - wildcardCount < kMinLiteralLength &&
        !getNameSet().getWrittenValues().contains(value)) {
      reportWarning({key.key, "=", deny ? kDeny : "", value, " expands to ", describeMatches(value, known),
                     " — narrow the pattern", deny ? "" : " or add a DENY"});
    }
    getNameSet().add(syntax::normalizeName(value));
  }

  static std::string describeMatches(std::string_view pattern, Names known) {
    if (pattern == "*") return "every name on this interpreter";
    constexpr std::size_t kMaxExampleCount = 12;
    std::vector<std::string_view> matched;
    for (const std::string_view name : known) {
      if (matchesPattern(pattern, name)) matched.push_back(name);
    }
    std::string count =
        concat({std::to_string(matched.size()), matched.size() == 1 ? " name" : " names", " on this interpreter"});
    if (matched.empty()) return count;
    matched.resize(std::min(matched.size(), kMaxExampleCount));
    return concat({count, ", including '", join(matched, "', '"), "'"});
  }
};

}  // namespace

std::span<const ListKey> getListKeys() { return kListKeys; }

void addListValues(Profile& profile, const ListKey& key, std::string_view values, SourceLocation location,
                   Diagnostics& diagnostics) {
  const ListLine line{profile, key, values.starts_with(kDeny), location, diagnostics};
  const std::vector<std::string_view> names = split(values.substr(line.deny ? kDeny.size() : 0), ',');
  if (line.deny && names.empty()) diagnostics.addError(location, "DENY: needs a name after it");
  for (const std::string_view name : names) {
    if (!diagnostics.hasMaxErrors()) line.add(name);
  }
}

}  // namespace pyfence::policy
