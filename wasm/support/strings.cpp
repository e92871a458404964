#include "support/strings.h"

#include <algorithm>
#include <numeric>

#include "support/characters.h"

namespace pyfence {
namespace {

constexpr std::size_t kMaxQuotedBytes = 80;

std::size_t computeEditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string concat(std::initializer_list<std::string_view> parts) { return join(parts, ""); }

std::string_view trim(std::string_view text) {
  // No-break spaces come with rules pasted from a web page, and stray BOMs with files joined end to end.
  constexpr std::string_view kWhitespace[] = {" ", "\t", "\f", "\r", "\n", "\u00A0", "\uFEFF"};
  for (std::size_t previousSize = 0; previousSize != text.size();) {
    previousSize = text.size();
    for (const std::string_view whitespace : kWhitespace) {
      if (text.starts_with(whitespace)) text.remove_prefix(whitespace.size());
      if (text.ends_with(whitespace)) text.remove_suffix(whitespace.size());
    }
  }
  return text;
}

std::string toLowerCase(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), toLower);
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (const std::string_view part = trim(text.substr(start, end - start)); !part.empty()) parts.push_back(part);
    start = end + 1;
  }
  return parts;
}

std::size_t findCharacterStart(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  while (offset > 0 && (static_cast<unsigned char>(text[offset]) & 0xC0) == 0x80) --offset;
  return offset;
}

std::string truncateText(std::string_view text) {
  return concat({text.substr(0, findCharacterStart(text, kMaxQuotedBytes)), text.size() > kMaxQuotedBytes ? "…" : ""});
}

std::string quote(std::string_view text) { return concat({"'", truncateText(text), "'"}); }

std::string_view findClosest(std::string_view word, std::span<const std::string_view> candidates) {
  word = word.substr(0, kMaxQuotedBytes);
  const std::string lower = toLowerCase(word);
  return *std::ranges::min_element(candidates, {}, [&](std::string_view candidate) {
    return std::pair(computeEditDistance(lower, toLowerCase(candidate)), computeEditDistance(word, candidate));
  });
}

bool matchesPattern(std::string_view pattern, std::string_view name) {
  std::size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  name.remove_prefix(star);
  pattern.remove_prefix(star + 1);
  while ((star = pattern.find('*')) != std::string_view::npos) {
    const std::size_t found = name.find(pattern.substr(0, star));
    if (found == std::string_view::npos) return false;
    name.remove_prefix(found + star);
    pattern.remove_prefix(star + 1);
  }
  return name.ends_with(pattern);
}

}  // namespace pyfence
