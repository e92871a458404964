#include "syntax/literal.h"

#include <algorithm>
#include <optional>

#include "support/characters.h"
#include "syntax/unicode.h"

namespace pyfence::syntax {
namespace {

constexpr std::string_view kEscapeLetters = "\\'nrt\"abfv";
constexpr std::string_view kEscapeValues = "\\'\n\r\t\"\a\b\f\v";
constexpr std::size_t kEmittedEscapeCount = 5;

bool needsNoEscape(char byte) {
  return byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'' && byte != '{' && byte != '}';
}

class Decoder {
 public:
  Decoder(std::string& out, std::string_view body, StringStyle style) : out_(out), body_(body), style_(style) {}

  std::expected<void, std::string_view> run() {
    while (!error_) {
      const std::size_t begin = offset_;
      while (needsNoEscape(peek())) ++offset_;
      out_.append(body_, begin, offset_ - begin);
      if (offset_ == body_.size()) break;
      const char32_t character = readCharacter();
      if (character == '\\' && !style_.raw) {
        decodeEscape();
      } else if (character >= 0x80 && style_.bytes) {
        error_ = "bytes can only contain ASCII literal characters";
      } else {
        writeCharacter(character);
        if (style_.doubledBraces && (character == '{' || character == '}')) ++offset_;
      }
    }
    if (error_) return std::unexpected(*error_);
    return {};
  }

 private:
  [[nodiscard]] char peek() const { return offset_ < body_.size() ? body_[offset_] : '\0'; }

  char32_t readCharacter() {
    const char32_t character = readUtf8(body_, offset_);
    if (character != '\r') return character;
    if (peek() == '\n') ++offset_;
    return '\n';
  }

  void writeCharacter(char32_t character) {
    const std::size_t escapeIndex =
        character < 0x80 ? kEscapeValues.find(static_cast<char>(character)) : kEmittedEscapeCount;
    if (escapeIndex < kEmittedEscapeCount) {
      out_ += {'\\', kEscapeLetters[escapeIndex]};
    } else if (character < ' ' || (character > '~' && (style_.bytes || character <= 0xA0))) {
      appendHex(out_ += "\\x", character, 2);
    } else if (isSurrogate(character) || character == 0x2028 || character == 0x2029 || character == 0xFEFF) {
      appendHex(out_ += "\\u", character, 4);
    } else {
      appendUtf8(out_, character);
    }
  }

  void decodeEscape() {
    const char letter = peek();
    if (letter == '\n' || letter == '\r') {
      readCharacter();
    } else if (const std::size_t escapeIndex = kEscapeLetters.find(letter); escapeIndex != std::string_view::npos) {
      ++offset_;
      writeCharacter(static_cast<char32_t>(kEscapeValues[escapeIndex]));
    } else if (getDigitValue(letter) < 8) {
      const char32_t value = readDigits(8, 3);
      writeCharacter(style_.bytes ? value & 0xFFU : value);
    } else if (letter == 'x') {
      decodeHexEscape(2, "'\\x' needs 2 hexadecimal digits; write '\\\\' for a backslash");
    } else if (letter == 'u' && !style_.bytes) {
      decodeHexEscape(4, "'\\u' needs 4 hexadecimal digits; write '\\\\' for a backslash");
    } else if (letter == 'U' && !style_.bytes) {
      decodeHexEscape(8, "'\\U' needs 8 hexadecimal digits, up to 0010FFFF; write '\\\\' for a backslash");
    } else if (letter == 'N' && !style_.bytes) {
      decodeNamedEscape();
    } else {
      writeCharacter('\\');
    }
  }

  char32_t readDigits(int radix, std::size_t maxDigits) {
    char32_t value = 0;
    for (; maxDigits > 0 && getDigitValue(peek()) < radix; --maxDigits) {
      value = value * static_cast<char32_t>(radix) + static_cast<char32_t>(getDigitValue(body_[offset_++]));
    }
    return value;
  }

  void decodeHexEscape(std::size_t length, std::string_view message) {
    const std::size_t begin = ++offset_;
    const char32_t value = readDigits(16, length);
    if (offset_ - begin == length && value <= 0x10FFFF) return writeCharacter(value);
    error_ = message;
  }

  // CPython looks the name up. This only checks that it has the characters of a Unicode name.
  void decodeNamedEscape() {
    const std::size_t begin = offset_++;
    if (peek() == '{') {
      ++offset_;
      while (isLetter(peek()) || isDigit(peek()) || peek() == ' ' || peek() == '-') ++offset_;
    }
    if (offset_ <= begin + 2 || peek() != '}') {
      error_ = "'\\N' needs a character's name in braces; write '\\\\' for a backslash";
      return;
    }
    (out_ += '\\').append(body_, begin, ++offset_ - begin);
  }

  std::string& out_;
  std::string_view body_;
  StringStyle style_;
  std::size_t offset_ = 0;
  std::optional<std::string_view> error_;
};

}  // namespace

std::expected<void, std::string_view> appendCanonical(std::string& out, std::string_view body, StringStyle style) {
  return Decoder(out, body, style).run();
}

}  // namespace pyfence::syntax
