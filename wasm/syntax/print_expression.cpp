#include "support/characters.h"
#include "syntax/printer.h"

namespace pyfence::syntax {
namespace {

Precedence getPrecedence(const Node& node) {
  switch (node.kind) {
    case Kind::Yield:
    case Kind::YieldFrom: return Precedence::Yield;
    case Kind::NamedExpr: return Precedence::Named;
    case Kind::Lambda:
    case Kind::IfExp: return Precedence::Test;
    case Kind::BoolOp: return node.getText(Field::op) == "or" ? Precedence::Or : Precedence::And;
    case Kind::Compare: return Precedence::Compare;
    case Kind::BinOp: return getInfixPrecedence(matchSymbol(node.getText(Field::op)).kind);
    case Kind::UnaryOp: return node.getText(Field::op) == "not" ? Precedence::Not : Precedence::Unary;
    case Kind::Await: return Precedence::Await;
    default: return Precedence::Atom;
  }
}

bool needsParentheses(const Node& node, Precedence minPrecedence) {
  // Positions that accept an unparenthesized tuple or yield do not accept an unparenthesized `:=`.
  return node.kind == Kind::NamedExpr ? minPrecedence != Precedence::Named : getPrecedence(node) < minPrecedence;
}

bool isNumber(const Node& node) { return node.kind == Kind::Constant && isDigit(node.getText(Field::value).front()); }

}  // namespace

void Printer::printExpression(const Node& node, Precedence minPrecedence) {
  if (node.kind == Kind::Tuple) return printTuple(node, minPrecedence > Precedence::Tuple, Precedence::Test);
  const bool isParenthesized = needsParentheses(node, minPrecedence);
  if (isParenthesized) write('(');
  const std::uint32_t begin = getOffset();
  printBareExpression(node);
  recordRange(node, begin);
  if (isParenthesized) write(')');
}

void Printer::printOptional(std::string_view prefix, const Node* node, Precedence minPrecedence) {
  if (!node) return;
  write(prefix);
  printExpression(*node, minPrecedence);
}

void Printer::printBareExpression(const Node& node) {
  switch (node.kind) {
    case Kind::Name: return write(node.getText(Field::id));
    case Kind::Constant: return printOptionalName(node[Field::kind] ? "u" : "", node[Field::value]);
    case Kind::Attribute:
      printExpression(*node[Field::value], Precedence::Atom);
      return printOptionalName(isNumber(*node[Field::value]) ? " ." : ".", node[Field::attr]);
    case Kind::Call: return printCall(node);
    case Kind::Subscript: return printSubscript(node);
    case Kind::Slice:
      printOptional("", node[Field::lower]);
      write(':');
      printOptional("", node[Field::upper]);
      return printOptional(":", node[Field::step]);
    case Kind::Starred: return printOptional("*", node[Field::value], Precedence::BitOr);
    case Kind::Await: return printOptional("await ", node[Field::value], Precedence::Atom);
    case Kind::Yield: write("yield"); return printOptional(" ", node[Field::value], Precedence::Tuple);
    case Kind::YieldFrom: return printOptional("yield from ", node[Field::value]);
    case Kind::NamedExpr: printOptional("", node[Field::target]); return printOptional(" := ", node[Field::value]);
    case Kind::IfExp:
      printExpression(*node[Field::body], Precedence::Or);
      printOptional(" if ", node[Field::test], Precedence::Or);
      return printOptional(" else ", node[Field::orelse]);
    case Kind::Lambda:
      write("lambda ");
      printParameters(*node[Field::args]);
      if (out_.ends_with("lambda ")) out_.pop_back();
      return printOptional(": ", node[Field::body]);
    case Kind::List:
      write('[');
      printElements(node.getItems(Field::elts), Precedence::Named);
      return write(']');
    case Kind::Set:
      write('{');
      printElements(node.getItems(Field::elts), Precedence::Named);
      return write('}');
    case Kind::Dict: return printDict(node);
    case Kind::ListComp: return printComprehension(node, '[', ']');
    case Kind::GeneratorExp: return printComprehension(node, '(', ')');
    case Kind::SetComp:
    case Kind::DictComp: return printComprehension(node, '{', '}');
    case Kind::JoinedStr:
    case Kind::TemplateStr: return printFormatString(node);
    default: return printOperation(node);
  }
}

void Printer::printOperation(const Node& node) {
  const Precedence precedence = getPrecedence(node);
  const auto printOperand = [&](const Node* op, const Node* right, Precedence minPrecedence) {
    printOptionalName(" ", op);
    printOptional(" ", right, minPrecedence);
  };
  if (node.kind == Kind::UnaryOp) {
    write(node.getText(Field::op));
    printOptional(precedence == Precedence::Not ? " " : "", node[Field::operand], precedence);
  } else if (node.kind == Kind::BinOp) {
    const bool power = precedence == Precedence::Power;
    printExpression(*node[Field::left], power ? Precedence::Await : precedence);
    printOperand(node[Field::op], node[Field::right], power ? Precedence::Unary : getNextPrecedence(precedence));
  } else if (node.kind == Kind::BoolOp) {
    const Nodes values = node.getItems(Field::values);
    printExpression(*values.front(), getNextPrecedence(precedence));
    for (const Node* value : values.subspan(1)) printOperand(node[Field::op], value, getNextPrecedence(precedence));
  } else {
    printExpression(*node[Field::left], Precedence::BitOr);
    const Nodes operators = node.getItems(Field::ops);
    for (std::size_t i = 0; i < operators.size(); ++i) {
      printOperand(operators[i], node.getItems(Field::comparators)[i], Precedence::BitOr);
    }
  }
}

void Printer::printElements(Nodes items, Precedence minPrecedence) {
  Separator comma(out_);
  for (const Node* item : items) {
    comma();
    printExpression(*item, minPrecedence);
  }
}

// Unlike other parentheses, those of a tuple are part of its range.
void Printer::printTuple(const Node& node, bool isParenthesized, Precedence minElementPrecedence) {
  const Nodes items = node.getItems(Field::elts);
  const std::uint32_t begin = getOffset();
  isParenthesized |= items.empty();
  if (isParenthesized) write('(');
  printElements(items, isParenthesized ? Precedence::Named : minElementPrecedence);
  if (items.size() == 1) write(',');
  if (isParenthesized) write(')');
  recordRange(node, begin);
}

void Printer::printDict(const Node& node) {
  write('{');
  const Nodes keys = node.getItems(Field::keys);
  Separator comma(out_);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    comma();
    printOptional("", keys[i]);
    printOptional(keys[i] ? ": " : "**", node.getItems(Field::values)[i],
                  keys[i] ? Precedence::Test : Precedence::BitOr);
  }
  write('}');
}

void Printer::printComprehension(const Node& node, char opening, char closing) {
  write(opening);
  if (node.kind == Kind::DictComp) {
    printExpression(*node[Field::key], Precedence::Test);
    printOptional(": ", node[Field::value]);
  } else {
    printExpression(*node[Field::elt], Precedence::Named);
  }
  for (const Node* clause : node.getItems(Field::generators)) {
    if (clause->getText(Field::is_async) == "1") write(" async");
    printOptional(" for ", (*clause)[Field::target], Precedence::Tuple);
    printOptional(" in ", (*clause)[Field::iter], Precedence::Or);
    for (const Node* condition : clause->getItems(Field::ifs)) printOptional(" if ", condition, Precedence::Or);
  }
  write(closing);
}

void Printer::printSubscript(const Node& node) {
  printExpression(*node[Field::value], Precedence::Atom);
  write('[');
  const Node& index = *node[Field::slice];
  if (index.kind == Kind::Tuple) {
    printTuple(index, false, Precedence::Named);
  } else {
    printExpression(index, Precedence::Named);
  }
  write(']');
}

void Printer::printCall(const Node& node) {
  printExpression(*node[Field::func], Precedence::Atom);
  const Nodes positional = node.getItems(Field::args);
  const Nodes keywords = node.getItems(Field::keywords);
  if (positional.size() == 1 && keywords.empty() && positional.front()->kind == Kind::GeneratorExp) {
    return printExpression(*positional.front(), Precedence::Atom);
  }
  printArguments(positional, keywords);
}

void Printer::printArguments(Nodes positional, Nodes keywords) {
  write('(');
  printElements(positional, Precedence::Named);
  Separator comma(out_);
  if (!positional.empty()) comma();
  for (const Node* keyword : keywords) {
    comma();
    const std::uint32_t begin = getOffset();
    write(keyword->getText(Field::arg));
    printOptional((*keyword)[Field::arg] ? "=" : "**", (*keyword)[Field::value]);
    recordRange(*keyword, begin);
  }
  write(')');
}

void Printer::printParameters(const Node& node) {
  Separator comma(out_);
  const Nodes positionalOnly = node.getItems(Field::posonlyargs);
  const Nodes defaults = node.getItems(Field::defaults);
  std::size_t remaining = positionalOnly.size() + node.getItems(Field::args).size();
  const auto positional = [&](Nodes names) {
    for (const Node* name : names) {
      comma();
      printParameter(*name, remaining <= defaults.size() ? defaults[defaults.size() - remaining] : nullptr);
      --remaining;
    }
  };
  positional(positionalOnly);
  if (!positionalOnly.empty()) write(", /");
  positional(node.getItems(Field::args));

  const Nodes keywordOnly = node.getItems(Field::kwonlyargs);
  if (node[Field::vararg] || !keywordOnly.empty()) {
    comma();
    write('*');
    if (node[Field::vararg]) printParameter(*node[Field::vararg], nullptr);
  }
  for (std::size_t i = 0; i < keywordOnly.size(); ++i) {
    comma();
    printParameter(*keywordOnly[i], node.getItems(Field::kw_defaults)[i]);
  }
  if (node[Field::kwarg]) {
    comma();
    write("**");
    printParameter(*node[Field::kwarg], nullptr);
  }
}

void Printer::printParameter(const Node& node, const Node* defaultValue) {
  const std::uint32_t begin = getOffset();
  write(node.getText(Field::arg));
  printOptional(": ", node[Field::annotation]);
  recordRange(node, begin);
  printOptional("=", defaultValue);
}

}  // namespace pyfence::syntax
