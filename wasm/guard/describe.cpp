#include "guard/describe.h"

#include "guard/risks.h"
#include "policy/scalars.h"
#include "support/strings.h"

namespace pyfence::guard {
namespace {

using policy::Verdict;

constexpr std::string_view kNoRule = "no rule can allow this";

struct MessageParts {
  std::string message;
  std::string_view key;
  std::string_view value;  // The value of `key` that would allow the finding.
  std::string risk;
  std::string_view forbiddenHint = kNoRule;
};

std::string formatNotAllowed(std::string_view prefix, std::string_view subject) {
  return concat({prefix, quote(subject), " is not allowed"});
}

std::string formatLimitExceeded(std::string_view measurement, std::string_view key, const policy::Profile& profile) {
  return concat({measurement, ", more than ", key, "=", policy::formatScalar(profile, key)});
}

MessageParts formatAttributeFinding(std::string_view name) {
  const std::string message = formatNotAllowed("attribute ", name);
  if (policy::isOwnOnlyAttribute(name)) return {message, "eval-objects", "own"};
  return {message, policy::isDunder(name) ? "eval-magic" : "eval-attribute", name, getAttributeRisk(name)};
}

MessageParts formatFinding(const Finding& finding, const policy::Profile& profile) {
  constexpr std::string_view kOwnOnly = "only objects of classes that the code defines can be changed";
  const std::string_view subject = finding.subject;
  switch (finding.cause) {
    case Cause::Depth:
      return {formatLimitExceeded(concat({"the source nests ", subject, " levels deep"}), "eval-max-depth", profile),
              "eval-max-depth", subject};
    case Cause::ParserDepth:
      return {concat({"the source nests deeper than any eval-max-depth allows: ", subject}), "eval-max-depth"};
    case Cause::Nodes:
      return {formatLimitExceeded(concat({"the source holds ", subject, " nodes"}), "eval-max-nodes", profile),
              "eval-max-nodes", subject};
    case Cause::Reserved:
      return {concat({"the prefix '", policy::kReservedPrefix, "' is reserved for the guard"}), "eval-magic"};
    case Cause::LongName:
      return {concat({"the name ", quote(subject), " is longer than ", std::to_string(kMaxPrefixBytes), " bytes"}),
              "eval-syntax"};
    case Cause::Syntax: {
      const std::string_view group = policy::getGroupName(syntax::findKind(subject).value_or(syntax::Kind::Module));
      return {formatNotAllowed("", subject), "eval-syntax", group.empty() ? subject : group};
    }
    case Cause::Import: return {formatNotAllowed("import ", subject), "eval-import", subject, getModuleRisk(subject)};
    case Cause::RelativeImport: return {"a relative import is not allowed", "eval-import"};
    case Cause::Call: return {formatNotAllowed("call to ", subject), "eval-call", subject, getBuiltinRisk(subject)};
    case Cause::Builtin: return {formatNotAllowed("builtin ", subject), "eval-call", subject, getBuiltinRisk(subject)};
    case Cause::Dunder: return {formatNotAllowed("name ", subject), "eval-magic", subject, getAttributeRisk(subject)};
    case Cause::Attribute: return formatAttributeFinding(subject);
    case Cause::Write: return {formatNotAllowed("writing attribute ", subject), "eval-objects", "own", "", kOwnOnly};
    case Cause::Delete: break;
  }
  return {formatNotAllowed("deleting attribute ", subject), "eval-objects", "own", "", kOwnOnly};
}

}  // namespace

Violation describeFinding(const Finding& finding, const policy::Profile& profile) {
  MessageParts parts = formatFinding(finding, profile);
  Violation violation{.message = std::move(parts.message), .rule = std::string(parts.key)};
  const std::string key = profile.qualifyKey(parts.key);
  if (finding.verdict == Verdict::Denied) {
    violation.hint = concat({"a DENY: line of ", key, " refuses this, and DENY always wins"});
  } else if (finding.verdict == Verdict::Forbidden || (parts.key == "eval-objects" && profile.ownObjects)) {
    violation.hint = parts.forbiddenHint;
  } else {
    violation.add = concat({key, "=", parts.value});
    violation.warning = std::move(parts.risk);
    violation.replaces = profile.scalarsSet.contains(parts.key);
    if (violation.replaces) {
      violation.hint = concat({"replace the present ", key, " line"});
    } else if (finding.cause == Cause::Syntax && parts.value != finding.subject) {
      violation.hint = concat({"or, narrower: ", key, "=", finding.subject});
    }
  }
  return violation;
}

}  // namespace pyfence::guard
