#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace pyfence::syntax {

// Converts byte offsets to lines and columns. LF, CRLF and a lone CR each end a line, as they do for Python.
class LineIndex {
 public:
  explicit LineIndex(std::string_view source);

  // Lines count from 1.
  [[nodiscard]] std::uint32_t getLineNumber(std::uint32_t offset) const;
  [[nodiscard]] std::uint32_t getLineCount() const { return static_cast<std::uint32_t>(starts_.size()); }
  [[nodiscard]] std::uint32_t getLineStart(std::uint32_t line) const { return starts_[line - 1]; }
  // Without the line terminator.
  [[nodiscard]] std::string_view getLineText(std::uint32_t line) const;
  // Columns count from 0.
  [[nodiscard]] std::uint32_t getByteColumn(std::uint32_t offset) const {
    return offset - getLineStart(getLineNumber(offset));
  }
  [[nodiscard]] std::uint32_t getUtf16Column(std::uint32_t offset) const;

 private:
  std::string_view source_;
  std::vector<std::uint32_t> starts_;
};

}  // namespace pyfence::syntax
