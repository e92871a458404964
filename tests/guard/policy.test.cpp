#include "policy/policy.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <stdexcept>

#include "cases.h"
#include "policy/scalars.h"

using namespace pyfence::policy;
using pyfence::matchesPattern;

namespace {

std::string getFirstError(std::string_view text, const Environment& environment) {
  const auto errors = parsePolicy(text, environment).diagnostics.errors;
  return errors.empty() ? "" : errors[0].file + ":" + std::to_string(errors[0].line) + ": " + errors[0].message;
}

}  // namespace

TEST_CASE("rule files give exactly the expected errors and warnings", "[policy]") {
  const auto cases = readCases("rules.cases");
  REQUIRE(!cases.empty());
  for (const Case& testCase : cases) {
    INFO(testCase.title);
    auto [errors, warnings] = parsePolicy(testCase.text).diagnostics;
    for (const auto& [line, expectation] : testCase.expected) {
      auto& list = expectation.starts_with("error") ? errors : warnings;
      const std::string fragment = expectation.substr(expectation.find(": ") + 2);
      const auto found = std::ranges::find_if(
          list, [&](const Diagnostic& item) { return item.line == line && item.message.contains(fragment); });
      if (found == list.end()) {
        FAIL_CHECK("missing on line " << line << ": " << expectation);
      } else {
        list.erase(found);
      }
    }
    for (const auto& list : {errors, warnings}) {
      for (const Diagnostic& item : list) FAIL_CHECK("unexpected on line " << item.line << ": " << item.message);
    }
  }
}

TEST_CASE("a policy is refused, guarded or unguarded", "[policy]") {
  const auto getState = [](std::string_view text) { return parsePolicy(text).getProfile("").state; };
  CHECK(getState("# nothing") == State::Refused);
  CHECK(getState("eval-syntax:llm=arith") == State::Refused);
  CHECK(getState("eval-call=") == State::Guarded);
  CHECK(getState("python-api=ALLOW:process-exec, dynamic-code") == State::Unguarded);
  CHECK(getState("python-api=DENY:dynamic-code\npython-api=ALLOW:dynamic-code") == State::Refused);
  CHECK(getState("python-api=ALLOW:dynamic-code\neval-call=len") == State::Refused);
}

TEST_CASE("profiles inherit nothing", "[policy]") {
  const Policy policy = parsePolicy("eval-call=len\neval-timeout=1s\neval-call:llm=sum");
  CHECK(policy.getProfile("llm").checkCall("len") == Verdict::Unlisted);
  CHECK(policy.getProfile("llm").limits.timeoutMs == 5000);
  CHECK(policy.getProfile("").checkCall("sum") == Verdict::Unlisted);
  CHECK_THROWS_AS(policy.getProfile("lm"), std::invalid_argument);
}

TEST_CASE("units scale their numbers", "[policy]") {
  const auto getLimits = [](std::string_view text) { return fromRuleText(text).limits; };
  CHECK(getLimits("eval-timeout=250ms").timeoutMs == 250);
  CHECK(getLimits("eval-timeout=1.1").timeoutMs == 1100);
  CHECK(getLimits("eval-timeout=2M").timeoutMs == 120'000);
  CHECK(getLimits("eval-max-alloc=0.5Mb").maxAllocBytes == 500'000);
  CHECK(getLimits("eval-max-alloc=8GB").maxAllocBytes == 8'000'000'000);
  CHECK(getLimits("\uFEFFeval-max-nodes=1_000\r\neval-max-depth=7\r").maxNodes == 1000);
}

TEST_CASE("names in rules are normalised as Python normalises them", "[policy]") {
  const Profile profile = fromRuleText("eval-attribute=public\neval-attribute=DENY:\u00B5s, \u00B5m_*");
  CHECK(profile.checkAttribute("\u03BCs") == Verdict::Denied);
  CHECK(profile.checkAttribute("\u03BCm_a") == Verdict::Denied);
}

TEST_CASE("includes nest, are read once and keep their own line numbers", "[policy]") {
  Environment environment{{{"a", "include 'base'"},
                           {"base", "eval-timeout=${SECONDS}s\neval-call=DENY:len"},
                           {"bad#", "\neval-syntax=lop"},
                           {"loop", "include \"loop\""}},
                          {{"SECONDS", "3"}, {"TWO", "len\neval-call=open"}}};
  const Policy policy = parsePolicy("eval-call=len\ninclude \"a\"\ninclude \"base\"", environment);
  CHECK(policy.getProfile("").limits.timeoutMs == 3000);
  CHECK(policy.getProfile("").checkCall("len") == Verdict::Denied);
  CHECK(getFirstError("include \"bad#\" # why", environment).starts_with("bad#:2: unknown syntax token"));
  CHECK(getFirstError("include \"loop\"", environment) == "loop:1: include cycle: loop -> loop");
  CHECK(getFirstError("eval-call=${TWO}", environment).find("is not a function name") != std::string::npos);

  for (int i = 0; i < 20; ++i) environment.includes[std::to_string(i)] = "include '" + std::to_string(i + 1) + "'";
  CHECK(getFirstError("include '0'", environment) == "15:1: includes nest more than 16 deep");
  environment.variables["BIG"] = std::string(kMaxPolicyBytes / 2, 'a');
  CHECK(getFirstError("eval-call=${BIG}${BIG}", environment).starts_with(":1: the policy is larger than"));
}

TEST_CASE("a profile round-trips through its rule text", "[policy]") {
  Profile profile = parsePolicy(
                        "eval-syntax:p=Lambda\neval-attribute:p=str-methods, get*\neval-attribute:p=DENY:encode\n"
                        "eval-objects:p=own\neval-max-depth:p=20")
                        .getProfile("p");
  overrideLimit(profile, "timeout", "1.05ms");
  overrideLimit(profile, "eval-max-alloc", "1MB");
  const Profile copy = fromRuleText(toRuleText(profile));
  CHECK(toRuleText(copy) == toRuleText(profile));
  CHECK(copy.name == "p");
  CHECK(copy.ownObjects);
  CHECK(copy.limits.timeoutMs == 1.05);
  CHECK(copy.limits.maxAllocBytes == 1'000'000);
  CHECK(copy.checkSyntax(pyfence::syntax::Kind::arg) == Verdict::Allowed);
  CHECK(copy.checkAttribute("split") == Verdict::Allowed);
  CHECK(copy.checkAttribute("encode") == Verdict::Denied);
  CHECK_THROWS_AS(fromRuleText("nonsense"), std::invalid_argument);
}

TEST_CASE("a profile's rule text has the name in its keys, and a comment has no effect", "[policy]") {
  CHECK(toRuleText(parsePolicy("eval-call:llm=len").getProfile("llm")).contains("\neval-call:llm=len\n"));
  CHECK(fromRuleText("# profile llm\neval-call=len").name.empty());
  CHECK_THROWS_AS(fromRuleText("eval-call=len\neval-call:llm=sum"), std::invalid_argument);
}

TEST_CASE("a profile name cannot contain a variable reference after substitution", "[policy]") {
  CHECK(getFirstError("eval-call:${A}=len", {{}, {{"A", "${B}"}}}).contains("is not a profile name"));
}

TEST_CASE("a wildcard matches any sequence of characters", "[policy]") {
  CHECK(matchesPattern("a*b*c", "abc"));
  CHECK(matchesPattern("*b*", "abc"));
  CHECK_FALSE(matchesPattern("ab*bc", "abc"));
  CHECK_FALSE(matchesPattern("json.*", "json"));
}
