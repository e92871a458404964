// Maps positions in the rewritten text to the original source, so that tracebacks show the original lines and columns.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/bytecode/line_table.h"
#include "syntax/line_index.h"
#include "syntax/print.h"

namespace pyfence::runtime {

class SourceMap {
 public:
  SourceMap(std::string_view source, std::string_view printed, std::vector<syntax::PrintedRange> printedRanges);

  [[nodiscard]] syntax::Span findSourceSpan(const Position& printed) const;
  [[nodiscard]] Position mapPosition(const Position& printed) const;

 private:
  syntax::LineIndex source_, printed_;
  std::vector<syntax::PrintedRange> printedRanges_;
};

}  // namespace pyfence::runtime
