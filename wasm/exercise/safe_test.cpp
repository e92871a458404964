#include "exercise/safe_test.h"

#include <unordered_set>
#include <vector>

#include "guard/check.h"
#include "policy/policy.h"
#include "support/strings.h"
#include "syntax/parse.h"

namespace pyfence::exercise {
namespace {

using syntax::Field;
using syntax::Kind;
using syntax::Node;

constexpr std::size_t kMaxTestBytes = 1'000'000;

// Raise cannot occur inside an assert. It is listed because it makes the exception classes available.
constexpr std::string_view kRules = R"(
eval-namespace=closed
eval-syntax=Assert, Raise, BinOp, UnaryOp, BoolOp, Compare, IfExp, Subscript, Slice, Starred
eval-syntax=ListComp, SetComp, DictComp, GeneratorExp
eval-call=abs, all, any, bool, dict, enumerate, float, int, isinstance, len, list, max, min, range
eval-call=reversed, round, set, sorted, str, sum, tuple, zip, approx, raises
eval-attribute=public
eval-attribute=DENY:format, format_map
eval-max-depth=100
eval-max-nodes=200_000
)";

const policy::Profile& getSafeProfile() {
  static const policy::Profile profile = policy::parsePolicy(kRules).getProfile("");
  return profile;
}

// The guard accepts an undefined name, which raises NameError at run time. A test that loads one can never pass.
std::string_view findUnknownName(const Node& root, std::span<const std::string> functions) {
  std::unordered_set<std::string_view> boundNames(functions.begin(), functions.end());
  std::vector<std::string_view> loadedNames;
  syntax::forEachNode(root, [&](const Node& node) {
    if (node.kind != Kind::Name) return;
    if (node.context == syntax::Context::Load) {
      loadedNames.push_back(node.getText(Field::id));
    } else {
      boundNames.insert(node.getText(Field::id));
    }
  });
  for (const std::string_view name : loadedNames) {
    if (!boundNames.contains(name) && !getSafeProfile().providesBuiltin(name)) return name;
  }
  return {};
}

}  // namespace

std::string whyUnsafe(std::string_view test, std::span<const std::string> functions) {
  if (test.size() > kMaxTestBytes) return "it is larger than 1 MB";
  syntax::Arena arena;
  const guard::CheckResult result = guard::check(test, getSafeProfile(), guard::Mode::Exec, {functions}, arena);
  if (result.status != guard::Status::Ok) {
    const bool isSyntaxError = result.status == guard::Status::SyntaxError;
    return concat({isSyntaxError ? "SyntaxError: " : "", result.violations.front().message});
  }
  const std::span<Node*> body = result.root->getItems(Field::body);
  if (body.size() > 1) return "it has more than one statement";
  if (body.empty() || body[0]->kind != Kind::Assert) return "it does not start with assert";
  const Node& condition = *(*body[0])[Field::test];
  if (condition.kind == Kind::Tuple) return "it asserts a tuple, which is always true: remove the outer parentheses";
  const std::string_view unknownName = findUnknownName(*body[0], functions);
  return unknownName.empty() ? "" : concat({quote(unknownName), " is neither the tested function nor a safe builtin"});
}

std::optional<std::string> parsePublicName(std::string_view text) {
  syntax::Arena arena;
  const Node* root = syntax::parse(text, syntax::Mode::Eval, arena).value_or(nullptr);
  if (!root) return std::nullopt;
  const Node& name = *(*root)[Field::body];
  if (name.kind != Kind::Name || name.span.end - name.span.begin != text.size()) return std::nullopt;
  if (name.getText(Field::id).starts_with('_')) return std::nullopt;
  return std::string(name.getText(Field::id));
}

}  // namespace pyfence::exercise
