#include <algorithm>

#include "support/characters.h"
#include "syntax/lexer.h"

namespace pyfence::syntax {
namespace {

// The default of sys.get_int_max_str_digits(), which CPython applies to literals too.
constexpr std::ptrdiff_t kMaxDecimalDigits = 4300;

// `1if x else y` is deprecated but still valid.
bool startsWithInfixKeyword(std::string_view text) {
  const TokenKind word = classifyWord({text.begin(), std::ranges::find_if_not(text, isAsciiNamePart)});
  return word == TokenKind::And || word == TokenKind::Else || word == TokenKind::For || word == TokenKind::If ||
         word == TokenKind::In || word == TokenKind::Is || word == TokenKind::Or || word == TokenKind::Not;
}

}  // namespace

void Lexer::lexNumber() {
  if (peek() == '0') {
    switch (toLower(peek(1))) {
      case 'x': return lexRadixNumber(16, "hexadecimal");
      case 'o': return lexRadixNumber(8, "octal");
      case 'b': return lexRadixNumber(2, "binary");
      default: break;
    }
  }
  const std::uint32_t begin = offset_;
  skipDigits(10);
  const std::string_view integerPart = getTextSince(begin);
  if (peek() == '.') {
    ++offset_;
    if (isDigit(peek())) skipDigits(10);
  }
  const std::uint32_t firstExponentDigit = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
  if (toLower(peek()) == 'e' && isDigit(peek(firstExponentDigit))) {
    offset_ += firstExponentDigit;
    skipDigits(10);
  }
  if (toLower(peek()) == 'j') ++offset_;

  if (integerPart.size() == offset_ - begin && integerPart.find_first_not_of("0_") != std::string_view::npos) {
    if (integerPart.front() == '0') {
      return fail({begin, offset_}, "leading zeros in decimal integer literals are not permitted; use 0o for octal");
    }
    if (std::ranges::count_if(integerPart, isDigit) > kMaxDecimalDigits) {
      return failWithoutPriority({begin, offset_},
                                 "an integer literal cannot have more than 4300 digits; use hexadecimal");
    }
  }
  finishNumber(begin, "decimal");
}

void Lexer::lexRadixNumber(int radix, std::string_view name) {
  const std::uint32_t begin = offset_;
  offset_ += 2;
  skipDigits(radix);
  if (isDigit(peek())) {
    return fail({offset_, offset_ + 1},
                std::string("invalid digit '") + peek() + "' in " + std::string(name) + " literal");
  }
  if (offset_ == begin + 2) return fail({begin, offset_}, "invalid " + std::string(name) + " literal");
  finishNumber(begin, name);
}

void Lexer::skipDigits(int radix) {
  while (getDigitValue(peek(peek() == '_' ? 1 : 0)) < radix) ++offset_;
}

void Lexer::finishNumber(std::uint32_t begin, std::string_view name) {
  if (!isAsciiNamePart(peek()) || startsWithInfixKeyword(getRemainingText())) return addToken(TokenKind::Number, begin);
  const bool nameFollows = isLetter(peek()) && name == "decimal";
  fail({begin, offset_ + 1}, "invalid " + std::string(name) + " literal" +
                                 (nameFollows ? "; a name cannot start with a digit, and a product needs '*'" : ""));
}

}  // namespace pyfence::syntax
