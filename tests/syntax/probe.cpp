// Exposes the output of the parser and the printer to ast_oracle.py.
#include <string>
#include <unordered_map>

#include "dump.h"
#include "syntax/line_index.h"
#include "syntax/parse.h"
#include "syntax/print.h"

namespace {

using namespace pyfence::syntax;

// Neither can occur in a dump or in printed code.
constexpr char kLiteralDelimiter = '\x01';
constexpr char kSectionDelimiter = '\x02';

std::string formatRange(Span span, const LineIndex& lines) {
  const auto formatPosition = [&](std::uint32_t offset) {
    return std::to_string(lines.getLineNumber(offset)) + '.' + std::to_string(lines.getByteColumn(offset));
  };
  return '@' + formatPosition(span.begin) + '-' + formatPosition(span.end);
}

bool hasPosition(Kind kind) {
  return kind != Kind::Module && kind != Kind::Expression && kind != Kind::comprehension && kind != Kind::arguments &&
         kind != Kind::withitem && kind != Kind::match_case;
}

std::string describeTree(const Node& root, std::string_view source) {
  std::vector<PrintedRange> printedRanges;
  const std::string printed = print(root, &printedRanges);
  std::unordered_map<const Node*, Span> spanByNode;
  for (const PrintedRange& range : printedRanges) spanByNode.emplace(range.node, range.printed);

  const LineIndex sourceLines(source);
  const LineIndex printedLines(printed);
  DumpStyle style;
  style.literal = [](std::string_view text) { return kLiteralDelimiter + std::string(text) + kLiteralDelimiter; };
  style.position = [&](const Node& node) { return hasPosition(node.kind) ? formatRange(node.span, sourceLines) : ""; };
  std::string out = std::string("tree") + kSectionDelimiter;
  dump(&root, style, out);

  out += kSectionDelimiter + printed + kSectionDelimiter;
  style.position = [&](const Node& node) {
    return spanByNode.contains(&node) ? formatRange(spanByNode[&node], printedLines) : "";
  };
  style.skipSpelling = true;
  dump(&root, style, out);
  return out;
}

}  // namespace

// The sections are "tree", the tree with its spans, the printed code, and the tree with its printed ranges;
// or "error" or "deep", the line, and the message. The result lasts until the next call.
extern "C" [[gnu::visibility("default")]] const char* inspect(const char* text, std::size_t size, bool evalMode) {
  static std::string result;
  const std::string_view source(text, size);
  Arena arena;
  const ParseResult root = parse(source, evalMode ? Mode::Eval : Mode::Exec, arena);
  if (root) return (result = describeTree(**root, source)).c_str();
  result = std::string(root.error().isTooDeep ? "deep" : "error") + kSectionDelimiter +
           std::to_string(LineIndex(source).getLineNumber(root.error().span.begin)) + kSectionDelimiter +
           root.error().message;
  return result.c_str();
}

// Parses and prints, with none of the dump's own recursion.
extern "C" [[gnu::visibility("default")]] bool accepts(const char* text, std::size_t size) {
  Arena arena;
  const Node* root = parse({text, size}, Mode::Exec, arena).value_or(nullptr);
  return root && !print(*root).empty();
}
