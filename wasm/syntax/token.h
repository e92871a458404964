#pragma once

#include <cstdint>
#include <string_view>

#include "syntax/tree.h"

namespace pyfence::syntax {

enum class TokenKind : std::uint8_t {
#define KEYWORD(name, text) name,
#define SYMBOL(name, text) name,
#include "syntax/tokens.def"
  AugmentedAssign,  // "+=" and the like.
  Name,
  Number,
  String,
  FormatStart,  // The prefix and opening quotes of an f-string or t-string.
  FormatText,
  FormatEnd,
  Newline,
  Indent,
  Dedent,
  Stray,  // Printable ASCII that no rule uses, such as "$".
  End,
  Error,  // The position of the lexer's error.
  Stop,   // The parser's position after an error. Matches no rule, so every loop ends.
};

struct Token {
  TokenKind kind;
  // How many brackets are open after this token.
  std::uint8_t brackets = 0;
  // A Name with non-ASCII characters; a FormatText whose doubled braces stand for one.
  bool needsDecoding = false;
  Span span;
};

// `kind` must be a keyword or a symbol.
std::string_view getSpelling(TokenKind kind);
constexpr bool isKeyword(TokenKind kind) { return kind <= TokenKind::Yield; }
// Returns Tok::Name if `word` is not a keyword.
TokenKind classifyWord(std::string_view word);

struct Symbol {
  TokenKind kind;
  std::uint32_t length;
};
// The longest symbol that `text` starts with, or one Stray character.
Symbol matchSymbol(std::string_view text);

// Operator precedence, lowest first.
enum class Precedence : std::uint8_t {
  Yield,
  Tuple,
  Named,
  Test,  // Lambdas and conditional expressions.
  Or,
  And,
  Not,
  Compare,
  BitOr,
  BitXor,
  BitAnd,
  Shift,
  Sum,
  Product,
  Unary,
  Power,
  Await,
  Atom,
};

constexpr Precedence getNextPrecedence(Precedence precedence) {
  return static_cast<Precedence>(std::to_underlying(precedence) + 1);
}

// Returns the lowest precedence if `kind` is not an infix operator.
constexpr Precedence getInfixPrecedence(TokenKind kind) {
  switch (kind) {
    case TokenKind::Or: return Precedence::Or;
    case TokenKind::And: return Precedence::And;
    case TokenKind::Less:
    case TokenKind::Greater:
    case TokenKind::Equal:
    case TokenKind::NotEqual:
    case TokenKind::LessEqual:
    case TokenKind::GreaterEqual:
    case TokenKind::In:
    case TokenKind::Is:
    case TokenKind::Not: return Precedence::Compare;
    case TokenKind::Pipe: return Precedence::BitOr;
    case TokenKind::Caret: return Precedence::BitXor;
    case TokenKind::Ampersand: return Precedence::BitAnd;
    case TokenKind::ShiftLeft:
    case TokenKind::ShiftRight: return Precedence::Shift;
    case TokenKind::Plus:
    case TokenKind::Minus: return Precedence::Sum;
    case TokenKind::Star:
    case TokenKind::Slash:
    case TokenKind::DoubleSlash:
    case TokenKind::Percent:
    case TokenKind::At: return Precedence::Product;
    case TokenKind::DoubleStar: return Precedence::Power;
    default: return Precedence::Yield;
  }
}

}  // namespace pyfence::syntax
