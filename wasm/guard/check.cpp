#include "guard/check.h"

#include <algorithm>

#include "guard/inspect.h"
#include "guard/report.h"

namespace pyfence::guard {
namespace {

using syntax::Field;
using syntax::Kind;
using syntax::Node;

syntax::ParseResult parseAs(std::string_view source, Mode mode, syntax::Arena& arena) {
  syntax::ParseResult parsed =
      syntax::parse(source, mode == Mode::Eval ? syntax::Mode::Eval : syntax::Mode::Exec, arena);
  if (mode != Mode::Auto || !parsed) return parsed;
  const std::span<Node*> body = (*parsed)->getItems(Field::body);
  if (body.size() == 1 && body[0]->kind == Kind::Expr) {
    return arena.createNode(Kind::Expression, body[0]->span, {(*body[0])[Field::value]});
  }
  return parsed;
}

void findReservedText(std::string_view source, std::vector<Finding>& findings) {
  const std::string_view prefix = policy::kReservedPrefix;
  for (std::size_t offset = source.find(prefix); offset != std::string_view::npos;
       offset = source.find(prefix, offset + 1)) {
    const syntax::Span span{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(offset + prefix.size())};
    findings.push_back({Cause::Reserved, policy::Verdict::Forbidden, span});
  }
}

}  // namespace

// Like eval(), this ignores spaces and tabs before an expression.
syntax::ParseResult parseSource(std::string_view source, Mode mode, syntax::Arena& arena) {
  const std::size_t indent = std::min(source.find_first_not_of(" \t"), source.size());
  if (mode == Mode::Exec || indent == 0) return parseAs(source, mode, arena);
  // A form feed does not count as indentation, and preserves the offsets.
  const std::string unindented = std::string(indent, '\f').append(source.substr(indent));
  syntax::ParseResult parsed = parseAs(arena.copyText(unindented), mode, arena);
  const bool isSingleLine = source.find_first_of("\r\n") == std::string_view::npos;
  const bool isExpression = parsed ? (*parsed)->kind == Kind::Expression : isSingleLine;
  return mode == Mode::Eval || isExpression ? parsed : parseAs(source, mode, arena);
}

CheckResult check(std::string_view source, const policy::Profile& profile, Mode mode, const CheckInputs& inputs,
                  syntax::Arena& arena) {
  if (profile.state == policy::State::Unguarded) return {};
  if (profile.state == policy::State::Refused) return reportNoRules();

  const syntax::ParseResult root = parseSource(source, mode, arena);
  std::vector<Finding> findings;
  if (root) {
    findings = collectFindings(**root, source, profile, inputs, arena);
  } else if (root.error().isTooDeep) {
    findings.push_back({Cause::ParserDepth, policy::Verdict::Forbidden, root.error().span, root.error().message});
  } else {
    return reportSyntaxError(root.error(), source, profile);
  }
  findReservedText(source, findings);
  if (findings.empty()) return {.root = *root};
  return reportFindings(std::move(findings), source, profile);
}

}  // namespace pyfence::guard
