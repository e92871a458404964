// F-strings and t-strings. Fields may reuse the outer quote, so single quotes work at every depth.
#include "syntax/literal.h"
#include "syntax/printer.h"

namespace pyfence::syntax {
namespace {

// Whether the text of `node` may begin with '{', which would double the brace that opens a field.
bool mayStartWithBrace(const Node& node) {
  for (const Node* first = &node;;) {
    switch (first->kind) {
      case Kind::Dict:
      case Kind::Set:
      case Kind::DictComp:
      case Kind::SetComp: return true;
      case Kind::BoolOp: first = first->getItems(Field::values).front(); break;
      case Kind::IfExp: first = (*first)[Field::body]; break;
      case Kind::BinOp:
      case Kind::Compare:
      case Kind::Call:
      case Kind::Attribute:
      case Kind::Subscript: first = first->children.front(); break;
      default: return false;
    }
  }
}

// A lambda's colon would start the format specifier.
bool endsInLambda(const Node& node) {
  const Node* last = &node;
  while (last->kind == Kind::IfExp) last = (*last)[Field::orelse];
  return last->kind == Kind::Lambda;
}

std::string_view getConversionText(std::string_view code) {
  if (code == "114") return "!r";
  if (code == "115") return "!s";
  return code == "97" ? "!a" : "";
}

}  // namespace

void Printer::printFormatString(const Node& node) {
  write(node.kind == Kind::TemplateStr ? "t'" : "f'");
  for (const Node* part : node.getItems(Field::values)) printFormatPart(*part, false);
  write('\'');
}

void Printer::printFormatPart(const Node& part, bool inSpec) {
  const std::uint32_t begin = getOffset();
  if (isText(part)) {
    printFormatText(part.getText(Field::value), inSpec);
  } else {
    printField(part);
  }
  recordRange(part, begin);
}

void Printer::printFormatText(std::string_view literal, bool inSpec) {
  const std::string_view body = literal.substr(1, literal.size() - 2);
  for (std::size_t i = 0; i < body.size(); ++i) {
    const char byte = body[i];
    if (byte == '\\') {
      const std::size_t last = body[i + 1] == 'N' ? body.find('}', i) : i + 1;
      write(body.substr(i, last + 1 - i));
      i = last;
    } else if (byte != '{' && byte != '}') {
      write(byte);
    } else if (inSpec) {
      write(byte == '{' ? "\\x7b" : "\\x7d");  // A format specifier has no doubled-brace escape.
    } else {
      out_.append(2, byte);
    }
  }
}

void Printer::printField(const Node& node) {
  const Node& value = *node[Field::value];
  printOptional(mayStartWithBrace(value) ? "{ " : "{", &value, endsInLambda(value) ? Precedence::Or : Precedence::Test);
  write(getConversionText(node.getText(Field::conversion)));
  if (const Node* spec = node[Field::format_spec]) {
    const std::uint32_t begin = getOffset();
    write(':');
    for (const Node* part : spec->getItems(Field::values)) printFormatPart(*part, true);
    recordRange(*spec, begin);
  }
  write('}');
}

}  // namespace pyfence::syntax
