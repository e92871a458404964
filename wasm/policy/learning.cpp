#include "policy/learning.h"

#include <algorithm>
#include <vector>

#include "policy/lists.h"
#include "policy/scalars.h"
#include "support/strings.h"

namespace pyfence::policy {
namespace {

using syntax::Kind;

constexpr std::string_view kBlockStart = "# <learning_guard_eval>";
constexpr std::string_view kBlockEnd = "# </learning_guard_eval>";
constexpr std::string_view kObjectsKey = "eval-objects";

bool addGrant(Profile& profile, std::string_view key, std::string_view value) {
  if (key == kObjectsKey) return !profile.scalarsSet.contains(key) && setScalar(profile, key, value).has_value();
  const auto list = std::ranges::find(getListKeys(), key, &ListKey::key);
  // Each of these would grant more than the one name.
  const bool isWider = value.find_first_of("*,:-") != value.npos || (key == "eval-attribute" && value == kPublicGroup);
  if (list == getListKeys().end() || isWider || value != trim(value)) return false;
  Diagnostics diagnostics;
  addListValues(profile, *list, value, {}, diagnostics);
  return diagnostics.errors.empty();
}

// The rules that one profile lacks, given the observations.
class LearnedRules {
 public:
  LearnedRules(const Profile& original, const Observations& observed) : original_(original), updated_(original) {
    for (const Observation& observation : observed) {
      if (observation.profile != original.name) continue;
      wasUsed_ = true;
      if (observation.key == kCallSiteKey) {
        callSites_.push_back(observation.value);
      } else if (!observation.value.empty() && addGrant(updated_, observation.key, observation.value)) {
        grants_.push_back(&observation);
      }
    }
  }

  [[nodiscard]] std::vector<std::string> formatLines(std::string_view oldText) && {
    addLine("eval-syntax", getLearnedSyntaxTokens(), false);
    for (const std::string_view key : {"eval-call", "eval-attribute", "eval-import", "eval-magic"}) addNames(key);
    if (updated_.ownObjects && !original_.ownObjects) addLine(kObjectsKey, {"own"}, false);
    // Any eval-* key changes the profile's state from Refused to Guarded.
    if (lines_.empty() && wasUsed_ && original_.state == State::Refused) lines_.emplace_back("eval-syntax=");
    for (const std::string_view callSite : callSites_) {
      const std::string comment = concat({"#   (", callSite.substr(0, callSite.find_first_of("\r\n")), "). Set ",
                                          original_.qualifyKey("eval-namespace"), "=closed to declare it here."});
      if (oldText.contains(comment)) continue;
      lines_.emplace_back("# eval-call not emitted: the namespace came from the call site");
      lines_.push_back(comment);
    }
    return std::move(lines_);
  }

 private:
  [[nodiscard]] std::vector<std::string_view> getLearnedSyntaxTokens() const {
    KindSet observedKinds;
    for (const Observation* observation : grants_) {
      const auto kind = observation->key == "eval-syntax" ? syntax::findKind(observation->value) : std::nullopt;
      if (kind) observedKinds.set(std::to_underlying(*kind));
    }
    std::vector<std::string_view> tokens;
    for (std::size_t i = 0; i < observedKinds.size(); ++i) {
      const auto kind = static_cast<Kind>(i);
      if (!observedKinds[i] || isRequiredChild(kind) || original_.checkSyntax(kind) != Verdict::Unlisted) continue;
      const std::optional<KindSet> group = findKinds(getGroupName(kind));
      const std::string_view token =
          group && (*group & ~observedKinds).none() ? getGroupName(kind) : syntax::getKindName(kind);
      if (!std::ranges::contains(tokens, token)) tokens.push_back(token);
    }
    return tokens;
  }

  void addNames(std::string_view key) {
    Profile syntaxOnly;
    syntaxOnly.allowedKinds = updated_.allowedKinds;
    std::vector<std::string_view> staticNames, runtimeNames;
    for (const Observation* observation : grants_) {
      if (observation->key != key || (key == "eval-call" && syntaxOnly.providesBuiltin(observation->value))) continue;
      // Which attributes are read depends on the data, so they always count as runtime-observed.
      std::vector<std::string_view>& names =
          observation->atRunTime || key == "eval-attribute" ? runtimeNames : staticNames;
      const auto isLast = [&](const auto& list) { return !list.empty() && list.back() == observation->value; };
      if (!isLast(staticNames) && !isLast(runtimeNames)) names.push_back(observation->value);
    }
    if (key == "eval-attribute" && std::ranges::any_of(runtimeNames, isFormatMethod)) {
      lines_.emplace_back("# Prefer an f-string to str.format(): it needs no format grant, and the attributes that");
      lines_.emplace_back("# it reads are checked before the code runs.");
    }
    addLine(key, staticNames, false);
    addLine(key, runtimeNames, true);
  }

  void addLine(std::string_view key, const std::vector<std::string_view>& values, bool atRunTime) {
    if (values.empty()) return;
    lines_.push_back(
        concat({original_.qualifyKey(key), "=", join(values, ", "), atRunTime ? "  # ⚠ runtime-observed" : ""}));
  }

  const Profile& original_;
  Profile updated_;
  std::vector<const Observation*> grants_;
  std::vector<std::string_view> callSites_;
  std::vector<std::string> lines_;
  bool wasUsed_ = false;
};

}  // namespace

bool learnGrant(Profile& profile, std::string_view key, std::string_view value, bool atRunTime,
                Observations& observed) {
  if (!addGrant(profile, key, value)) return false;
  observed.insert({profile.name, std::string(key), std::string(value), atRunTime});
  return true;
}

std::string addLearnedRules(std::string_view text, const Policy& policy, const Observations& observed,
                            std::string_view date) {
  const std::string_view lineEnding = !text.contains("\r\n") ? "\n" : "\r\n";
  std::string added;
  for (const auto& [name, profile] : policy.profiles) {
    if (profile.state == State::Unguarded) continue;
    for (const std::string& line : LearnedRules(profile, observed).formatLines(text))
      added += concat({line, lineEnding});
  }
  if (added.empty()) return std::string(text);
  added = concat({"# Add rules (", date, ")", lineEnding, added});
  if (const std::size_t blockEndOffset = text.rfind(concat({"\n", kBlockEnd})); blockEndOffset != text.npos) {
    return concat({text.substr(0, blockEndOffset + 1), added, text.substr(blockEndOffset + 1)});
  }
  return concat({text, text.empty() || text.ends_with('\n') ? "" : lineEnding, kBlockStart, lineEnding, added,
                 kBlockEnd, lineEnding});
}

}  // namespace pyfence::policy
