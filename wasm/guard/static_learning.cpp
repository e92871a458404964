#include "guard/static_learning.h"

#include <algorithm>

#include "guard/describe.h"
#include "guard/inspect.h"

namespace pyfence::guard {
namespace {

bool needsOwnObjects(const Finding& finding) {
  return finding.verdict == policy::Verdict::Unlisted &&
         (finding.cause == Cause::Write || finding.cause == Cause::Delete ||
          (finding.cause == Cause::Attribute && policy::isOwnOnlyAttribute(finding.subject)));
}

}  // namespace

void learnStaticGrants(policy::Profile& profile, std::string_view source, Mode mode, const CheckInputs& inputs,
                       policy::Observations& observed) {
  if (profile.state == policy::State::Unguarded) return;
  profile.state = policy::State::Guarded;
  syntax::Arena arena;
  const syntax::Node* root = parseSource(source, mode, arena).value_or(nullptr);
  if (!root) return;
  observed.insert({profile.name});

  std::vector<Finding> findings = collectFindings(*root, source, profile, inputs, arena);
  // First, because eval-objects=own makes grants for guest-defined attributes unnecessary.
  if (std::ranges::any_of(findings, needsOwnObjects) &&
      policy::learnGrant(profile, "eval-objects", "own", false, observed)) {
    findings = collectFindings(*root, source, profile, inputs, arena);
  }
  std::set<std::pair<Cause, std::string_view>> seen;
  for (const Finding& finding : findings) {
    if (finding.verdict != policy::Verdict::Unlisted || !seen.emplace(finding.cause, finding.subject).second) continue;
    if (needsOwnObjects(finding) || finding.cause == Cause::Depth || finding.cause == Cause::Nodes) continue;
    policy::learnGrant(profile, describeFinding(finding, profile).rule, finding.subject, false, observed);
  }
  // A required child needs no grant, but a group name replaces its kinds only if all of them were observed.
  syntax::forEachNode(*root, [&](const syntax::Node& node) {
    if (node.isAst() && policy::isRequiredChild(node.kind)) {
      observed.insert({profile.name, "eval-syntax", std::string(syntax::getKindName(node.kind))});
    }
  });
}

}  // namespace pyfence::guard
