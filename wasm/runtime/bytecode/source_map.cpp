#include "runtime/bytecode/source_map.h"

#include <algorithm>
#include <utility>

namespace pyfence::runtime {
namespace {

using syntax::Field;
using syntax::Kind;
using syntax::PrintedRange;

std::pair<std::uint32_t, std::uint32_t> getPrintedRange(const PrintedRange& printedRange) {
  return {printedRange.printed.begin, printedRange.printed.end};
}

}  // namespace

SourceMap::SourceMap(std::string_view source, std::string_view printed, std::vector<PrintedRange> printedRanges)
    : source_(source), printed_(printed), printedRanges_(std::move(printedRanges)) {
  std::ranges::stable_sort(printedRanges_, {}, getPrintedRange);
}

// Uses the node that was printed at exactly that position, or else the next node.
syntax::Span SourceMap::findSourceSpan(const Position& printed) const {
  if (printedRanges_.empty()) return {};
  const auto getOffset = [&](int line, int column) {
    return printed_.getLineStart(std::clamp<std::uint32_t>(line, 1, printed_.getLineCount())) + std::max(column, 0);
  };
  const std::pair range(getOffset(printed.line, printed.column), getOffset(printed.endLine, printed.endColumn));
  const auto found = std::ranges::lower_bound(printedRanges_, range, {}, getPrintedRange);
  const syntax::Node& node = *(found == printedRanges_.end() ? printedRanges_.back() : *found).node;

  // In a chain that spans several lines, CPython reports the line of the attribute name.
  const syntax::Node& callee = node.kind == Kind::Call ? *node[Field::func] : node;
  if (callee.kind != Kind::Attribute) return node.span;
  const std::uint32_t nameOffset = callee[Field::attr]->span.begin;
  return {source_.getLineNumber(nameOffset) == source_.getLineNumber(node.span.begin) ? node.span.begin : nameOffset,
          node.span.end};
}

Position SourceMap::mapPosition(const Position& printed) const {
  // The first instruction of a module has line 0.
  if (printed.line == 0) return printed;
  const auto [begin, end] = findSourceSpan(printed);
  const std::uint32_t line = source_.getLineNumber(begin);
  const std::uint32_t endLine = source_.getLineNumber(end);
  return {static_cast<int>(line), static_cast<int>(endLine), static_cast<int>(begin - source_.getLineStart(line)),
          static_cast<int>(end - source_.getLineStart(endLine))};
}

}  // namespace pyfence::runtime
