#include "policy/names.h"

#include <algorithm>
#include <array>

#include "policy/python_names.h"

namespace pyfence::policy {
namespace {

using syntax::Kind;
using enum syntax::Kind;

constexpr std::string_view kFrameAttributes[] = {
    "ag_code",  "ag_frame", "cr_await", "cr_code",  "cr_frame",     "f_back",   "f_builtins", "f_globals",
    "f_locals", "f_trace",  "gi_code",  "gi_frame", "gi_yieldfrom", "tb_frame", "tb_next",
};
static_assert(std::ranges::is_sorted(kFrameAttributes));

constexpr AttributeGroup kAttributeGroups[] = {
    {"str-methods", python::kStrMethods},     {"list-methods", python::kListMethods},
    {"dict-methods", python::kDictMethods},   {"set-methods", python::kSetMethods},
    {"tuple-methods", python::kTupleMethods}, {"num-methods", python::kNumMethods},
    {"bytes-methods", python::kBytesMethods}, {"date-methods", python::kDateMethods},
};

constexpr auto kGroupByKind = [] {
  std::array<std::string_view, syntax::kAstKindCount> groups{};
  const auto group = [&](std::string_view name, std::initializer_list<Kind> kinds) {
    for (const Kind kind : kinds) groups[std::to_underlying(kind)] = name;
  };
  group("arith", {BinOp, UnaryOp});
  group("compare", {Compare, BoolOp});
  group("conditional", {If, IfExp});
  group("loop", {For, While, Break, Continue});
  group("comprehension", {ListComp, SetComp, DictComp, GeneratorExp, comprehension});
  group("assign", {Assign, AugAssign, AnnAssign, NamedExpr});
  group("func", {FunctionDef, Return, arguments, arg, Lambda});
  group("async", {AsyncFunctionDef, Await, AsyncFor, AsyncWith});
  group("class", {ClassDef});
  group("exception", {Try, TryStar, Raise, ExceptHandler});
  group("context", {With, withitem});
  group("import", {Import, ImportFrom, alias});
  group("subscript", {Subscript, Slice, Starred});
  group("fstring", {JoinedStr, FormattedValue});
  group("tstring", {TemplateStr, Interpolation});
  group("yield", {Yield, YieldFrom});
  return groups;
}();

}  // namespace

bool isDunder(std::string_view name) { return name.size() >= 4 && name.starts_with("__") && name.ends_with("__"); }
bool isReserved(std::string_view name) { return name.contains(kReservedPrefix); }
bool isFrameAttribute(std::string_view name) { return std::ranges::binary_search(kFrameAttributes, name); }
bool isFormatMethod(std::string_view name) { return name == "format" || name == "format_map"; }
bool isOwnOnlyAttribute(std::string_view name) { return name == "obj"; }

Names getBuiltinNames() { return python::kBuiltins; }
Names getKnownAttributes() { return python::kAttributes; }
Names getKnownDunders() { return python::kDunders; }
Names getKnownModules() { return python::kModules; }
bool isBuiltin(std::string_view name) { return std::ranges::binary_search(python::kBuiltins, name); }
bool isExceptionClass(std::string_view name) { return std::ranges::binary_search(python::kExceptions, name); }

std::span<const AttributeGroup> getAttributeGroups() { return kAttributeGroups; }

std::optional<KindSet> findKinds(std::string_view token) {
  if (token.empty()) return std::nullopt;
  KindSet kinds;
  for (std::size_t i = 0; i < kinds.size(); ++i) kinds[i] = kGroupByKind[i] == token;
  if (kinds.any()) return kinds;
  const std::optional<Kind> kind = syntax::findKind(token);
  if (!kind) return std::nullopt;
  return kinds.set(std::to_underlying(*kind));
}

std::vector<std::string_view> getSyntaxTokens() {
  std::vector<std::string_view> tokens;
  for (const std::string_view group : kGroupByKind) {
    if (!group.empty() && !std::ranges::contains(tokens, group)) tokens.push_back(group);
  }
  for (std::size_t i = 0; i < syntax::kAstKindCount; ++i) tokens.push_back(syntax::getKindName(static_cast<Kind>(i)));
  return tokens;
}

std::string_view getGroupName(Kind kind) { return kGroupByKind[std::to_underlying(kind)]; }

bool isCore(Kind kind) {
  switch (kind) {
    case Module:
    case Expression:
    case Expr:
    case Constant:
    case Name:
    case Tuple:
    case List:
    case Dict:
    case Set: return true;
    default: return false;
  }
}

bool needsNoGrant(Kind kind) { return kind == Pass || kind == Call || kind == keyword || kind == Attribute; }

std::optional<Kind> getRequiredChild(Kind kind) {
  switch (kind) {
    case FunctionDef:
    case AsyncFunctionDef:
    case Lambda: return arguments;
    case arguments: return arg;
    case ListComp:
    case SetComp:
    case DictComp:
    case GeneratorExp: return comprehension;
    case Try:
    case TryStar: return ExceptHandler;
    case With:
    case AsyncWith: return withitem;
    case Import:
    case ImportFrom: return alias;
    case JoinedStr: return FormattedValue;
    case TemplateStr: return Interpolation;
    case Match: return match_case;
    default: return std::nullopt;
  }
}

bool isRequiredChild(Kind kind) {
  static const KindSet parts = [] {
    KindSet found;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (const auto part = getRequiredChild(static_cast<Kind>(i))) found.set(std::to_underlying(*part));
    }
    return found;
  }();
  return parts[std::to_underlying(kind)];
}

}  // namespace pyfence::policy
