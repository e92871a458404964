#include "syntax/unicode.h"

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

namespace pyfence::syntax {
namespace {

#include "syntax/unicode_tables.inc"

// Hangul composes by arithmetic: leading consonant, vowel, optional trailing consonant.
constexpr char32_t kFirstSyllable = 0xAC00;
constexpr char32_t kFirstLead = 0x1100;
constexpr char32_t kFirstVowel = 0x1161;
constexpr char32_t kFirstTail = 0x11A8;
constexpr char32_t kLeadCount = 19;
constexpr char32_t kVowelCount = 21;
constexpr char32_t kTailCount = 28;  // With "no trailing consonant".

struct Character {
  char32_t code;
  std::uint8_t combiningClass;
};

std::size_t findRangeIndex(std::span<const char32_t> starts, char32_t character) {
  return static_cast<std::size_t>(std::ranges::upper_bound(starts, character) - starts.begin()) - 1;
}

void decompose(char32_t character, std::vector<Character>& out) {
  const auto add = [&](char32_t code) {
    out.push_back({code, kCombiningClasses[findRangeIndex(kCombiningStarts, code)]});
  };
  const auto* found = std::ranges::lower_bound(kDecomposable, character);
  if (found == std::end(kDecomposable) || *found != character) return add(character);
  const auto index = found - std::begin(kDecomposable);
  for (std::size_t offset = kDecompositionOffsets[index]; offset < kDecompositionOffsets[index + 1];) {
    add(readUtf8(kDecompositions, offset));
  }
}

// Returns 0 if the two do not compose.
char32_t compose(char32_t first, char32_t second) {
  if (first - kFirstLead < kLeadCount && second - kFirstVowel < kVowelCount) {
    return kFirstSyllable + ((first - kFirstLead) * kVowelCount + (second - kFirstVowel)) * kTailCount;
  }
  const char32_t syllable = first - kFirstSyllable;
  if (syllable < kLeadCount * kVowelCount * kTailCount && syllable % kTailCount == 0 &&
      second - kFirstTail < kTailCount - 1) {
    return first + 1 + (second - kFirstTail);
  }
  const std::uint64_t pair = std::uint64_t{first} << 32 | second;
  const auto* found = std::ranges::lower_bound(kComposablePairs, pair);
  if (found == std::end(kComposablePairs) || *found != pair) return 0;
  return kCompositions[found - std::begin(kComposablePairs)];
}

std::size_t countLeadingOnes(char byte) {
  return static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(byte)));
}

}  // namespace

std::size_t findInvalidUtf8(std::string_view text) {
  constexpr char32_t kMinCodePointByLength[] = {0, 0, 0x80, 0x800, 0x10000};
  for (std::size_t offset = 0; offset < text.size();) {
    if (static_cast<unsigned char>(text[offset]) < 0x80) {
      ++offset;
      continue;
    }
    const std::size_t begin = offset;
    const std::size_t length = countLeadingOnes(text[begin]);
    if (length < 2 || length > 4 || length > text.size() - begin) return begin;
    if (!std::ranges::all_of(text.substr(begin + 1, length - 1),
                             [](char byte) { return countLeadingOnes(byte) == 1; })) {
      return begin;
    }
    const char32_t character = readUtf8(text, offset);
    if (character < kMinCodePointByLength[length] || character > 0x10FFFF || isSurrogate(character)) return begin;
  }
  return std::string_view::npos;
}

char32_t readUtf8(std::string_view text, std::size_t& offset) {
  const std::size_t length = countLeadingOnes(text[offset]);
  char32_t character = static_cast<unsigned char>(text[offset++]) & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    character = character << 6 | (static_cast<unsigned char>(text[offset++]) & 0x3FU);
  }
  return character;
}

void appendUtf8(std::string& text, char32_t character) {
  if (character < 0x80) return text.push_back(static_cast<char>(character));
  const int continuationCount = 1 + (character >= 0x800 ? 1 : 0) + (character >= 0x10000 ? 1 : 0);
  text.push_back(static_cast<char>(0xFF80U >> continuationCount | character >> (6 * continuationCount)));
  for (int i = continuationCount - 1; i >= 0; --i)
    text.push_back(static_cast<char>(0x80U | (character >> (6 * i) & 0x3FU)));
}

NameRole getNameRole(char32_t character) {
  return static_cast<NameRole>(kRoles[findRangeIndex(kRoleStarts, character)]);
}

std::string normalizeName(std::string_view name) {
  std::vector<Character> parts;
  for (std::size_t offset = 0; offset < name.size();) decompose(readUtf8(name, offset), parts);

  for (auto marks = parts.begin(); marks != parts.end();) {
    const auto end = std::ranges::find(marks, parts.end(), 0, &Character::combiningClass);
    std::ranges::stable_sort(marks, end, {}, &Character::combiningClass);
    marks = end == parts.end() ? end : end + 1;
  }

  std::vector<Character> composed;
  std::size_t starter = std::string_view::npos;
  for (const Character part : parts) {
    const bool reachesStarter = starter < composed.size() && (starter + 1 == composed.size() ||
                                                              composed.back().combiningClass < part.combiningClass);
    if (const char32_t composite = reachesStarter ? compose(composed[starter].code, part.code) : 0) {
      composed[starter].code = composite;
      continue;
    }
    if (part.combiningClass == 0) starter = composed.size();
    composed.push_back(part);
  }

  std::string result;
  for (const Character part : composed) appendUtf8(result, part.code);
  return result;
}

}  // namespace pyfence::syntax
