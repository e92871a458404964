// One traversal with an explicit stack, because the call stack inside Pyodide is small. Each node is checked in its
// VisitContext (scope, class, depth). Name uses are checked last, once every binding is known.
#include "guard/inspect.h"

#include <algorithm>
#include <utility>

#include "guard/mangle.h"
#include "guard/scopes.h"
#include "support/strings.h"

namespace pyfence::guard {
namespace {

using policy::Verdict;
using syntax::Context;
using syntax::Field;
using syntax::Kind;
using syntax::Node;
using syntax::Span;

// The role of a node in its parent.
enum class Role : std::uint8_t { Plain, Callee, WalrusTarget, AugmentedTarget, PatternName, TemplateSpec };

struct VisitContext {
  Scopes::Id scope = Scopes::kModule;
  // The scope of defaults, and of the first iterable of a comprehension.
  Scopes::Id outer = Scopes::kModule;
  // The scope of parameter annotations.
  Scopes::Id annotations = Scopes::kModule;
  std::uint32_t depth = 0;
  std::string_view className;
  Role role = Role::Plain;

  [[nodiscard]] VisitContext withScope(Scopes::Id other) const { return {other, other, other, depth, className}; }
  [[nodiscard]] VisitContext withRole(Role other) const { return {scope, outer, annotations, depth, className, other}; }
};

// Builtins that the interpreter calls implicitly. eval-call applies to them even if guest code rebinds the name.
bool isImplicitBuiltin(std::string_view name) { return name == "__import__" || name == "__build_class__"; }

class FindingCollector {
 public:
  FindingCollector(std::string_view source, const policy::Profile& profile, syntax::Arena& arena)
      : source_(source), profile_(profile), arena_(arena) {}

  std::vector<Finding> run(const Node& root, const CheckInputs& inputs) && {
    definesClass_ = inputs.hasPriorCode;
    for (const std::string& name : inputs.names) scopes_.bind(Scopes::kModule, name);
    for (push(&root, {}); !pending_.empty();) {
      const auto [node, context] = pending_.back();
      pending_.pop_back();
      visit(*node, context);
    }
    scopes_.resolve([this](const NameUse& use, ScopeKind kind, Binding binding) { checkUse(use, kind, binding); });
    reportOwnOnlyFindings();
    if (maxDepth_ > profile_.limits.maxDepth) addCountFinding(Cause::Depth, maxDepth_, deepestSpan_);
    if (nodeCount_ > profile_.limits.maxNodes) addCountFinding(Cause::Nodes, nodeCount_, root.span);
    return std::move(findings_);
  }

 private:
  void push(const Node* node, const VisitContext& context) {
    if (node && (node->kind == Kind::Identifier || node->isAst() || !node->children.empty())) {
      pending_.emplace_back(node, context);
    }
  }

  // Pushes each field with the context that `getContext` returns for it.
  template <typename GetContext>
  void pushFields(const Node& node, const GetContext& getContext) {
    for (const Field field : syntax::getFields(node.kind)) push(node[field], getContext(field));
  }

  void visit(const Node& node, VisitContext context) {
    if (node.kind == Kind::Identifier) {
      if (policy::isReserved(node.text)) addFinding(Cause::Reserved, Verdict::Forbidden, node.span, {});
      return;
    }
    if (node.kind == Kind::Sequence) {
      for (const Node* item : node.children) push(item, context);
      return;
    }
    ++nodeCount_;
    if (++context.depth > maxDepth_) {
      maxDepth_ = context.depth;
      deepestSpan_ = node.span;
    }
    checkSyntax(node, context.role);
    checkNames(node, context);
    descend(node, context);
  }

  void descend(const Node& node, const VisitContext& context) {
    const VisitContext childContext = context.withScope(context.scope);
    const auto pushWithRole = [&](Field roleField, Role role) {
      pushFields(node, [&](Field field) { return field == roleField ? childContext.withRole(role) : childContext; });
    };
    switch (node.kind) {
      case Kind::FunctionDef:
      case Kind::AsyncFunctionDef:
      case Kind::Lambda: return descendFunction(node, childContext);
      case Kind::ClassDef: return descendClass(node, childContext);
      case Kind::ListComp:
      case Kind::SetComp:
      case Kind::DictComp:
      case Kind::GeneratorExp: return descendComprehension(node, childContext);
      case Kind::TypeAlias: {
        const VisitContext generic = childContext.withScope(openTypeScope(node, childContext));
        return pushFields(node, [&](Field field) { return field == Field::name ? childContext : generic; });
      }
      case Kind::arguments:
        return pushFields(node, [&](Field field) {
          return field == Field::defaults || field == Field::kw_defaults ? context.withScope(context.outer) : context;
        });
      case Kind::arg: return pushFields(node, [&](Field) { return context.withScope(context.annotations); });
      case Kind::comprehension:
        return pushFields(
            node, [&](Field field) { return field == Field::iter ? context.withScope(context.outer) : childContext; });
      case Kind::Call: return pushWithRole(Field::func, Role::Callee);
      case Kind::NamedExpr: return pushWithRole(Field::target, Role::WalrusTarget);
      case Kind::AugAssign: return pushWithRole(Field::target, Role::AugmentedTarget);
      case Kind::MatchValue: return pushWithRole(Field::value, Role::PatternName);
      case Kind::MatchMapping: return pushWithRole(Field::keys, Role::PatternName);
      case Kind::MatchClass: return pushWithRole(Field::cls, Role::PatternName);
      case Kind::Attribute:
        return pushWithRole(Field::value, context.role == Role::PatternName ? context.role : Role::Plain);
      case Kind::Interpolation: return pushWithRole(Field::format_spec, Role::TemplateSpec);
      case Kind::JoinedStr:
        return pushWithRole(Field::values, context.role == Role::TemplateSpec ? context.role : Role::Plain);
      case Kind::FormattedValue: return pushWithRole(Field::format_spec, context.role);
      default:
        for (const Node* child : node.children) push(child, childContext);
    }
  }

  Scopes::Id openTypeScope(const Node& node, const VisitContext& context) {
    if (node.kind == Kind::Lambda || node.getItems(Field::type_params).empty()) return context.scope;
    return scopes_.open(ScopeKind::TypeParameters, context.scope);
  }

  void descendFunction(const Node& node, const VisitContext& context) {
    mayOwnWithoutClass_ = true;
    const Scopes::Id generic = openTypeScope(node, context);
    const Scopes::Id body = scopes_.open(ScopeKind::Function, generic);
    pushFields(node, [&](Field field) -> VisitContext {
      if (field == Field::args) return {body, context.scope, generic, context.depth, context.className};
      if (field == Field::body) return context.withScope(body);
      return field == Field::decorator_list ? context : context.withScope(generic);
    });
  }

  void descendClass(const Node& node, const VisitContext& context) {
    definesClass_ = true;
    VisitContext header = context.withScope(openTypeScope(node, context));
    VisitContext body = context.withScope(scopes_.open(ScopeKind::Class, header.scope));
    body.className = checkPrefixLength(*node[Field::name]);
    // In a generic class's header CPython mangles the type parameters and nothing else.
    if (header.scope != context.scope) header.className = {};
    for (const Node* parameter : node.getItems(Field::type_params)) {
      scopes_.bind(header.scope, getMangledName(*(*parameter)[Field::name], body));
    }
    pushFields(node, [&](Field field) {
      if (field == Field::body) return body;
      return field == Field::decorator_list ? context : header;
    });
  }

  void descendComprehension(const Node& node, const VisitContext& context) {
    const VisitContext inner = context.withScope(scopes_.open(ScopeKind::Comprehension, context.scope));
    for (const Field field : syntax::getFields(node.kind)) {
      if (field != Field::generators) push(node[field], inner);
    }
    VisitContext next = inner;
    next.outer = context.scope;
    for (const Node* generator : node.getItems(Field::generators)) push(generator, std::exchange(next, inner));
  }

  void checkSyntax(const Node& node, Role role) {
    const Verdict verdict = profile_.checkSyntax(node.kind);
    if (verdict == Verdict::Allowed) return;
    // A required child is granted with its parent, so only the parent is reported.
    if (verdict == Verdict::Unlisted && (policy::isRequiredChild(node.kind) || role == Role::TemplateSpec)) return;
    if (verdict == Verdict::Unlisted &&
        (node.kind == Kind::Try || node.kind == Kind::TryStar || node.kind == Kind::Raise)) {
      needsExceptionSyntax_ = true;
    }
    addFinding(Cause::Syntax, verdict, node.span, syntax::getKindName(node.kind));
  }

  void checkNames(const Node& node, const VisitContext& context) {
    switch (node.kind) {
      case Kind::Name: return checkName(node, context);
      case Kind::Attribute: return checkAttribute(node, context);
      case Kind::Import: return checkImport(node, context);
      case Kind::ImportFrom: return checkImportFrom(node, context);
      case Kind::FunctionDef:
      case Kind::AsyncFunctionDef:
      case Kind::ClassDef: return define(*node[Field::name], context);
      case Kind::ExceptHandler:
      case Kind::MatchAs:
      case Kind::MatchStar:
      case Kind::TypeVar:
      case Kind::ParamSpec:
      case Kind::TypeVarTuple: return bind(node[Field::name], context);
      case Kind::MatchMapping: return bind(node[Field::rest], context);
      case Kind::arg: return bind(node[Field::arg], context);
      case Kind::keyword: return checkDunder(node.getText(Field::arg), node.span);
      case Kind::Nonlocal:
        for (const Node* name : node.getItems(Field::names)) bind(name, context);
        return;
      case Kind::Global:
        for (const Node* name : node.getItems(Field::names)) {
          checkDunder(name->text, name->span);
          scopes_.declareGlobal(context.scope, getMangledName(*name, context));
        }
        return;
      case Kind::MatchClass:
        for (const Node* name : node.getItems(Field::kwd_attrs)) checkRead(name->text, name->span, true);
        return;
      default: return;
    }
  }

  void checkName(const Node& node, const VisitContext& context) {
    const Node& id = *node[Field::id];
    if (id.text == "type" || id.text == "decimal") mayOwnWithoutClass_ = true;
    if (node.context == Context::Load) {
      scopes_.use(context.scope, {getMangledName(id, context), node.span, context.role == Role::Callee});
    } else if (context.role == Role::WalrusTarget) {
      bind(&id, context.withScope(scopes_.getWalrusScope(context.scope)));
    } else if (node.context == Context::Store && context.role != Role::AugmentedTarget) {
      define(id, context);
    } else {
      bind(&id, context);
    }
  }

  void bind(const Node* name, const VisitContext& context) {
    if (!name) return;
    checkDunder(name->text, name->span);
    scopes_.bind(context.scope, getMangledName(*name, context));
  }

  // A binding that, in a class body, may be a special method or `__slots__`.
  void define(const Node& name, const VisitContext& context) {
    if (!isOwnDunder(name.text, scopes_.getKind(context.scope))) return bind(&name, context);
    scopes_.bind(context.scope, name.text);
  }

  [[nodiscard]] bool isOwnDunder(std::string_view name, ScopeKind scope) const {
    return profile_.ownObjects && scope == ScopeKind::Class && policy::isDunder(name) &&
           profile_.checkAttribute(name) == Verdict::Unlisted;
  }

  void checkDunder(std::string_view name, Span span) {
    if (policy::isDunder(name)) addFinding(Cause::Dunder, profile_.checkAttribute(name), span, name);
  }

  void checkUse(const NameUse& use, ScopeKind scope, Binding binding) {
    const auto [name, span, called] = use;
    const Cause cause = called ? Cause::Call : Cause::Builtin;
    if (isImplicitBuiltin(name)) {
      if (profile_.checkAttribute(name) == Verdict::Denied) checkDunder(name, span);
      return addFinding(cause, profile_.checkCall(name), span, name);
    }
    const bool dunder = policy::isDunder(name);
    // `__radd__ = __add__`. A class body falls back on the globals, so not for names that are found there.
    if (dunder && !(binding == Binding::Local && isOwnDunder(name, scope) && !policy::isBuiltin(name) &&
                    name != "__builtins__")) {
      checkDunder(name, span);
    }
    if (binding != Binding::None || (!called && (dunder || !policy::isBuiltin(name)))) return;
    if (profile_.providesBuiltin(name) || (importsStar_ && !policy::isBuiltin(name))) return;
    const Verdict verdict = profile_.checkCall(name);
    // The rule that grants the `try` or `raise` grants this class too.
    if (verdict == Verdict::Unlisted && needsExceptionSyntax_ && policy::isExceptionClass(name)) return;
    addFinding(cause, verdict, span, name);
  }

  void checkAttribute(const Node& node, const VisitContext& context) {
    const std::string_view name = getMangledName(*node[Field::attr], context);
    const Span span = fitsExcerpt(node.span) ? node.span : node[Field::attr]->span;
    // A pattern cannot hold a call, so nothing can gate its dotted names at run time.
    if (node.context == Context::Load) return checkRead(name, span, context.role != Role::PatternName);
    const Verdict verdict = profile_.checkAttribute(name);
    if (verdict == Verdict::Denied || verdict == Verdict::Forbidden) return checkRead(name, span, false);
    if (context.role == Role::AugmentedTarget && policy::isFormatMethod(name)) checkRead(name, span, false);
    ownOnlyFindings_.push_back(
        {node.context == Context::Del ? Cause::Delete : Cause::Write, Verdict::Unlisted, span, name});
  }

  // Whether all of `span` fits in a report's excerpt.
  [[nodiscard]] bool fitsExcerpt(Span span) const {
    constexpr std::size_t kMaxBytes = 80;
    const std::string_view text = source_.substr(span.begin, span.end - span.begin);
    return text.size() <= kMaxBytes && text.find_first_of("\r\n") == std::string_view::npos;
  }

  void checkRead(std::string_view name, Span span, bool gatedAtRunTime) {
    const Verdict verdict = profile_.checkAttribute(name);
    if (verdict != Verdict::Unlisted) return addFinding(Cause::Attribute, verdict, span, name);
    if (gatedAtRunTime && !policy::isFormatMethod(name)) {
      return ownOnlyFindings_.push_back({Cause::Attribute, verdict, span, name});
    }
    addFinding(Cause::Attribute, policy::isOwnOnlyAttribute(name) ? Verdict::Forbidden : verdict, span, name);
  }

  void reportOwnOnlyFindings() {
    if (profile_.ownObjects && definesClass_) return;
    std::set<std::string_view> written;
    for (const Finding& finding : ownOnlyFindings_) {
      if (finding.cause != Cause::Attribute) written.insert(finding.subject);
    }
    for (Finding finding : ownOnlyFindings_) {
      if (profile_.ownObjects && mayOwnWithoutClass_ && written.contains(finding.subject)) continue;
      const bool needsClass = finding.cause != Cause::Attribute || policy::isOwnOnlyAttribute(finding.subject);
      if (needsClass && !definesClass_) finding.verdict = Verdict::Forbidden;
      findings_.push_back(finding);
    }
  }

  void checkImport(const Node& node, const VisitContext& context) {
    const std::span<Node*> aliases = node.getItems(Field::names);
    for (const Node* alias : aliases) {
      const Node& name = *(*alias)[Field::name];
      const std::string_view module = getMangledName(name, context);
      addFinding(Cause::Import, profile_.checkImport(module), aliases.size() == 1 ? node.span : alias->span, module);
      const Node package{.kind = Kind::Identifier, .span = name.span, .text = name.text.substr(0, name.text.find('.'))};
      bind((*alias)[Field::asname] ? (*alias)[Field::asname] : &package, context);
    }
  }

  void checkImportFrom(const Node& node, const VisitContext& context) {
    const bool relative = node.getText(Field::level) != "0";
    if (relative) addFinding(Cause::RelativeImport, Verdict::Forbidden, node.span, {});
    const std::string_view module = relative ? "" : getMangledName(*node[Field::module], context);
    if (module == "decimal") mayOwnWithoutClass_ = true;
    const bool isChecked = !relative && module != "__future__" && !checkPrefixLength(*node[Field::module]).empty();
    for (const Node* alias : node.getItems(Field::names)) {
      const Node* name = (*alias)[Field::name];
      const Node* asname = (*alias)[Field::asname];
      if (name->text == "*") {
        importsStar_ = true;
        if (isChecked) addFinding(Cause::Import, profile_.checkImport(module), node.span, module);
        continue;
      }
      if (isChecked) checkImportedName(module, getMangledName(*name, context), node.span, alias->span);
      if (isChecked && !asname) {
        scopes_.bind(context.scope, getMangledName(*name, context));
      } else {
        bind(asname ? asname : name, context);
      }
    }
  }

  void checkImportedName(std::string_view module, std::string_view name, Span statement, Span alias) {
    const std::string submodule = concat({module, ".", name});
    const Verdict moduleVerdict = profile_.checkImport(module);
    const Verdict submoduleVerdict = profile_.checkImport(submodule);
    if (submoduleVerdict == Verdict::Allowed && !policy::isDunder(name)) {
      if (profile_.checkAttribute(name) == Verdict::Unlisted) return;
    } else if (submoduleVerdict == Verdict::Denied && moduleVerdict != Verdict::Denied) {
      return addFinding(Cause::Import, submoduleVerdict, alias, arena_.copyText(submodule));
    } else {
      addFinding(Cause::Import, moduleVerdict, statement, module);
    }
    checkRead(name, alias, false);
  }

  std::string_view getMangledName(const Node& name, const VisitContext& context) {
    if (context.className.empty() || !isPrivateName(name.text)) return name.text;
    const std::string_view result = arena_.copyText(mangle(context.className, name.text));
    if (policy::isReserved(result)) addFinding(Cause::Reserved, Verdict::Forbidden, name.span, {});
    return result;
  }

  // Reports a name longer than kMaxPrefixBytes, and returns an empty string for it.
  std::string_view checkPrefixLength(const Node& name) {
    if (name.text.size() <= kMaxPrefixBytes) return name.text;
    addFinding(Cause::LongName, Verdict::Forbidden, name.span, name.text);
    return {};
  }

  void addFinding(Cause cause, Verdict verdict, Span span, std::string_view subject) {
    if (verdict == Verdict::Allowed) return;
    if (verdict == Verdict::Forbidden && policy::isReserved(subject)) {
      findings_.push_back({Cause::Reserved, verdict, span, {}});
    } else {
      findings_.push_back({cause, verdict, span, subject});
    }
  }

  void addCountFinding(Cause cause, std::uint64_t count, Span span) {
    addFinding(cause, Verdict::Unlisted, span, arena_.copyText(std::to_string(count)));
  }

  std::string_view source_;
  const policy::Profile& profile_;
  syntax::Arena& arena_;
  Scopes scopes_;
  std::vector<std::pair<const Node*, VisitContext>> pending_;
  std::vector<Finding> findings_;
  // Reported unless the objects may be guest-defined, in which case a run-time gate decides.
  std::vector<Finding> ownOnlyFindings_;
  std::uint64_t nodeCount_ = 0;
  std::uint32_t maxDepth_ = 0;
  Span deepestSpan_;
  bool definesClass_ = false, importsStar_ = false, needsExceptionSyntax_ = false;
  // Guest functions, classes made by calling `type`, and decimal's contexts count as guest-defined too.
  bool mayOwnWithoutClass_ = false;
};

}  // namespace

std::vector<Finding> collectFindings(const Node& root, std::string_view source, const policy::Profile& profile,
                                     const CheckInputs& inputs, syntax::Arena& arena) {
  return FindingCollector(source, profile, arena).run(root, inputs);
}

}  // namespace pyfence::guard
