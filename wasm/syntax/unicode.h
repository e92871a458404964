#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace pyfence::syntax {

// The offset of the first byte that is not well-formed UTF-8, or npos.
std::size_t findInvalidUtf8(std::string_view text);
// Reads the character at `offset` of well-formed `text` and moves past it.
char32_t readUtf8(std::string_view text, std::size_t& offset);
void appendUtf8(std::string& text, char32_t character);

constexpr bool isSurrogate(char32_t character) { return character >= 0xD800 && character <= 0xDFFF; }

enum class NameRole : std::uint8_t { None, Continues, Starts };
NameRole getNameRole(char32_t character);

// NFKC. The tables cover only the characters that a name may hold.
std::string normalizeName(std::string_view name);

}  // namespace pyfence::syntax
