// String utilities for parsing rules and formatting messages.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pyfence {

std::string concat(std::initializer_list<std::string_view> parts);
std::string_view trim(std::string_view text);
std::string toLowerCase(std::string_view text);
// Trims each part and omits the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);
// The start of the UTF-8 character that holds byte `offset`.
std::size_t findCharacterStart(std::string_view text, std::size_t offset);
// Truncates text that is too long for a message.
std::string truncateText(std::string_view text);
// Truncates `text` and puts it in single quotes.
std::string quote(std::string_view text);
// The candidate with the smallest edit distance from `word`, ignoring case. `candidates` must not be empty.
std::string_view findClosest(std::string_view word, std::span<const std::string_view> candidates);
// `*` matches any sequence of characters.
bool matchesPattern(std::string_view pattern, std::string_view name);

template <typename Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string joined;
  for (bool first = true; const auto& part : parts) {
    if (!first) joined += separator;
    joined += part;
    first = false;
  }
  return joined;
}

}  // namespace pyfence
