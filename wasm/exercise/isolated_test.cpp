#include "exercise/isolated_test.h"

#include <stdexcept>
#include <vector>

#include "support/strings.h"
#include "syntax/parse.h"
#include "syntax/print.h"

namespace pyfence::exercise {
namespace {

using syntax::Field;
using syntax::Kind;
using syntax::Node;

class Rewriter {
 public:
  explicit Rewriter(syntax::Arena& arena) : arena_(arena) {}

  // Post-order, so that inserted nodes are not visited.
  void visit(Node*& slot) {
    if (!slot) return;
    for (Node*& child : slot->children) visit(child);
    if (slot->context == syntax::Context::Load) slot = rewriteNode(*slot);
  }

 private:
  Node* rewriteNode(Node& node) {
    switch (node.kind) {
      case Kind::Call: {
        std::vector<Node*> arguments{node[Field::func]};
        arguments.insert(arguments.end(), node.getItems(Field::args).begin(), node.getItems(Field::args).end());
        return createAwait(createCall("__sb_call__", arguments, node[Field::keywords]));
      }
      case Kind::Attribute:
        return createAwait(
            createCall("__sb_attribute__", {node[Field::value], createString(node.getText(Field::attr))}));
      case Kind::Subscript: {
        // A slice is valid only in a subscript, and `__sb_key__[k]` is k.
        Node* key = arena_.createNode(Kind::Subscript, {}, {createName("__sb_key__"), node[Field::slice]});
        return createAwait(createCall("__sb_index__", {node[Field::value], key}));
      }
      case Kind::Compare: return rewriteMembershipTest(node);
      case Kind::GeneratorExp: return createCall("__sb_lazy__", {&node});
      case Kind::Starred:
        node[Field::value] = createAwait(createCall("__sb_items__", {node[Field::value]}));
        return &node;
      case Kind::comprehension:
        node[Field::iter] = createCall("__sb_each__", {node[Field::iter]});
        node[Field::is_async] = arena_.createLeaf(Kind::Literal, {}, "1");
        return &node;
      default: return &node;
    }
  }

  Node* rewriteMembershipTest(Node& comparison) {
    const std::string_view operatorText = comparison.getItems(Field::ops).front()->text;
    if (comparison.getItems(Field::ops).size() > 1 || !operatorText.ends_with("in")) return &comparison;
    Node* containsCall = createAwait(
        createCall("__sb_in__", {comparison[Field::left], comparison.getItems(Field::comparators).front()}));
    return operatorText == "in"
               ? containsCall
               : arena_.createNode(Kind::UnaryOp, {}, {arena_.createLeaf(Kind::Operator, {}, "not"), containsCall});
  }

  Node* createName(std::string_view id) {
    return arena_.createNode(Kind::Name, {}, {arena_.createLeaf(Kind::Identifier, {}, id)});
  }

  Node* createString(std::string_view identifier) {
    Node* literal = arena_.createLeaf(Kind::Literal, {}, arena_.copyText(concat({"'", identifier, "'"})));
    return arena_.createNode(Kind::Constant, {}, {literal, nullptr});
  }

  Node* createCall(std::string_view helper, const std::vector<Node*>& arguments, Node* keywords = nullptr) {
    return arena_.createNode(
        Kind::Call, {},
        {createName(helper), arena_.createSequence(arguments), keywords ? keywords : arena_.createSequence({})});
  }

  Node* createAwait(Node* value) { return arena_.createNode(Kind::Await, {}, {value}); }

  syntax::Arena& arena_;
};

}  // namespace

std::string rewriteAsCoroutine(std::string_view test) {
  syntax::Arena arena;
  Node* root = syntax::parse(test, syntax::Mode::Exec, arena).value_or(nullptr);
  if (!root) throw std::invalid_argument("the test is not Python");
  Rewriter(arena).visit(root);
  return concat({"async def __sb_test__(): ", syntax::print(*root)});
}

}  // namespace pyfence::exercise
