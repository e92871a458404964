// Writes a tree as text that tests can compare, and that ast_oracle.py also makes from Python's `ast`.
#pragma once

#include <functional>
#include <string>

#include "syntax/tree.h"

namespace pyfence::syntax {

struct DumpStyle {
  // The text of a Literal.
  std::function<std::string(std::string_view)> literal = [](std::string_view text) { return std::string(text); };
  // What follows the name of a node's kind.
  std::function<std::string(const Node&)> position = [](const Node&) { return std::string(); };
  // Leaves out Constant.kind and Interpolation.str, which printing does not keep.
  bool skipSpelling = false;
};

inline void dump(const Node* node, const DumpStyle& style, std::string& out) {
  if (!node) {
    out += '~';
  } else if (node->kind == Kind::Literal) {
    out += style.literal(node->text);
  } else if (node->kind == Kind::Identifier || node->kind == Kind::Operator) {
    out += node->text;
  } else {
    if (node->isAst()) (out += getKindName(node->kind)) += style.position(*node);
    if (node->context != Context::Load) out += node->context == Context::Store ? ":Store" : ":Del";
    out += node->isAst() ? '(' : '[';
    for (std::size_t i = 0; i < node->children.size(); ++i) {
      if (style.skipSpelling && i == 1 && (node->kind == Kind::Constant || node->kind == Kind::Interpolation)) continue;
      if (i > 0) out += ' ';
      dump(node->children[i], style, out);
    }
    out += node->isAst() ? ')' : ']';
  }
}

}  // namespace pyfence::syntax
