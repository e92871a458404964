#include "syntax/lexer.h"

#include <algorithm>
#include <utility>

#include "support/characters.h"
#include "syntax/line_index.h"
#include "syntax/unicode.h"

namespace pyfence::syntax {
namespace {

constexpr std::size_t kTabWidth = 8;
constexpr std::size_t kAverageBytesPerToken = 6;

// A hint for characters that word processors and other keyboard layouts substitute for ASCII.
std::string_view getCharacterHint(char32_t character) {
  switch (character) {
    case U'‘':
    case U'’':
    case U'“':
    case U'”':
    case U'„':
    case U'´': return "; use straight quotes (' or \")";
    case U'–':
    case U'—':
    case U'−': return "; use '-'";
    case U'×': return "; use '*'";
    case U'÷': return "; use '/'";
    case U'≤': return "; use '<='";
    case U'≥': return "; use '>='";
    case U'≠': return "; use '!='";
    default: return "";
  }
}

bool isInvisible(char32_t character) {
  return character <= 0xA0 || character == 0xAD || (character >= 0x2000 && character <= 0x200F) ||
         (character >= 0x2028 && character <= 0x202F) || (character >= 0x205F && character <= 0x206F) ||
         character == 0x3000 || character == 0xFEFF;
}

std::string quoteCharacter(char character) { return {'\'', character, '\''}; }

}  // namespace

LexResult Lexer::run() && {
  result_.tokens.reserve(source_.size() / kAverageBytesPerToken + 8);
  if (checkEncoding()) startLine();
  while (!isDone_) {
    if (!formatStack_.empty() && formatStack_.back().inText) {
      lexFormatText();
    } else {
      lexToken();
    }
  }
  addToken(result_.error ? TokenKind::Error : TokenKind::End, offset_);
  addToken(TokenKind::Stop, offset_);
  addToken(TokenKind::Stop, offset_);
  return std::move(result_);
}

bool Lexer::checkEncoding() {
  const std::size_t invalid = findInvalidUtf8(source_);
  const std::size_t first = std::min(invalid, source_.find('\0'));
  if (first == std::string_view::npos) return true;
  offset_ = static_cast<std::uint32_t>(first);
  fail({offset_, offset_ + 1},
       first == invalid ? "the source is not valid UTF-8" : "the source cannot contain null bytes");
  return false;
}

void Lexer::startLine() {
  Indentation indentation;
  std::size_t widthAtContinuation = 0;
  while (!isDone_) {
    if (peek() == '\\') {
      if (widthAtContinuation == 0) widthAtContinuation = indentation.wide;
      skipContinuation();
      continue;
    }
    if (peek() == ' ') {
      indentation = {indentation.wide + 1, indentation.narrow + 1};
    } else if (peek() == '\t') {
      indentation = {(indentation.wide / kTabWidth + 1) * kTabWidth, indentation.narrow + 1};
    } else if (peek() == '\f') {
      indentation = {};
    } else {
      // Only Mode::Exec supplies a missing final newline.
      isBlankLine_ = peek() == '#' || (isAtLineEnd() && (peek() != '\0' || mode_ == Mode::Exec));
      if (!isBlankLine_)
        applyIndentation(widthAtContinuation ? Indentation{widthAtContinuation, widthAtContinuation} : indentation);
      return;
    }
    ++offset_;
  }
}

void Lexer::applyIndentation(Indentation indentation) {
  const auto failOnTabs = [&] {
    failWithoutPriority({offset_, offset_},
                        "inconsistent use of tabs and spaces in indentation; indent with spaces only");
  };
  if (indentation.wide > indentStack_.back().wide) {
    if (indentStack_.size() > kMaxIndents) return failTooDeep("too many levels of indentation");
    if (indentation.narrow <= indentStack_.back().narrow) return failOnTabs();
    indentStack_.push_back(indentation);
    return addToken(TokenKind::Indent, offset_);
  }
  std::size_t remainingDepth = indentStack_.size();
  while (indentation.wide < indentStack_[remainingDepth - 1].wide) --remainingDepth;
  if (indentation.wide != indentStack_[remainingDepth - 1].wide) {
    return failWithoutPriority({offset_, offset_}, "unindent does not match any outer indentation level");
  }
  if (indentation.narrow != indentStack_[remainingDepth - 1].narrow) return failOnTabs();
  for (; indentStack_.size() > remainingDepth; indentStack_.pop_back()) addToken(TokenKind::Dedent, offset_);
}

void Lexer::lexToken() {
  while (peek() == ' ' || peek() == '\t' || peek() == '\f') ++offset_;
  const char first = peek();
  if (isDigit(first) || (first == '.' && isDigit(peek(1)))) return lexNumber();
  if (isAsciiNamePart(first) || !isAscii(first)) return lexWord();
  if (isQuote(first)) return lexPlainString(offset_);
  if (first == '\\') return skipContinuation();
  if (first == '#' || isAtLineEnd()) return lexEndOfLine();
  if (first < ' ' || first == '\x7F') return failOnCharacter(offset_);
  lexSymbol();
}

void Lexer::lexEndOfLine() {
  const std::uint32_t begin = offset_;
  while (!isAtLineEnd()) ++offset_;
  if (brackets_.empty() && !isBlankLine_) addToken(TokenKind::Newline, begin);
  if (peek() == '\0') return lexEndOfSource();
  skipCharacter();
  if (brackets_.empty()) startLine();
}

void Lexer::lexEndOfSource() {
  if (!brackets_.empty()) {
    failWithoutPriority({}, {});
    result_.error = result_.unclosedBracket;
    return;
  }
  applyIndentation({});
  isDone_ = true;
}

void Lexer::skipContinuation() {
  const Span backslash{offset_, ++offset_};
  if (!isAtLineEnd()) {
    return failWithoutPriority(backslash,
                               "unexpected character after line continuation character; a '\\' must end its line");
  }
  skipCharacter();
  if (peek() == '\0' && brackets_.empty())
    failWithoutPriority(backslash, "the source ends after a line continuation '\\'");
}

void Lexer::lexWord() {
  const std::uint32_t begin = offset_;
  while (isAsciiNamePart(peek())) ++offset_;
  if (isAscii(peek())) {
    if (!isQuote(peek()) || !lexPrefixedString(begin)) addToken(classifyWord(getTextSince(begin)), begin);
    return;
  }
  while (isAsciiNamePart(peek()) || !isAscii(peek())) ++offset_;
  if (checkName(begin)) addToken(TokenKind::Name, begin, true);
}

bool Lexer::checkName(std::uint32_t begin) {
  for (std::size_t next = begin; next < offset_;) {
    const std::size_t offset = next;
    if (getNameRole(readUtf8(source_, next)) < (offset == begin ? NameRole::Starts : NameRole::Continues)) {
      failOnCharacter(offset);
      return false;
    }
  }
  return true;
}

void Lexer::lexSymbol() {
  const std::uint32_t begin = offset_;
  if (peek() == ':' && !brackets_.empty() && brackets_.back().opensField) {
    formatStack_.back().inText = formatStack_.back().atSpecStart = true;
    ++offset_;
    return addToken(TokenKind::Colon, begin);
  }
  const auto [kind, length] = matchSymbol(getRemainingText());
  if (kind == TokenKind::LeftParen || kind == TokenKind::LeftBracket || kind == TokenKind::LeftBrace)
    return openBracket(kind, false);
  if (kind == TokenKind::RightParen || kind == TokenKind::RightBracket || kind == TokenKind::RightBrace)
    return closeBracket(kind);
  offset_ += length;
  addToken(kind, begin);
}

void Lexer::openBracket(TokenKind kind, bool opensField) {
  if (brackets_.size() == kMaxBrackets) return failTooDeep("too many nested parentheses");
  brackets_.push_back({offset_, opensField});
  addToken(kind, offset_++);
}

void Lexer::closeBracket(TokenKind kind) {
  const char closing = peek();
  const Span span{offset_, offset_ + 1};
  if (brackets_.empty()) return fail(span, "unmatched " + quoteCharacter(closing));
  const Bracket open = brackets_.back();
  const char opening = source_[open.offset];
  if (std::string_view("([{").find(opening) != std::string_view(")]}").find(closing)) {
    const LineIndex lines(source_);
    const std::uint32_t line = lines.getLineNumber(open.offset);
    return fail(span, "closing parenthesis " + quoteCharacter(closing) + " does not match opening parenthesis " +
                          quoteCharacter(opening) +
                          (line == lines.getLineNumber(offset_) ? "" : " on line " + std::to_string(line)));
  }
  brackets_.pop_back();
  if (open.opensField) {
    --formatStack_.back().openFields;
    formatStack_.back().inText = true;
  }
  addToken(kind, offset_++);
}

void Lexer::failOnCharacter(std::size_t offset) {
  std::size_t end = offset;
  const char32_t character = readUtf8(source_, end);
  std::string code = "U+";
  appendHex(code, character, character > 0xFFFF ? 6 : 4, "0123456789ABCDEF");
  const Span span{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(end)};
  if (isInvisible(character)) return fail(span, "invalid non-printable character " + code + "; delete or retype it");
  fail(span, "invalid character '" + std::string(source_.substr(offset, end - offset)) + "' (" + code + ")" +
                 std::string(getCharacterHint(character)));
}

void Lexer::fail(Span span, std::string message) {
  result_.error = SyntaxError{std::move(message), span};
  result_.errorHasPriority = formatStack_.empty();
  isDone_ = true;
}

void Lexer::failWithoutPriority(Span span, std::string message) {
  fail(span, std::move(message));
  result_.errorHasPriority = false;
  if (brackets_.empty()) return;
  const std::uint32_t offset = brackets_.back().offset;
  result_.unclosedBracket = SyntaxError{quoteCharacter(source_[offset]) + " was never closed", {offset, offset + 1}};
}

void Lexer::failTooDeep(std::string message) {
  result_.error = SyntaxError{std::move(message), {offset_, offset_ + 1}, true};
  result_.errorHasPriority = true;
  isDone_ = true;
}

}  // namespace pyfence::syntax
