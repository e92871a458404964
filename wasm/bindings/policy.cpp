// Policies and the check, for js/guard/policy.ts. Arguments arrive validated.
#include "policy/policy.h"

#include <emscripten/bind.h>

#include <array>

#include "bindings/convert.h"
#include "guard/check.h"
#include "guard/imports.h"
#include "guard/report.h"
#include "guard/rewrite.h"
#include "guard/static_learning.h"
#include "guard/summary.h"
#include "policy/scalars.h"
#include "support/strings.h"

namespace pyfence::bindings {
namespace {

using policy::Policy;
using policy::Profile;

// In the order of their enumerations.
constexpr const char* kStates[] = {"refused", "guarded", "unguarded"};
constexpr const char* kStatuses[] = {"ok", "rejected", "syntax-error"};

// From the result of Object.entries.
std::map<std::string, std::string, std::less<>> toMap(const val& entries) {
  std::map<std::string, std::string, std::less<>> map;
  for (const val& entry : emscripten::vecFromJSArray<val>(entries)) {
    map.emplace(entry[0].as<std::string>(), entry[1].as<std::string>());
  }
  return map;
}

val convertDiagnostic(const policy::Diagnostic& diagnostic) {
  val object = val::object();
  object.set("file", diagnostic.file);
  object.set("line", diagnostic.line);
  object.set("message", diagnostic.message);
  if (diagnostic.missingInclude) object.set("missingInclude", *diagnostic.missingInclude);
  if (diagnostic.unsetVariable) object.set("unsetVariable", *diagnostic.unsetVariable);
  return object;
}

val convertViolation(const guard::Violation& violation) {
  val object = val::object();
  object.set("line", violation.line);
  object.set("column", violation.column);
  object.set("endLine", violation.endLine);
  object.set("endColumn", violation.endColumn);
  object.set("message", violation.message);
  const auto setIfNotEmpty = [&](const char* key, const std::string& text) {
    if (!text.empty()) object.set(key, text);
  };
  setIfNotEmpty("rule", violation.rule);
  setIfNotEmpty("add", violation.add);
  setIfNotEmpty("warning", violation.warning);
  setIfNotEmpty("hint", violation.hint);
  if (violation.replaces) object.set("replaces", true);
  return object;
}

val convertCheckResult(const guard::CheckResult& checkResult) {
  val object = val::object();
  object.set("status", val(kStatuses[static_cast<std::size_t>(checkResult.status)]));
  if (!checkResult.errorType.empty()) object.set("errorType", checkResult.errorType);
  object.set("report", checkResult.report);
  object.set("violations", toArray(checkResult.violations, convertViolation));
  return object;
}

// Calls `action` with the profile that `selection` names, with its limit overrides applied.
template <typename Action>
val withProfile(const Policy& policy, const val& selection, const Action& action) {
  return callAndCatch([&] {
    const Profile& profile = policy.getProfile(selection["profile"].as<std::string>());
    const auto limits = emscripten::vecFromJSArray<val>(selection["limits"]);
    if (limits.empty()) return action(profile);
    Profile overridden = profile;
    // In order, so that the last of two spellings of a key takes effect.
    for (const val& entry : limits)
      policy::overrideLimit(overridden, entry[0].as<std::string>(), entry[1].as<std::string>());
    return action(overridden);
  });
}

Policy* createPolicy(const std::string& text, const val& includes, const val& variables) {
  return new Policy(policy::parsePolicy(text, {toMap(includes), toMap(variables)}));
}

val getSummary(const Policy& policy) {
  val object = val::object();
  object.set("errors", toArray(policy.diagnostics.errors, convertDiagnostic));
  object.set("warnings", toArray(policy.diagnostics.warnings, convertDiagnostic));
  object.set("profiles", toArray(policy.profiles, [](const auto& entry) { return entry.first; }));
  return object;
}

val resolve(const Policy& policy, const val& selection) {
  return withProfile(policy, selection, [](const Profile& profile) {
    val object = val::object();
    object.set("state", val(kStates[static_cast<std::size_t>(profile.state)]));
    object.set("rules", policy::toRuleText(profile));
    object.set("timeoutMs", profile.limits.timeoutMs);
    object.set("maxLeakedThreads", static_cast<double>(profile.limits.maxLeakedThreads));
    return object;
  });
}

val convertObservation(const policy::Observation& observation) {
  val row = toArray(std::array{observation.profile, observation.key, observation.value}, std::identity());
  row.call<void>("push", observation.atRunTime);
  return row;
}

val check(const Policy& policy, const val& selection, const std::string& source, int modeIndex, const val& names,
          bool rewrite, bool continues, bool learn) {
  return withProfile(policy, selection, [&](const Profile& original) {
    const auto mode = static_cast<guard::Mode>(modeIndex);
    const auto suppliedNames = emscripten::vecFromJSArray<std::string>(names);
    const guard::CheckInputs inputs{suppliedNames, continues};
    std::optional<Profile> widened;
    policy::Observations observed;
    if (learn) guard::learnStaticGrants(widened.emplace(original), source, mode, inputs, observed);
    const Profile& profile = widened ? *widened : original;
    syntax::Arena arena;
    const guard::CheckResult checkResult = guard::check(source, profile, mode, inputs, arena);
    val result = convertCheckResult(checkResult);
    if (widened) result.set("observed", toArray(observed, convertObservation));
    if (rewrite && checkResult.root) {
      result.set("rewritten", guard::rewriteForDisplay(*checkResult.root, profile, arena));
    }
    return result;
  });
}

val describe(const Policy& policy, const val& selection) { return withProfile(policy, selection, guard::summarize); }

std::string withLearned(const Policy& policy, const std::string& text, const val& rows, const std::string& date) {
  policy::Observations observed;
  for (const val& row : emscripten::vecFromJSArray<val>(rows)) {
    observed.insert({row[0].as<std::string>(), row[1].as<std::string>(), row[2].as<std::string>(), row[3].isTrue()});
  }
  return policy::addLearnedRules(text, policy, observed, date);
}

val importedPackages(const std::string& source) {
  return toArray(guard::findImportedPackages(source), std::identity());
}

val listImportedModules(const std::string& source) {
  return toArray(guard::findImportedModules(source), std::identity());
}

// UTF-8 cannot carry a lone surrogate, so JavaScript finds it and gives the offset of its replacement.
val reportLoneSurrogate(const Policy& policy, const val& selection, const std::string& source, std::uint32_t offset) {
  return withProfile(policy, selection, [&](const Profile& profile) {
    const syntax::SyntaxError error{"the text holds a lone surrogate: half of a character", {offset, offset + 3}};
    return convertCheckResult(guard::reportSyntaxError(error, source, profile));
  });
}

std::string findClosestWord(const std::string& word, const val& candidates) {
  const auto texts = emscripten::vecFromJSArray<std::string>(candidates);
  return std::string(findClosest(word, std::vector<std::string_view>(texts.begin(), texts.end())));
}

}  // namespace

EMSCRIPTEN_BINDINGS(policy) {
  emscripten::class_<Policy>("Policy")
      .constructor(&createPolicy, emscripten::allow_raw_pointers())
      .function("getSummary", &getSummary)
      .function("resolve", &resolve)
      .function("check", &check)
      .function("describe", &describe)
      .function("withLearned", &withLearned)
      .function("reportLoneSurrogate", &reportLoneSurrogate);
  emscripten::function("importedPackages", &importedPackages);
  emscripten::function("listImportedModules", &listImportedModules);
  emscripten::function("findClosest", &findClosestWord);
}

}  // namespace pyfence::bindings
