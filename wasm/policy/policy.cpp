#include "policy/policy.h"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "policy/foreign_keys.h"
#include "policy/lists.h"
#include "policy/scalars.h"
#include "support/strings.h"

namespace pyfence::policy {
namespace {

constexpr std::string_view kApiKey = "python-api";
constexpr std::string_view kUnguardedRule = "python-api=ALLOW:dynamic-code";
constexpr double kUnguardedTimeoutMs = 30'000;
constexpr std::size_t kMaxProfileCount = 1000;

std::vector<std::string_view> getKnownKeys() {
  std::vector<std::string_view> keys = getScalarKeys();
  for (const ListKey& list : getListKeys()) keys.push_back(list.key);
  keys.push_back(kApiKey);
  keys.insert(keys.end(), std::begin(kForeignKeys), std::end(kForeignKeys));
  return keys;
}

std::string formatLocation(SourceLocation location) {
  return concat({"line ", std::to_string(location.line), location.file.empty() ? "" : " of ", location.file});
}

class PolicyParser {
 public:
  explicit PolicyParser(const Environment& environment) : reader_(environment, policy_.diagnostics) {}

  Policy parse(std::string_view text) && {
    reader_.read(text, [this](const Rule& rule) { applyRule(rule); });
    applyUnguardedRule();
    foreignKeys_.reportWarning(diagnostics());
    if (!diagnostics().errors.empty()) policy_.profiles.clear();
    policy_.profiles.try_emplace("");
    return std::move(policy_);
  }

 private:
  Diagnostics& diagnostics() { return policy_.diagnostics; }

  void applyRule(const Rule& rule) {
    if (isForeignKey(rule.key)) return foreignKeys_.add(rule);
    const std::optional<std::string> fullKey = reader_.expandVariables(rule.key, rule.location);
    if (!fullKey) return;
    const std::size_t colon = fullKey->find(':');
    const bool hasProfileName = colon != std::string::npos;
    const std::string_view key = trim(std::string_view(*fullKey).substr(0, colon));
    const std::string_view name = hasProfileName ? trim(std::string_view(*fullKey).substr(colon + 1)) : "";

    const auto list = std::ranges::find(getListKeys(), key, &ListKey::key);
    const bool isList = list != getListKeys().end();
    if (!isList && !isScalarKey(key)) return applyNonEvalRule(rule, key, hasProfileName);
    if (hasProfileName &&
        (name.empty() || name.find_first_of(" \t\r\n:,*#=\"'") != std::string_view::npos || name.contains("${"))) {
      return diagnostics().addError(rule.location, quote(name) + " is not a profile name: write key:name=value");
    }
    if (policy_.profiles.size() == kMaxProfileCount && !policy_.profiles.contains(name)) {
      return diagnostics().addError(rule.location,
                                    concat({"more than ", std::to_string(kMaxProfileCount), " profiles"}));
    }
    evalRules_.push_back(rule);
    const std::optional<std::string> value = reader_.expandVariables(rule.value, rule.location);
    if (!value) return;

    Profile& profile = policy_.profiles[std::string(name)];
    profile.name = name;
    profile.state = State::Guarded;
    if (isList) {
      addListValues(profile, *list, trim(*value), rule.location, diagnostics());
    } else {
      applyScalar(profile, key, trim(*value), rule.location);
    }
  }

  void applyScalar(Profile& profile, std::string_view key, std::string_view value, SourceLocation location) {
    const auto [first, isFirst] = scalarLocations_.try_emplace(concat({key, ":", profile.name}), location);
    if (!isFirst) {
      diagnostics().addError(
          location, concat({key, " is repeated: this profile already sets it on ", formatLocation(first->second)}));
    } else if (const auto result = setScalar(profile, key, trim(value.substr(0, value.size() - value.ends_with(','))));
               !result) {
      diagnostics().addError(location, result.error());
    } else if (key == "eval-namespace" && profile.namespaceMode == Namespace::Caller) {
      diagnostics().addWarning(
          location, "eval-namespace=caller skips the rewrite and protects nothing: use it for debugging only");
    }
  }

  void applyNonEvalRule(const Rule& rule, std::string_view key, bool hasProfileName) {
    if (key != kApiKey && !isForeignKey(key)) {
      diagnostics().addError(rule.location, concat({"unknown key ", quote(key), ", closest known key is ",
                                                    quote(findClosest(key, getKnownKeys()))}));
    } else if (hasProfileName) {
      diagnostics().addError(rule.location, concat({truncateText(key), " takes no profile: only the eval-* keys do"}));
    } else if (key != kApiKey) {
      foreignKeys_.add(rule);
    } else if (const std::optional<std::string> value = reader_.expandVariables(rule.value, rule.location)) {
      applyApiRule(rule, *value);
    }
  }

  void applyApiRule(const Rule& rule, std::string_view value) {
    const std::size_t colon = value.find(':');
    const std::string_view action = trim(value.substr(0, colon));
    if (colon == std::string_view::npos || (action != "ALLOW" && action != "DENY")) return foreignKeys_.add(rule);
    for (const std::string_view category : split(value.substr(colon + 1), ',')) {
      if (category != "dynamic-code") {
        foreignKeys_.add(rule);
      } else if (action == "ALLOW") {
        unguardedRuleLocation_ = rule.location;
      } else {
        isUnguardedRuleDenied_ = true;
      }
    }
  }

  void applyUnguardedRule() {
    if (!unguardedRuleLocation_ || isUnguardedRuleDenied_) return;
    const SourceLocation grantLocation = *unguardedRuleLocation_;
    for (const Rule& rule : evalRules_) {
      diagnostics().addError(rule.location, concat({truncateText(rule.key), " would go unused, because ",
                                                    kUnguardedRule, " on ", formatLocation(grantLocation),
                                                    " runs code unguarded: comment it out, or remove the grant"}));
    }
    diagnostics().addWarning(grantLocation,
                             concat({kUnguardedRule, " runs code unguarded: it is not parsed, checked or rewritten"}));
    Profile& profile = policy_.profiles[""];
    profile.state = State::Unguarded;
    profile.limits.timeoutMs = kUnguardedTimeoutMs;
  }

  Policy policy_;
  Reader reader_;
  std::vector<Rule> evalRules_;
  std::map<std::string, SourceLocation> scalarLocations_;
  ForeignKeyCollector foreignKeys_;
  std::optional<SourceLocation> unguardedRuleLocation_;
  bool isUnguardedRuleDenied_ = false;
};

}  // namespace

Policy parsePolicy(std::string_view text, const Environment& environment) {
  return PolicyParser(environment).parse(text);
}

const Profile& Policy::getProfile(std::string_view name) const {
  if (const auto found = profiles.find(name); found != profiles.end()) return found->second;
  // The default profile sorts first.
  const auto names =
      profiles | std::views::keys | std::views::drop(1) | std::ranges::to<std::vector<std::string_view>>();
  const std::string hint = names.empty() ? "the policy has only the default profile"
                                         : "closest known profile is " + quote(findClosest(name, names));
  throw std::invalid_argument(concat({"unknown profile ", quote(name), ", ", hint}));
}

std::string toRuleText(const Profile& profile) {
  if (profile.state == State::Refused) return "";
  if (profile.state == State::Unguarded) return concat({kUnguardedRule, "\n"});
  std::string text;
  const auto addRule = [&](std::string_view key, std::string_view value) {
    text += concat({profile.qualifyKey(key), "=", value, "\n"});
  };
  for (const auto& [key, rules] : getListKeys()) {
    const auto& [allow, deny] = profile.*rules;
    addRule(key, join(allow.getWrittenValues(), ","));
    if (!deny.getWrittenValues().empty()) addRule(key, "DENY:" + join(deny.getWrittenValues(), ","));
  }
  for (const Profile defaults; const std::string_view key : getScalarKeys()) {
    const std::string value = formatScalar(profile, key);
    if (profile.scalarsSet.contains(key) || value != formatScalar(defaults, key)) addRule(key, value);
  }
  return text;
}

Profile fromRuleText(std::string_view text) {
  Policy policy = parsePolicy(text);
  if (!policy.diagnostics.errors.empty()) throw std::invalid_argument(policy.diagnostics.errors.front().message);
  // The default profile always exists, and is Refused if no rule defines it.
  if (policy.profiles.size() > 1 && policy.profiles[""].state == State::Refused) policy.profiles.erase("");
  if (policy.profiles.size() > 1) {
    throw std::invalid_argument(concat({"expected one profile, found ", std::to_string(policy.profiles.size())}));
  }
  return std::move(policy.profiles.begin()->second);
}

}  // namespace pyfence::policy
