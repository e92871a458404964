// Splits a whole source into tokens before parsing starts. It stops at its first error, which the parser then
// compares with its own to select the one to report.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/parse.h"
#include "syntax/token.h"

namespace pyfence::syntax {

struct LexResult {
  // Ends in an End or Error token, then two Stop tokens.
  std::vector<Token> tokens;
  std::optional<SyntaxError> error;
  // Whether `error` is reported even if the grammar fails before it: an invalid token often explains that failure.
  bool errorHasPriority = false;
  // The innermost bracket left open, if `errorHasPriority` is false.
  std::optional<SyntaxError> unclosedBracket;
};

class Lexer {
 public:
  Lexer(std::string_view source, Mode mode) : source_(source), mode_(mode) {}
  LexResult run() &&;

 private:
  // CPython's limits.
  static constexpr std::size_t kMaxBrackets = 200;
  static constexpr std::size_t kMaxIndents = 99;
  static constexpr std::size_t kMaxFormatStrings = 149;
  static constexpr int kMaxNestedFields = 3;

  // Columns at tab widths 8 (`wide`) and 1 (`narrow`). Indentation is ambiguous if the two select different blocks.
  struct Indentation {
    std::size_t wide = 0;
    std::size_t narrow = 0;
  };
  struct Bracket {
    std::uint32_t offset;
    bool opensField;
  };
  struct FormatString {
    Span opening;
    std::string_view quotes;
    bool raw;
    int openFields = 0;
    bool inText = true;
    bool atSpecStart = false;
  };

  // lexer.cpp
  bool checkEncoding();
  void startLine();
  void applyIndentation(Indentation indentation);
  void lexToken();
  void lexEndOfLine();
  void lexEndOfSource();
  void skipContinuation();
  void lexWord();
  bool checkName(std::uint32_t begin);
  void lexSymbol();
  void openBracket(TokenKind kind, bool opensField);
  void closeBracket(TokenKind kind);
  void failOnCharacter(std::size_t offset);
  void fail(Span span, std::string message);
  void failWithoutPriority(Span span, std::string message);
  void failTooDeep(std::string message);

  // lex_number.cpp
  void lexNumber();
  void lexRadixNumber(int radix, std::string_view name);
  void skipDigits(int radix);
  void finishNumber(std::uint32_t begin, std::string_view name);

  // lex_string.cpp
  bool lexPrefixedString(std::uint32_t begin);
  std::string_view lexOpeningQuotes();
  void lexPlainString(std::uint32_t begin);
  void lexFormatText();
  void skipFormatEscape(bool raw);
  void lexFormatBrace();
  void failUnterminated(Span opening, std::string_view quotes);

  // Returns NUL past the end. checkEncoding() rejects a source that contains NUL.
  [[nodiscard]] char peek(std::uint32_t lookahead = 0) const {
    return offset_ + lookahead < source_.size() ? source_[offset_ + lookahead] : '\0';
  }
  [[nodiscard]] std::string_view getRemainingText() const { return source_.substr(offset_); }
  [[nodiscard]] std::string_view getTextSince(std::uint32_t begin) const {
    return source_.substr(begin, offset_ - begin);
  }
  [[nodiscard]] bool isAtLineEnd() const { return peek() == '\n' || peek() == '\r' || peek() == '\0'; }
  // CRLF counts as one character.
  void skipCharacter() {
    if (peek() != '\0') offset_ += peek() == '\r' && peek(1) == '\n' ? 2 : 1;
  }
  void addToken(TokenKind kind, std::uint32_t begin, bool needsDecoding = false) {
    result_.tokens.push_back({kind, static_cast<std::uint8_t>(brackets_.size()), needsDecoding, {begin, offset_}});
  }

  std::string_view source_;
  Mode mode_;
  std::uint32_t offset_ = 0;
  bool isDone_ = false;
  bool isBlankLine_ = false;
  LexResult result_;
  std::vector<Indentation> indentStack_{Indentation{}};
  std::vector<Bracket> brackets_;
  std::vector<FormatString> formatStack_;
};

}  // namespace pyfence::syntax
