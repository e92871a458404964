// Patterns reuse two precedences of expressions: Test for `as`, and BitOr for `|`.
#include "syntax/printer.h"

namespace pyfence::syntax {

void Printer::printPattern(const Node& node, Precedence minPrecedence) {
  const bool isParenthesized =
      (node.kind == Kind::MatchAs && node[Field::pattern] && minPrecedence > Precedence::Test) ||
      (node.kind == Kind::MatchOr && minPrecedence > Precedence::BitOr);
  if (isParenthesized) write('(');
  const std::uint32_t begin = getOffset();
  printBarePattern(node);
  recordRange(node, begin);
  if (isParenthesized) write(')');
}

void Printer::printBarePattern(const Node& node) {
  switch (node.kind) {
    case Kind::MatchValue: return printExpression(*node[Field::value], Precedence::Test);
    case Kind::MatchSingleton: return write(node.getText(Field::value));
    case Kind::MatchMapping: return printMappingPattern(node);
    case Kind::MatchClass: return printClassPattern(node);
    case Kind::MatchOr: {
      Separator bar(out_, " | ");
      for (const Node* alternative : node.getItems(Field::patterns)) {
        bar();
        printPattern(*alternative, Precedence::Atom);
      }
      return;
    }
    case Kind::MatchSequence: {
      write('[');
      Separator comma(out_);
      for (const Node* item : node.getItems(Field::patterns)) {
        comma();
        printPattern(*item);
      }
      return write(']');
    }
    default:
      if (node.kind == Kind::MatchStar) {
        write('*');
      } else if (node[Field::pattern]) {
        printPattern(*node[Field::pattern], Precedence::BitOr);
        write(" as ");
      }
      return write(node[Field::name] ? node.getText(Field::name) : "_");
  }
}

void Printer::printMappingPattern(const Node& node) {
  write('{');
  const Nodes keys = node.getItems(Field::keys);
  Separator comma(out_);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    comma();
    printExpression(*keys[i], Precedence::Test);
    write(": ");
    printPattern(*node.getItems(Field::patterns)[i]);
  }
  printOptionalName(keys.empty() ? "**" : ", **", node[Field::rest]);
  write('}');
}

void Printer::printClassPattern(const Node& node) {
  printExpression(*node[Field::cls], Precedence::Atom);
  write('(');
  Separator comma(out_);
  for (const Node* item : node.getItems(Field::patterns)) {
    comma();
    printPattern(*item);
  }
  const Nodes names = node.getItems(Field::kwd_attrs);
  for (std::size_t i = 0; i < names.size(); ++i) {
    comma();
    write(names[i]->text);
    write('=');
    printPattern(*node.getItems(Field::kwd_patterns)[i]);
  }
  write(')');
}

}  // namespace pyfence::syntax
