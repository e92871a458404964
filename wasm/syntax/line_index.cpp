#include "syntax/line_index.h"

#include <algorithm>

namespace pyfence::syntax {

LineIndex::LineIndex(std::string_view source) : source_(source), starts_{0} {
  for (std::uint32_t i = 0; i < source.size(); ++i) {
    const bool loneReturn = source[i] == '\r' && (i + 1 == source.size() || source[i + 1] != '\n');
    if (source[i] == '\n' || loneReturn) starts_.push_back(i + 1);
  }
}

std::uint32_t LineIndex::getLineNumber(std::uint32_t offset) const {
  return static_cast<std::uint32_t>(std::ranges::upper_bound(starts_, offset) - starts_.begin());
}

std::string_view LineIndex::getLineText(std::uint32_t line) const {
  const std::size_t end = line < getLineCount() ? starts_[line] : source_.size();
  std::string_view text = source_.substr(getLineStart(line), end - getLineStart(line));
  while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

std::uint32_t LineIndex::getUtf16Column(std::uint32_t offset) const {
  std::uint32_t units = 0;
  for (const char byte : source_.substr(getLineStart(getLineNumber(offset)), getByteColumn(offset))) {
    const auto value = static_cast<unsigned char>(byte);
    if ((value & 0xC0) != 0x80) units += value >= 0xF0 ? 2 : 1;
  }
  return units;
}

}  // namespace pyfence::syntax
