// ASCII character classes that do not depend on the C locale.
#pragma once

#include <string>

namespace pyfence {

constexpr bool isAscii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
constexpr bool isDigit(char byte) { return byte >= '0' && byte <= '9'; }
constexpr char toLower(char byte) { return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte + 'a' - 'A') : byte; }
constexpr bool isLetter(char byte) { return static_cast<unsigned char>((byte | 0x20) - 'a') < 26; }
constexpr bool isAsciiNamePart(char byte) { return isLetter(byte) || byte == '_' || isDigit(byte); }
constexpr bool isQuote(char byte) { return byte == '\'' || byte == '"'; }

// Returns 16 or more if `byte` is not a hexadecimal digit.
constexpr int getDigitValue(char byte) {
  if (isDigit(byte)) return byte - '0';
  return isLetter(byte) ? toLower(byte) - 'a' + 10 : 16;
}

inline void appendHex(std::string& text, char32_t value, int digits, const char* alphabet = "0123456789abcdef") {
  while (digits-- > 0) text.push_back(alphabet[value >> (4 * digits) & 0xFU]);
}

}  // namespace pyfence
