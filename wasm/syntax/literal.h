// Converts the text of string literals to one canonical spelling of their value.
#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "syntax/tree.h"

namespace pyfence::syntax {

struct StringStyle {
  bool raw = false;
  bool bytes = false;
  bool doubledBraces = false;
};

// Appends the value of `body`, the text between a literal's quotes, as it is spelled between single quotes. Every
// escape that it writes is self-delimiting, so results can be concatenated. The error is a message.
std::expected<void, std::string_view> appendCanonical(std::string& out, std::string_view body, StringStyle style);

// Whether `node` is a Constant that holds a `str`.
inline bool isText(const Node& node) {
  return node.kind == Kind::Constant && node.getText(Field::value).starts_with('\'');
}

}  // namespace pyfence::syntax
