// Finds where strings end, and splits f-strings and t-strings into text and fields. literal.cpp reads the escapes.
#include <algorithm>

#include "support/characters.h"
#include "syntax/lexer.h"

namespace pyfence::syntax {

// Returns false if the word before the quote is an ordinary name or keyword.
bool Lexer::lexPrefixedString(std::uint32_t begin) {
  std::string letters;
  for (const char letter : getTextSince(begin)) {
    if (!std::string_view("bfrtu").contains(toLower(letter))) return false;
    if (letters.contains(toLower(letter))) return false;
    letters.push_back(toLower(letter));
  }
  const bool raw = std::erase(letters, 'r') > 0;
  if (letters.size() > 1 || (raw && letters == "u")) {
    fail({begin, offset_}, "the string prefixes in '" + std::string(getTextSince(begin)) + "' cannot be combined");
  } else if (letters != "f" && letters != "t") {
    lexPlainString(begin);
  } else if (formatStack_.size() == kMaxFormatStrings) {
    failTooDeep("too many nested f-strings or t-strings");
  } else {
    const std::string_view quotes = lexOpeningQuotes();
    formatStack_.push_back({{begin, offset_}, quotes, raw});
    addToken(TokenKind::FormatStart, begin);
  }
  return true;
}

std::string_view Lexer::lexOpeningQuotes() {
  const std::uint32_t begin = offset_;
  offset_ += peek(1) == peek() && peek(2) == peek() ? 3 : 1;
  return getTextSince(begin);
}

void Lexer::lexPlainString(std::uint32_t begin) {
  const std::string_view quotes = lexOpeningQuotes();
  const Span opening{begin, offset_};
  for (;; ++offset_) {
    const char byte = peek();
    if (byte > '\'' && byte != '\\') continue;
    if (byte == quotes.front() && getRemainingText().starts_with(quotes)) break;
    if (byte == '\0' || (quotes.size() == 1 && isAtLineEnd())) {
      if (formatStack_.empty() || formatStack_.back().quotes != quotes) return failUnterminated(opening, quotes);
      return fail(opening, "f-string: expecting '}' before the closing quote");
    }
    if (byte == '\\' && peek(1) != '\0') offset_ += peek(1) == '\r' && peek(2) == '\n' ? 2 : 1;
  }
  offset_ += static_cast<std::uint32_t>(quotes.size());
  addToken(TokenKind::String, begin);
}

void Lexer::lexFormatText() {
  FormatString& format = formatStack_.back();
  const std::uint32_t begin = offset_;
  bool hasDoubledBraces = false;
  while (peek() != format.quotes.front() || !getRemainingText().starts_with(format.quotes)) {
    const char byte = peek();
    if (byte == '\0' || (format.quotes.size() == 1 && isAtLineEnd())) {
      if (!format.atSpecStart || byte == '\0') return failUnterminated(format.opening, format.quotes);
      return fail({offset_, offset_},
                  "f-string: a format specifier cannot hold a newline unless the quotes are triple");
    }
    if (byte == '\\') {
      skipFormatEscape(format.raw);
    } else if (byte != '{' && byte != '}') {
      ++offset_;
    } else if (peek(1) == byte && (byte == '{' ? !format.atSpecStart : format.openFields == 0)) {
      hasDoubledBraces = true;
      offset_ += 2;
    } else {
      break;
    }
  }
  if (offset_ > begin) addToken(TokenKind::FormatText, begin, hasDoubledBraces);
  if (!isQuote(peek())) return lexFormatBrace();

  const Span closing{offset_, offset_ + static_cast<std::uint32_t>(format.quotes.size())};
  if (format.openFields > 0) return fail(closing, "f-string: expecting '}' before the closing quote");
  offset_ = closing.end;
  addToken(TokenKind::FormatEnd, closing.begin);
  formatStack_.pop_back();
}

void Lexer::skipFormatEscape(bool raw) {
  ++offset_;
  if (!raw && getRemainingText().starts_with("N{")) {
    offset_ += 2;
    while (isAsciiNamePart(peek()) || peek() == ' ' || peek() == '-') ++offset_;
    if (peek() == '}') ++offset_;
  } else if (peek() != '{' && peek() != '}') {
    skipCharacter();
  }
}

void Lexer::lexFormatBrace() {
  FormatString& format = formatStack_.back();
  format.inText = format.atSpecStart = false;
  if (peek() == '}') {
    if (format.openFields > 0) return closeBracket(TokenKind::RightBrace);
    return fail({offset_, offset_ + 1}, "f-string: single '}' is not allowed; write '}}' for a brace");
  }
  if (++format.openFields > kMaxNestedFields)
    return fail({offset_, offset_ + 1}, "f-string: expressions nested too deeply");
  openBracket(TokenKind::LeftBrace, true);
}

void Lexer::failUnterminated(Span opening, std::string_view quotes) {
  fail(opening, std::string(quotes.size() == 1 ? "unterminated string literal" : "unterminated triple-quoted string") +
                    "; add the closing " + std::string(quotes));
}

}  // namespace pyfence::syntax
