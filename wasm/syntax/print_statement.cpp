#include <charconv>
#include <utility>

#include "syntax/printer.h"

namespace pyfence::syntax {

std::string print(const Node& root, std::vector<PrintedRange>* printedRanges) {
  return Printer(printedRanges).run(root);
}

std::string Printer::run(const Node& root) && {
  if (root.kind == Kind::Module) {
    for (const Node* item : root.getItems(Field::body)) printStatement(*item);
  } else {
    printExpression(*root[Field::body], Precedence::Test);
  }
  if (!out_.empty()) write('\n');
  return std::move(out_);
}

// A line is ended by the start of the next, so that a statement's range stops at its last character.
void Printer::startLine() {
  constexpr std::size_t kIndentWidth = 4;
  if (!out_.empty()) write('\n');
  out_.append(indent_ * kIndentWidth, ' ');
}

void Printer::printStatement(const Node& node) {
  if (node.kind == Kind::FunctionDef || node.kind == Kind::AsyncFunctionDef || node.kind == Kind::ClassDef) {
    return printDefinition(node);
  }
  if (node.kind == Kind::If) return printIfStatement(node, "if ");
  startLine();
  const std::uint32_t begin = getOffset();
  switch (node.kind) {
    case Kind::AsyncFor: write("async "); [[fallthrough]];
    case Kind::For:
      printOptional("for ", node[Field::target], Precedence::Tuple);
      printOptional(" in ", node[Field::iter], Precedence::Tuple);
      printBlock(node.getItems(Field::body));
      printOptionalBlock("else", node.getItems(Field::orelse));
      break;
    case Kind::While:
      printOptional("while ", node[Field::test], Precedence::Named);
      printBlock(node.getItems(Field::body));
      printOptionalBlock("else", node.getItems(Field::orelse));
      break;
    case Kind::AsyncWith: write("async "); [[fallthrough]];
    case Kind::With: printWithStatement(node); break;
    case Kind::Try:
    case Kind::TryStar: printTryStatement(node); break;
    case Kind::Match: printMatchStatement(node); break;
    default: printSimpleStatement(node);
  }
  recordRange(node, begin);
}

void Printer::printSimpleStatement(const Node& node) {
  switch (node.kind) {
    case Kind::Expr: return printExpression(*node[Field::value], Precedence::Yield);
    case Kind::Pass: return write("pass");
    case Kind::Break: return write("break");
    case Kind::Continue: return write("continue");
    case Kind::Return: write("return"); return printOptional(" ", node[Field::value], Precedence::Tuple);
    case Kind::Delete: write("del "); return printElements(node.getItems(Field::targets), Precedence::Test);
    case Kind::Assert: printOptional("assert ", node[Field::test]); return printOptional(", ", node[Field::msg]);
    case Kind::Raise:
      write("raise");
      printOptional(" ", node[Field::exc]);
      return printOptional(" from ", node[Field::cause]);
    case Kind::Global:
    case Kind::Nonlocal: {
      write(node.kind == Kind::Global ? "global " : "nonlocal ");
      Separator comma(out_);
      for (const Node* name : node.getItems(Field::names)) {
        comma();
        write(name->text);
      }
      return;
    }
    case Kind::TypeAlias:
      printOptional("type ", node[Field::name]);
      printTypeParameters(node);
      return printOptional(" = ", node[Field::value]);
    case Kind::Import:
    case Kind::ImportFrom: return printImportStatement(node);
    default: return printAssignment(node);
  }
}

void Printer::printAssignment(const Node& node) {
  if (node.kind == Kind::Assign) {
    Separator sign(out_, " = ");
    for (const Node* target : node.getItems(Field::targets)) {
      sign();
      printExpression(*target, Precedence::Tuple);
    }
    return printOptional(" = ", node[Field::value], Precedence::Yield);
  }
  const Node& target = *node[Field::target];
  const bool isParenthesized =
      node.kind == Kind::AnnAssign && target.kind == Kind::Name && node.getText(Field::simple) == "0";
  printOptional(isParenthesized ? "(" : "", &target);
  if (isParenthesized) write(')');
  if (node.kind == Kind::AnnAssign) {
    printOptional(": ", node[Field::annotation]);
    return printOptional(" = ", node[Field::value], Precedence::Yield);
  }
  printOptionalName(" ", node[Field::op]);
  printOptional("= ", node[Field::value], Precedence::Yield);
}

void Printer::printImportStatement(const Node& node) {
  if (node.kind == Kind::ImportFrom) {
    const std::string_view level = node.getText(Field::level);
    std::size_t dots = 0;
    std::from_chars(level.data(), level.data() + level.size(), dots);
    write("from ");
    out_.append(dots, '.');
    write(node.getText(Field::module));
    write(' ');
  }
  write("import ");
  Separator comma(out_);
  for (const Node* alias : node.getItems(Field::names)) {
    comma();
    const std::uint32_t begin = getOffset();
    write(alias->getText(Field::name));
    printOptionalName(" as ", (*alias)[Field::asname]);
    recordRange(*alias, begin);
  }
}

void Printer::printBlock(Nodes body) {
  write(':');
  ++indent_;
  for (const Node* item : body) printStatement(*item);
  --indent_;
}

void Printer::printOptionalBlock(std::string_view keyword, Nodes body) {
  if (body.empty()) return;
  startLine();
  write(keyword);
  printBlock(body);
}

void Printer::printIfStatement(const Node& node, std::string_view keyword) {
  startLine();
  const std::uint32_t begin = getOffset();
  printOptional(keyword, node[Field::test], Precedence::Named);
  printBlock(node.getItems(Field::body));
  const Nodes orelse = node.getItems(Field::orelse);
  if (orelse.size() == 1 && orelse.front()->kind == Kind::If) {
    printIfStatement(*orelse.front(), "elif ");
  } else {
    printOptionalBlock("else", orelse);
  }
  recordRange(node, begin);
}

void Printer::printWithStatement(const Node& node) {
  const Nodes items = node.getItems(Field::items);
  // `with (a, b):` would be two items.
  const bool isSingleTuple = items.size() == 1 && (*items.front())[Field::context_expr]->kind == Kind::Tuple &&
                             !(*items.front())[Field::optional_vars];
  write(isSingleTuple ? "with (" : "with ");
  Separator comma(out_);
  for (const Node* item : items) {
    comma();
    printExpression(*(*item)[Field::context_expr], Precedence::Test);
    printOptional(" as ", (*item)[Field::optional_vars]);
  }
  if (isSingleTuple) write(')');
  printBlock(node.getItems(Field::body));
}

void Printer::printTryStatement(const Node& node) {
  write("try");
  printBlock(node.getItems(Field::body));
  for (const Node* handler : node.getItems(Field::handlers)) {
    startLine();
    const std::uint32_t begin = getOffset();
    write(node.kind == Kind::TryStar ? "except*" : "except");
    printOptional(" ", (*handler)[Field::type]);
    printOptionalName(" as ", (*handler)[Field::name]);
    printBlock(handler->getItems(Field::body));
    recordRange(*handler, begin);
  }
  printOptionalBlock("else", node.getItems(Field::orelse));
  printOptionalBlock("finally", node.getItems(Field::finalbody));
}

void Printer::printMatchStatement(const Node& node) {
  printOptional("match ", node[Field::subject], Precedence::Named);
  write(':');
  ++indent_;
  for (const Node* branch : node.getItems(Field::cases)) {
    startLine();
    write("case ");
    printPattern(*(*branch)[Field::pattern]);
    printOptional(" if ", (*branch)[Field::guard], Precedence::Named);
    printBlock(branch->getItems(Field::body));
  }
  --indent_;
}

void Printer::printDefinition(const Node& node) {
  for (const Node* decorator : node.getItems(Field::decorator_list)) {
    startLine();
    printOptional("@", decorator, Precedence::Named);
  }
  startLine();
  const std::uint32_t begin = getOffset();
  if (node.kind == Kind::AsyncFunctionDef) write("async ");
  printOptionalName(node.kind == Kind::ClassDef ? "class " : "def ", node[Field::name]);
  printTypeParameters(node);
  if (node.kind != Kind::ClassDef) {
    write('(');
    printParameters(*node[Field::args]);
    write(')');
    printOptional(" -> ", node[Field::returns]);
  } else if (!node.getItems(Field::bases).empty() || !node.getItems(Field::keywords).empty()) {
    printArguments(node.getItems(Field::bases), node.getItems(Field::keywords));
  }
  printBlock(node.getItems(Field::body));
  recordRange(node, begin);
}

void Printer::printTypeParameters(const Node& owner) {
  if (owner.getItems(Field::type_params).empty()) return;
  write('[');
  Separator comma(out_);
  for (const Node* item : owner.getItems(Field::type_params)) {
    comma();
    const std::uint32_t begin = getOffset();
    if (item->kind != Kind::TypeVar) write(item->kind == Kind::ParamSpec ? "**" : "*");
    write(item->getText(Field::name));
    if (item->kind == Kind::TypeVar) printOptional(": ", (*item)[Field::bound]);
    printOptional(" = ", (*item)[Field::default_value]);
    recordRange(*item, begin);
  }
  write(']');
}

}  // namespace pyfence::syntax
