#include "guard/report.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "guard/describe.h"
#include "support/strings.h"
#include "syntax/line_index.h"

namespace pyfence::guard {
namespace {

using syntax::LineIndex;
using syntax::Span;

// A longer line is truncated to kExcerptBytes, starting kLeadBytes before the violation.
constexpr std::size_t kExcerptBytes = 160;
constexpr std::size_t kLeadBytes = 40;
constexpr std::size_t kAddWidth = 24;

// Keeps one finding of a kind for each line. Over kMaxViolationCount, repeats are dropped first, so that every missing
// rule is still reported. Returns the count before that limit.
std::size_t selectFindings(std::vector<Finding>& findings, const LineIndex& lines) {
  const auto getKind = [](const Finding& finding) {
    return std::tuple(finding.cause, finding.verdict, finding.subject);
  };
  // Of two that start together the shorter is first: `a.b` before `a.b.c`.
  const auto getPosition = [](const Finding& finding) {
    return std::tuple(finding.span.begin, finding.span.end, finding.cause);
  };
  std::ranges::sort(findings, {},
                    [&](const Finding& finding) { return std::pair(getKind(finding), getPosition(finding)); });

  std::vector<Finding> firstOccurrences, repeats;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (i == 0 || getKind(findings[i - 1]) != getKind(findings[i])) {
      firstOccurrences.push_back(findings[i]);
    } else if (lines.getLineNumber(findings[i - 1].span.begin) != lines.getLineNumber(findings[i].span.begin)) {
      repeats.push_back(findings[i]);
    }
  }
  findings.clear();
  for (std::vector<Finding>* group : {&firstOccurrences, &repeats}) {
    const auto keptCount = static_cast<std::ptrdiff_t>(std::min(group->size(), kMaxViolationCount - findings.size()));
    std::ranges::partial_sort(*group, group->begin() + keptCount, {}, getPosition);
    findings.insert(findings.end(), group->begin(), group->begin() + keptCount);
  }
  std::ranges::stable_sort(findings, {}, getPosition);
  return firstOccurrences.size() + repeats.size();
}

bool startsCharacter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

// Computes the columns in one pass, because all of them may be on one very long line.
void setPositions(std::vector<Violation>& violations, const std::vector<Span>& spans, std::string_view source,
                  const LineIndex& lines) {
  std::map<std::uint32_t, std::uint32_t> columns;
  for (const Span span : spans) columns.insert({{span.begin, 0}, {span.end, 0}});
  std::uint32_t scannedOffset = 0;
  std::uint32_t utf16Column = 0;
  for (auto& [offset, column] : columns) {
    if (const std::uint32_t start = lines.getLineStart(lines.getLineNumber(offset)); start > scannedOffset) {
      scannedOffset = start;
      utf16Column = 0;
    }
    for (; scannedOffset < offset && scannedOffset < source.size(); ++scannedOffset) {
      if (startsCharacter(source[scannedOffset]))
        utf16Column += static_cast<unsigned char>(source[scannedOffset]) >= 0xF0 ? 2 : 1;
    }
    column = utf16Column;
  }
  for (std::size_t i = 0; i < spans.size(); ++i) {
    violations[i].line = lines.getLineNumber(spans[i].begin);
    violations[i].column = columns[spans[i].begin];
    violations[i].endLine = lines.getLineNumber(spans[i].end);
    violations[i].endColumn = columns[spans[i].end];
  }
}

// The line where `span` starts, and carets under it.
std::string formatExcerpt(Span span, const LineIndex& lines) {
  const std::string_view line = lines.getLineText(lines.getLineNumber(span.begin));
  const std::size_t begin = std::min<std::size_t>(lines.getByteColumn(span.begin), line.size());
  const std::size_t end = begin + (span.end - span.begin);
  const std::size_t from =
      line.size() > kExcerptBytes && begin > kLeadBytes ? findCharacterStart(line, begin - kLeadBytes) : 0;
  const std::size_t to = findCharacterStart(line, from + kExcerptBytes);

  std::string text = from > 0 ? "  …" : "  ";
  std::string carets = from > 0 ? "   " : "  ";
  for (std::size_t i = from; i < to; ++i) {
    // A control character could rewrite the terminal that shows the report.
    const bool control = static_cast<unsigned char>(line[i]) < ' ' && line[i] != '\t';
    text += control ? ' ' : line[i];
    if (!startsCharacter(line[i]) || i >= end) continue;
    const char padding = line[i] == '\t' ? '\t' : ' ';
    carets += i >= begin ? '^' : padding;
  }
  if (!carets.ends_with('^')) carets += '^';
  return concat({text, to < line.size() ? "…" : "", "\n", carets, "\n"});
}

std::string formatFix(const Violation& violation) {
  if (violation.add.empty()) return violation.hint.empty() ? "" : concat({"    ", violation.hint, "\n"});
  const std::string note = violation.hint.empty() ? (violation.warning.empty() ? "" : "⚠ " + violation.warning)
                                                  : concat({"(", violation.hint, ")"});
  const std::size_t paddingWidth = note.empty() ? 0 : kAddWidth - std::min(violation.add.size(), kAddWidth - 2);
  return concat({"    add: ", violation.add, std::string(paddingWidth, ' '), note, "\n"});
}

// `result` has its error type and violations; this adds their positions and the text.
void renderReport(CheckResult& result, std::string_view headline, const std::vector<Span>& spans,
                  std::string_view source, const LineIndex& lines, const policy::Profile& profile) {
  setPositions(result.violations, spans, source, lines);
  result.report = concat({result.errorType, ": ", headline, " in <", profile.qualifyKey("eval"), ">\n"});
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const Violation& violation = result.violations[i];
    result.report += concat({"\n  line ", std::to_string(violation.line), ", col ", std::to_string(violation.column),
                             ": ", violation.message, "\n", formatExcerpt(spans[i], lines), formatFix(violation)});
  }
  result.report.pop_back();
}

}  // namespace

CheckResult reportFindings(std::vector<Finding> findings, std::string_view source, const policy::Profile& profile) {
  const LineIndex lines(source);
  const std::size_t total = selectFindings(findings, lines);
  CheckResult result{Status::Rejected, "EvalSyntaxRejected"};
  std::vector<Span> spans;
  for (const Finding& finding : findings) {
    result.violations.push_back(describeFinding(finding, profile));
    spans.push_back(finding.span);
  }
  renderReport(result, concat({std::to_string(total), total == 1 ? " rule" : " rules", " violated"}), spans, source,
               lines, profile);
  if (total > findings.size())
    result.report += concat({"\n\n  … and ", std::to_string(total - findings.size()), " more"});
  return result;
}

CheckResult reportSyntaxError(const syntax::SyntaxError& error, std::string_view source,
                              const policy::Profile& profile) {
  CheckResult result{Status::SyntaxError, "SyntaxError"};
  result.violations.push_back({.message = error.message});
  renderReport(result, "invalid Python", {error.span}, source, LineIndex(source), profile);
  return result;
}

CheckResult reportNoRules() {
  const Violation violation{1, 0, 1, 0, "the default profile has no eval-* rule, so no code may run", "python-api"};
  return {
      Status::Rejected,
      "RuleApiPermissionError",
      concat({"RuleApiPermissionError: ", violation.message,
              "\n\n  Write a rule such as eval-syntax=arith, start from a preset, or name one of the policy's profiles."
              "\n  python-api=ALLOW:dynamic-code runs code with no guard at all."}),
      {violation}};
}

}  // namespace pyfence::guard
