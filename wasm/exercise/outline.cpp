#include "exercise/outline.h"

#include "syntax/lexer.h"
#include "syntax/line_index.h"

namespace pyfence::exercise {
namespace {

using syntax::TokenKind;

// Each restart scans the remaining text, so their count is limited to keep the time linear.
constexpr int kMaxLexerRuns = 100;

std::string_view getStatementKind(TokenKind firstToken) {
  switch (firstToken) {
    case TokenKind::Def: return "def";
    case TokenKind::Class: return "class";
    case TokenKind::Assert: return "assert";
    case TokenKind::String: return "string";
    default: return "other";
  }
}

// Lexes from `startLine` to the end of the line of the first lexical error. Returns the line at which to restart.
std::uint32_t appendOutline(std::string_view source, const syntax::LineIndex& lines, std::uint32_t startLine,
                            Outline& outline) {
  const std::uint32_t startOffset = lines.getLineStart(startLine);
  const std::string_view text = source.substr(startOffset);
  const syntax::LexResult result = syntax::Lexer(text, syntax::Mode::Exec).run();
  const std::uint32_t lastLine =
      result.error ? lines.getLineNumber(startOffset + result.error->span.begin) : lines.getLineCount();
  bool startsLogicalLine = true;
  bool isTopLevel = false;
  for (std::size_t index = 0; index < result.tokens.size(); ++index) {
    const syntax::Token& token = result.tokens[index];
    const std::uint32_t offset = startOffset + token.span.begin;
    if (token.kind == TokenKind::End || token.kind == TokenKind::Error || lines.getLineNumber(offset) > lastLine) break;
    if (token.kind == TokenKind::Indent || token.kind == TokenKind::Dedent) continue;
    if (startsLogicalLine) {
      isTopLevel = lines.getByteColumn(offset) == 0;
      const TokenKind firstToken = token.kind == TokenKind::Async ? result.tokens[index + 1].kind : token.kind;
      if (isTopLevel) outline.statements.push_back({lines.getLineNumber(offset), getStatementKind(firstToken), {}});
    }
    startsLogicalLine = token.kind == TokenKind::Newline;
    if (token.kind != TokenKind::Name) continue;
    const std::string_view name = text.substr(token.span.begin, token.span.end - token.span.begin);
    outline.names.insert(name);
    if (isTopLevel) outline.statements.back().names.push_back(name);
  }
  return lastLine + 1;
}

}  // namespace

Outline outlineSource(std::string_view source) {
  const syntax::LineIndex lines(source);
  Outline outline;
  std::uint32_t line = 1;
  for (int run = 0; run < kMaxLexerRuns && line <= lines.getLineCount(); ++run) {
    line = appendOutline(source, lines, line, outline);
  }
  return outline;
}

}  // namespace pyfence::exercise
