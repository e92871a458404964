#include "guard/check.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "cases.h"
#include "guard/describe.h"
#include "guard/mangle.h"
#include "guard/report.h"
#include "policy/policy.h"

using namespace pyfence;
using guard::Mode;
using guard::Status;

namespace {

guard::CheckResult checkWithRules(const std::string& rules, std::string_view source, Mode mode = Mode::Auto,
                                  std::string_view profile = "") {
  syntax::Arena arena;
  const policy::Policy policy = policy::parsePolicy("eval-call=\n" + rules);
  REQUIRE(policy.diagnostics.errors.empty());
  const std::string names[] = {"supplied"};
  return guard::check(source, policy.getProfile(profile), mode, {names}, arena);
}

std::string repeatText(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

}  // namespace

TEST_CASE("sources give exactly the expected violations", "[check]") {
  auto cases = readCases("check.cases");
  REQUIRE(!cases.empty());
  for (Case& testCase : cases) {
    const guard::CheckResult result = checkWithRules(testCase.settings, testCase.text);
    INFO(testCase.title << "\n" << result.report);
    decltype(testCase.expected) actual;
    for (const guard::Violation& violation : result.violations) {
      const std::string refusal = !violation.hint.contains("DENY") ? "never " : "denied ";
      actual.emplace_back(violation.line, violation.add.empty() ? refusal + violation.rule : violation.add);
    }
    std::ranges::sort(actual);
    std::ranges::sort(testCase.expected);
    CHECK(actual == testCase.expected);
    CHECK(result.status == (actual.empty() ? Status::Ok : Status::Rejected));
  }
}

TEST_CASE("the report has its fixed layout", "[check]") {
  CHECK(checkWithRules("eval-syntax:llm=func, import\neval-call:llm=DENY:max\neval-max-nodes:llm=4",
                       "def f(x):\n    while True:\n        import os\n    return x.__class__\nif 1:\n\tmax(1)",
                       Mode::Auto, "llm")
            .report == R"(EvalSyntaxRejected: 6 rules violated in <eval:llm>

  line 1, col 0: the source holds 17 nodes, more than eval-max-nodes=4
  def f(x):
  ^^^^^^^^^
    add: eval-max-nodes:llm=17   (replace the present eval-max-nodes:llm line)

  line 2, col 4: 'While' is not allowed
      while True:
      ^^^^^^^^^^^
    add: eval-syntax:llm=loop    (or, narrower: eval-syntax:llm=While)

  line 3, col 8: import 'os' is not allowed
          import os
          ^^^^^^^^^
    add: eval-import:llm=os      ⚠ os exposes the process environment

  line 4, col 11: attribute '__class__' is not allowed
      return x.__class__
             ^^^^^^^^^^^
    add: eval-magic:llm=__class__  ⚠ opens the whole type hierarchy

  line 5, col 0: 'If' is not allowed
  if 1:
  ^^^^^
    add: eval-syntax:llm=conditional  (or, narrower: eval-syntax:llm=If)

  line 6, col 1: call to 'max' is not allowed
)"
                       "  \tmax(1)\n  \t^^^\n    a DENY: line of eval-call:llm refuses this, and DENY always wins");
}

TEST_CASE("columns count UTF-16 units, and any line terminator starts a line", "[check]") {
  const auto violation = checkWithRules("", "1\r2\r\n('é😀', len)").violations.at(0);
  CHECK(std::vector{violation.line, violation.column, violation.endLine, violation.endColumn} ==
        std::vector{3U, 8U, 3U, 11U});
}

TEST_CASE("the mode decides the root", "[check]") {
  CHECK(checkWithRules("eval-max-nodes=2", "1").status == Status::Ok);
  CHECK(checkWithRules("eval-max-nodes=2", "1", Mode::Exec).status == Status::Rejected);
  CHECK(checkWithRules("", "pass", Mode::Eval).status == Status::SyntaxError);
  CHECK(checkWithRules("", " \tlen").violations.at(0).column == 2);
  CHECK(checkWithRules("", "  1", Mode::Eval).status == Status::Ok);
  CHECK(checkWithRules("", "  1", Mode::Exec).status == Status::SyntaxError);
  CHECK(checkWithRules("", "  pass").status == Status::SyntaxError);
  CHECK(checkWithRules("", "").status == Status::Ok);
}

TEST_CASE("nesting past the parser's limit is reported as eval-max-depth", "[check]") {
  const auto result = checkWithRules("eval-syntax=arith", repeatText("-", 3000) + "1");
  CHECK(result.status == Status::Rejected);
  CHECK(result.violations.at(0).rule == "eval-max-depth");
  CHECK(result.violations.at(0).add.empty());
}

TEST_CASE("over the violation limit, repeats are dropped before other rules", "[check]") {
  const auto result = checkWithRules("", repeatText("len\n", 300) + "sum");
  CHECK(result.violations.size() == guard::kMaxViolationCount);
  CHECK(result.violations.back().add == "eval-call=sum");
  CHECK(result.report.starts_with("EvalSyntaxRejected: 301 rules violated in <eval>"));
  CHECK(result.report.ends_with("… and 201 more"));
}

TEST_CASE("a long line is truncated around the violation", "[check]") {
  const auto result = checkWithRules("", "['" + repeatText("é", 5000) + "', len, '" + repeatText("é", 5000) + "']");
  CHECK(result.violations.at(0).column == 5005);
  CHECK(result.report.size() < 400);
  CHECK(result.report.find("\n  …" + repeatText("é", 19) + "', len, 'é") != std::string::npos);
  CHECK(result.report.contains("é…\n" + repeatText(" ", 25) + "^^^\n"));
}

TEST_CASE("a class or module name over 255 bytes is rejected", "[check]") {
  const std::string name = repeatText("a", 256);
  CHECK(checkWithRules("eval-syntax=class", "class " + name.substr(1) + ": __x").status == Status::Ok);
  CHECK(checkWithRules("eval-syntax=class", "class " + name + ": __x").status == Status::Rejected);
  CHECK(checkWithRules("eval-syntax=import", "from " + name + " import x").status == Status::Rejected);
}

TEST_CASE("a refusal at run time does not suggest a rule that the profile has", "[check]") {
  const guard::Finding write{guard::Cause::Write, policy::Verdict::Unlisted, {}, "a"};
  CHECK(guard::describeFinding(write, policy::fromRuleText("eval-call=")).add == "eval-objects=own");
  CHECK(guard::describeFinding(write, policy::fromRuleText("eval-objects=own")).add.empty());
}

TEST_CASE("mangling follows CPython", "[check]") {
  CHECK(guard::mangle("__K", "__a") == "_K__a");
  for (const char* name : {"__a__", "_a", "__a.b", "__"}) CHECK(guard::mangle("K", name) == name);
  CHECK(guard::mangle("__", "__a") == "__a");
  CHECK(guard::mangle("", "__a") == "__a");
}
