#include "guard/rewrite.h"

#include <algorithm>
#include <vector>

#include "guard/mangle.h"
#include "support/strings.h"
#include "syntax/print.h"

namespace pyfence::guard {
namespace {

using syntax::Context;
using syntax::Field;
using syntax::Kind;
using syntax::Node;
using syntax::Span;

std::string_view getLiteral(const Node& node) { return node.kind == Kind::Constant ? node.getText(Field::value) : ""; }

bool isShortInteger(std::string_view literal, std::size_t maxDigits) {
  return !literal.empty() && literal.size() <= maxDigits && literal.find_first_not_of("0123456789") == literal.npos;
}

// x**2 and x**0.5 grow slowly enough for the allocator to catch, and CPython should still fold 10**9.
bool isBoundedPower(const Node& base, const Node& exponent) {
  const std::string_view literal = getLiteral(exponent);
  if (isShortInteger(literal, 1) || literal.contains('.')) return true;
  return isShortInteger(literal, 2) && isShortInteger(getLiteral(base), 4);
}

bool importsFutureAnnotations(const Node* statement) {
  return statement->kind == Kind::ImportFrom && statement->getText(Field::module) == "__future__" &&
         std::ranges::any_of(statement->getItems(Field::names),
                             [](const Node* alias) { return alias->getText(Field::name) == "annotations"; });
}

class Rewriter {
 public:
  Rewriter(const policy::Profile& profile, const RewriteOptions& options, syntax::Arena& arena)
      : profile_(profile), options_(options), arena_(arena) {}

  std::unordered_set<std::string> run(Node& root) && {
    const bool isModule = root.kind == Kind::Module;
    annotationsAreText_ = isModule && std::ranges::any_of(root.getItems(Field::body), importsFutureAnnotations);
    visit(root[Field::body], {});
    if (options_.keepsFinalValue && isModule && !root.getItems(Field::body).empty()) {
      const Node& last = *root.getItems(Field::body).back();
      if (last.kind == Kind::Expr) wrapInGate(last[Field::value], Helper::Result);
    }
    return std::move(gatedAttributes_);
  }

 private:
  // Post-order, so that inserted nodes are not visited.
  void visit(Node*& slot, std::string_view className) {
    if (!slot) return;
    const Node& node = *slot;
    if (!node.isAst()) {
      for (Node*& item : node.children) visit(item, className);
      return;
    }
    for (const Field field : syntax::getFields(node.kind)) {
      if (annotationsAreText_ && (field == Field::annotation || field == Field::returns)) continue;
      visit(node[field], node.kind == Kind::ClassDef ? getClassNameForField(node, field, className) : className);
    }
    instrumentNode(slot, className);
  }

  static std::string_view getClassNameForField(const Node& definition, Field field, std::string_view outer) {
    if (field == Field::body) return definition.getText(Field::name);
    // CPython mangles no attribute in a generic class's header.
    return field == Field::decorator_list || definition.getItems(Field::type_params).empty() ? outer : "";
  }

  [[gnu::noinline]] void instrumentNode(Node*& slot, std::string_view className) {
    const Node& node = *slot;
    switch (node.kind) {
      case Kind::For:
      case Kind::AsyncFor:
      case Kind::While:
        return insertItem(node[Field::body], 0, createStatement(createHelperCheck(Helper::Tick, node.span)));
      case Kind::comprehension:
        return insertItem(node[Field::ifs], 0, createHelperCheck(Helper::Tick, node[Field::iter]->span));
      case Kind::FunctionDef:
      case Kind::AsyncFunctionDef: return guardFunction(node);
      case Kind::Lambda: {
        // The last branch needs no brackets, of which CPython allows only 200 levels.
        Node*& body = node[Field::body];
        Node* condition = createUnaryOp("not", createHelperCheck(Helper::Enter, body->span));
        body = arena_.createNode(Kind::IfExp, body->span, {condition, createConstant("0", body->span), body});
        return;
      }
      case Kind::BinOp:
        if (node.getText(Field::op) == "**" && !isBoundedPower(*node[Field::left], *node[Field::right])) {
          slot = createHelperCall(Helper::Power, node.span, {node[Field::left], node[Field::right]});
        }
        return;
      case Kind::AugAssign: return guardPowerAssignment(slot);
      case Kind::Attribute: return guardAttribute(node, className);
      case Kind::Subscript:
        if (node.context != Context::Load && options_.hasSuppliedData)
          wrapInGate(node[Field::value], Helper::Unsupplied);
        return;
      case Kind::MatchClass: return guardClassPattern(node);
      case Kind::TemplateStr: return preserveFieldSources(slot);
      case Kind::Name:
        if (node.context == Context::Load && node.getText(Field::id) == "__import__") {
          wrapInGate(slot = createConstant("None", node.span), Helper::Import);
        }
        return;
      default: return;
    }
  }

  void guardFunction(const Node& function) {
    const Node& first = *function.getItems(Field::body).front();
    const bool mayBeDocstring = first.kind == Kind::Expr && first[Field::value]->kind == Kind::Constant;
    insertItem(function[Field::body], mayBeDocstring ? 1 : 0,
               createStatement(createHelperCheck(Helper::Enter, function[Field::name]->span)));
  }

  void guardPowerAssignment(Node*& slot) {
    const Node& node = *slot;
    Node* target = node[Field::target];
    if (node.getText(Field::op) != "**" || isBoundedPower(*target, *node[Field::value])) return;
    if (target->kind != Kind::Name) return wrapInGate((*target)[Field::value], Helper::PowerTarget);
    Node* current = arena_.createNode(Kind::Name, target->span, {(*target)[Field::id]});
    Node* power = createHelperCall(Helper::InPlacePower, node.span, {current, node[Field::value]});
    slot = arena_.createNode(Kind::Assign, node.span, {arena_.createSequence({target}), power});
  }

  // The object is guarded and the attribute stays as written, which is valid wherever an attribute is.
  void guardAttribute(const Node& node, std::string_view className) {
    const std::string name = mangle(className, node.getText(Field::attr));
    const bool reads = node.context == Context::Load;
    if (reads && profile_.checkAttribute(name) == policy::Verdict::Allowed) return;
    gatedAttributes_.insert(name);
    wrapInGate(node[Field::value], reads ? Helper::Readable : Helper::Writable, node.span, name);
  }

  void guardClassPattern(const Node& pattern) {
    const auto allowed = [&](const Node* name) {
      return profile_.checkAttribute(name->text) == policy::Verdict::Allowed;
    };
    if (pattern.getItems(Field::patterns).empty() && std::ranges::all_of(pattern.getItems(Field::kwd_attrs), allowed))
      return;
    Node* marker = arena_.createLeaf(Kind::Identifier, pattern.span, kClassPatternMarker);
    pattern[Field::cls] = arena_.createNode(Kind::Attribute, pattern.span, {pattern[Field::cls], marker});
  }

  // A t-string exposes the source text of its fields, which printing and rewriting would change.
  void preserveFieldSources(Node*& slot) {
    std::vector<Node*> arguments{slot};
    for (const Node* part : slot->getItems(Field::values)) {
      if (part->kind == Kind::Interpolation) arguments.push_back(createConstant(part->getText(Field::str), part->span));
    }
    slot = createHelperCall(Helper::Template, slot->span, arguments);
  }

  Node* createHelper(Helper helper, Span span, std::string_view suffix = {}) {
    const std::string_view name = kHelperNames[std::to_underlying(helper)];
    if (options_.secret.empty())
      return arena_.createNode(Kind::Name, span, {arena_.createLeaf(Kind::Identifier, span, name)});
    return createConstant(concat({"'", options_.secret, name, suffix, "'"}), span);
  }

  Node* createHelperCheck(Helper helper, Span span) { return createUnaryOp("-", createHelper(helper, span)); }

  Node* createUnaryOp(std::string_view operatorText, Node* operand) {
    return arena_.createNode(Kind::UnaryOp, operand->span,
                             {arena_.createLeaf(Kind::Operator, operand->span, operatorText), operand});
  }

  Node* createHelperCall(Helper helper, Span span, const std::vector<Node*>& arguments) {
    Node* function = createHelper(helper, span);
    // CPython warns about calling a string, but not about `('...' or 0)`, which it folds to the same.
    if (!options_.secret.empty()) function = createBoolOp("or", function, createConstant("0", span));
    return arena_.createNode(Kind::Call, span, {function, arena_.createSequence(arguments), arena_.createSequence({})});
  }

  void wrapInGate(Node*& slot, Helper gate) { wrapInGate(slot, gate, slot->span, {}); }

  void wrapInGate(Node*& slot, Helper gate, Span span, std::string_view attribute) {
    if (!options_.secret.empty()) {
      slot = arena_.createNode(
          Kind::BinOp, span, {slot, arena_.createLeaf(Kind::Operator, span, "@"), createHelper(gate, span, attribute)});
    } else if (attribute.empty()) {
      slot = createHelperCall(gate, span, {slot});
    } else {
      slot = createHelperCall(gate, span, {slot, createConstant(concat({"'", attribute, "'"}), span)});
    }
  }

  Node* createConstant(std::string_view literal, Span span) {
    return arena_.createNode(Kind::Constant, span,
                             {arena_.createLeaf(Kind::Literal, span, arena_.copyText(literal)), nullptr});
  }

  Node* createBoolOp(std::string_view operatorText, Node* left, Node* right) {
    const Span span = right->span;
    return arena_.createNode(
        Kind::BoolOp, span,
        {arena_.createLeaf(Kind::Operator, span, operatorText), arena_.createSequence({left, right})});
  }

  Node* createStatement(Node* expression) { return arena_.createNode(Kind::Expr, expression->span, {expression}); }

  void insertItem(Node*& sequence, std::ptrdiff_t index, Node* item) {
    std::vector<Node*> items(sequence->children.begin(), sequence->children.end());
    items.insert(items.begin() + index, item);
    sequence = arena_.createSequence(items);
  }

  const policy::Profile& profile_;
  const RewriteOptions& options_;
  syntax::Arena& arena_;
  std::unordered_set<std::string> gatedAttributes_;
  // Under `from __future__ import annotations` they never run, and their text is visible.
  bool annotationsAreText_ = false;
};

}  // namespace

std::unordered_set<std::string> rewrite(Node& root, const policy::Profile& profile, const RewriteOptions& options,
                                        syntax::Arena& arena) {
  return Rewriter(profile, options, arena).run(root);
}

std::string rewriteForDisplay(Node& root, const policy::Profile& profile, syntax::Arena& arena) {
  rewrite(root, profile, {}, arena);
  return syntax::print(root);
}

}  // namespace pyfence::guard
