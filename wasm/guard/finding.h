// A rule violation before formatting. A large source can have one every few bytes, so it owns no strings.
#pragma once

#include <cstdint>
#include <string_view>

#include "policy/profile.h"
#include "syntax/tree.h"

namespace pyfence::guard {

// Limits class and module names, which mangling and from-imports copy for each name inside.
inline constexpr std::size_t kMaxPrefixBytes = 255;

enum class Cause : std::uint8_t {
  Depth,        // `subject` is the depth.
  ParserDepth,  // `subject` is the parser's message.
  Nodes,        // `subject` is the count.
  Reserved,
  LongName,
  Syntax,
  Import,
  RelativeImport,
  Call,
  Builtin,
  Dunder,
  Attribute,
  Write,
  Delete,
};

struct Finding {
  Cause cause;
  policy::Verdict verdict;
  syntax::Span span;
  std::string_view subject;
};

}  // namespace pyfence::guard
