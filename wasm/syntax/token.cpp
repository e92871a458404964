#include "syntax/token.h"

#include <array>

namespace pyfence::syntax {
namespace {

constexpr std::array kSpellings = {
#define KEYWORD(name, text) std::string_view(text),
#define SYMBOL(name, text) std::string_view(text),
#include "syntax/tokens.def"
};

// The spellings that share a first character, as linked lists that end in kNone.
constexpr std::uint8_t kNone = kSpellings.size();
struct SpellingIndex {
  std::array<std::uint8_t, 256> first{};
  std::array<std::uint8_t, kSpellings.size()> next{};
};

constexpr SpellingIndex kSpellingIndex = [] {
  SpellingIndex index;
  index.first.fill(kNone);
  for (std::uint8_t i = 0; i < kNone; ++i) {
    std::uint8_t& first = index.first[static_cast<unsigned char>(kSpellings[i].front())];
    index.next[i] = first;
    first = i;
  }
  return index;
}();

std::uint8_t getFirstCandidate(std::string_view text) {
  return kSpellingIndex.first[static_cast<unsigned char>(text.front())];
}

// For so few characters a loop is faster than memcmp.
bool matchesAfterFirst(std::string_view text, std::string_view spelling) {
  if (text.size() < spelling.size()) return false;
  for (std::size_t i = 1; i < spelling.size(); ++i) {
    if (text[i] != spelling[i]) return false;
  }
  return true;
}

}  // namespace

std::string_view getSpelling(TokenKind kind) { return kSpellings[std::to_underlying(kind)]; }

TokenKind classifyWord(std::string_view word) {
  for (std::uint8_t i = getFirstCandidate(word); i != kNone; i = kSpellingIndex.next[i]) {
    if (word.size() == kSpellings[i].size() && matchesAfterFirst(word, kSpellings[i])) return static_cast<TokenKind>(i);
  }
  return TokenKind::Name;
}

Symbol matchSymbol(std::string_view text) {
  Symbol longest{TokenKind::Stray, 1};
  for (std::uint8_t i = getFirstCandidate(text); i != kNone; i = kSpellingIndex.next[i]) {
    if (kSpellings[i].size() >= longest.length && matchesAfterFirst(text, kSpellings[i])) {
      longest = {static_cast<TokenKind>(i), static_cast<std::uint32_t>(kSpellings[i].size())};
    }
  }
  if (longest.length < text.size() && text[longest.length] == '=' &&
      getInfixPrecedence(longest.kind) >= Precedence::BitOr) {
    return {TokenKind::AugmentedAssign, longest.length + 1};
  }
  return longest;
}

}  // namespace pyfence::syntax
