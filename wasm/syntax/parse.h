#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "syntax/tree.h"

namespace pyfence::syntax {

// Deeper trees are rejected: a few thousand levels overflow the stack of CPython's compiler, which is fatal.
inline constexpr std::uint32_t kMaxTreeDepth = 1000;

enum class Mode : std::uint8_t {
  Eval,  // One expression; the root is an Expression.
  Exec,  // Statements; the root is a Module.
};

struct SyntaxError {
  std::string message;
  Span span;
  // The text may be valid, but nests past kMaxTreeDepth or CPython's limits on brackets and indentation.
  bool isTooDeep = false;
};

// The root of the tree, which is never null, or the first error.
using ParseResult = std::expected<Node*, SyntaxError>;

// Accepts what `ast.parse` of Python 3.14 accepts for a `str`. The tree points into `source` and `arena`.
// It also rejects names that normalise to a keyword, `barry_as_FLUFL`, and trees that nest too deep. It does not look
// up the name in a \N{...} escape. Parsing and printing need up to 1 MB of WebAssembly's linear stack.
ParseResult parse(std::string_view source, Mode mode, Arena& arena);

}  // namespace pyfence::syntax
