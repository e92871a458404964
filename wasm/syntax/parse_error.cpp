// Records the first error, recognises common mistakes, and picks the error that CPython would report.
#include <algorithm>
#include <utility>

#include "support/characters.h"
#include "syntax/line_index.h"
#include "syntax/parser.h"

namespace pyfence::syntax {
namespace {

std::string_view describeForMessage(const Node& expression) {
  switch (expression.kind) {
    case Kind::Name: return "a name";
    case Kind::Attribute: return "an attribute";
    case Kind::Subscript: return "a subscript";
    case Kind::Starred: return "a starred expression";
    case Kind::List: return "a list";
    case Kind::Tuple: return "a tuple";
    case Kind::Dict: return "a dict literal";
    case Kind::Set: return "a set literal";
    case Kind::Call: return "a function call";
    case Kind::Compare: return "a comparison";
    case Kind::Lambda: return "a lambda";
    case Kind::JoinedStr: return "an f-string";
    case Kind::TemplateStr: return "a t-string";
    case Kind::ListComp:
    case Kind::SetComp:
    case Kind::DictComp:
    case Kind::GeneratorExp: return "a comprehension";
    case Kind::Constant: {
      const std::string_view text = expression.getText(Field::value);
      return classifyWord(text) == TokenKind::Name ? "a literal" : text;
    }
    default: return "an expression";
  }
}

std::string describeForMessage(const Token& token, std::string_view text) {
  constexpr std::size_t kMaxQuotedBytes = 40;
  switch (token.kind) {
    case TokenKind::Newline: return "the end of the line";
    case TokenKind::End: return "the end of the source";
    case TokenKind::Dedent: return "the end of the block";
    case TokenKind::String:
    case TokenKind::FormatStart:
    case TokenKind::FormatText: return "a string";
    default:
      if (text.size() > kMaxQuotedBytes) return token.kind == TokenKind::Name ? "a name" : "a number";
      return (isKeyword(token.kind) ? "the keyword '" : "'") + std::string(text) + "'";
  }
}

// A hint for syntax of other languages. `text` starts at the unexpected token or shortly before it.
std::string_view getSyntaxHint(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kHints[] = {
      {"&&", "; write 'and' for '&&'"},
      {"||", "; write 'or' for '||'"},
      {"<>", "; write '!=' for '<>'"},
      {"===", "; write '==' for '==='"},
      {"=>", "; did you mean '>='?"},
      {"=<", "; did you mean '<='?"},
      {"++", "; to add one, write '+= 1'"},
      {"--", "; to subtract one, write '-= 1'"},
      {"!", "; write 'not' for '!'"},
      {"//", "; a comment starts with '#'"},
      {"else if", "; write 'elif' for 'else if'"},
  };
  for (const auto& [mistake, hint] : kHints) {
    if (text.starts_with(mistake) && !text.starts_with("!=")) return hint;
  }
  return "";
}

// Errors at the end of the source belong to its last line, not to the empty one after it.
Span clampToSource(Span span, std::string_view source) {
  auto end = static_cast<std::uint32_t>(source.size());
  if (span.begin < end) return {span.begin, std::clamp(span.end, span.begin, end)};
  if (source.ends_with("\r\n")) --end;
  if (source.ends_with('\n') || source.ends_with('\r')) --end;
  return {end, end};
}

}  // namespace

Node* Parser::fail(Span span, std::string_view message) {
  if (!failure_) failure_ = Failure{{std::string(message), span}, std::max(cursor_, furthest_), false};
  cursor_ = &lexResult_.tokens.back() - 1;
  return placeholder_;
}

Node* Parser::failOnExpression(const Node& expression, std::string_view pattern) {
  return fail(expression.span, std::string(pattern).replace(pattern.find("{}"), 2, describeForMessage(expression)));
}

Node* Parser::failExpecting(std::string_view expected) {
  if (failure_) return placeholder_;
  std::string message = "unexpected indent";
  if (isAt(TokenKind::Indent)) {
    if (getText(cursor_[1].span) == "case") message += "; is the ':' missing from the 'match' line?";
  } else {
    std::string_view hint = getSyntaxHint(source_.substr(getOffset()));
    for (const Token* before = cursor_; hint.empty() && before > lexResult_.tokens.data() && cursor_ - before < 2;) {
      hint = getSyntaxHint(source_.substr((--before)->span.begin));
    }
    message = "invalid syntax: expected " + std::string(expected) + " but found " +
              describeForMessage(*cursor_, getText(cursor_->span)) + std::string(hint);
  }
  failAtCursor(message);
  if (failure_) failure_->generic = true;
  return placeholder_;
}

void Parser::failMissing(TokenKind kind) {
  if (kind == TokenKind::Colon && isAt(TokenKind::Newline)) {
    failAtCursor("expected ':' at the end of the line");
    return;
  }
  const bool closing =
      kind == TokenKind::RightParen || kind == TokenKind::RightBracket || kind == TokenKind::RightBrace;
  failExpecting((closing ? "',' or '" : "'") + std::string(getSpelling(kind)) + "'");
}

void Parser::failTooDeep(Span span, std::string_view message) {
  if (failure_) return;
  fail(span, message);
  if (failure_) failure_->error.isTooDeep = true;
}

void Parser::failOnTreeDepth(Span span) {
  failTooDeep(span, "the code nests more than " + std::to_string(kMaxTreeDepth) + " levels deep; split it into steps");
}

std::optional<Parser::Failure> Parser::backtrack(const Token* start) {
  cursor_ = start;
  return std::exchange(failure_, std::nullopt);
}

bool Parser::matchesAhead(Rule rule) {
  if (failure_ || isSpeculating_) return false;
  const Token* start = cursor_;
  isSpeculating_ = true;
  (this->*rule)();
  isSpeculating_ = false;
  const Token* end = cursor_;
  const std::optional<Failure> failure = backtrack(start);
  furthest_ = std::max(furthest_, failure ? failure->furthestToken : end);
  return !failure;
}

// `left`, which began at `first`, is followed by the start of another expression.
void Parser::diagnoseAdjacent(const Token* first, const Node& left) {
  if (isSpeculating_) return;
  const Token* operand = cursor_;
  const bool isFullExpression = matchesAhead(&Parser::parseExpression);
  while (isAt(TokenKind::Not) || isAt(TokenKind::Tilde) || isAt(TokenKind::Await)) advance();
  const bool parses = isFullExpression || matchesAhead(&Parser::parseAtom);
  cursor_ = operand;
  if (!parses) return;
  const std::string_view word = left.kind == Kind::Name ? left.getText(Field::id) : "";
  if (word == "print" || word == "exec") {
    fail(left.span, "missing parentheses in call to '" + std::string(word) + "'; write " + std::string(word) + "(...)");
  } else if (cursor_[-1].kind == TokenKind::String && isAt(TokenKind::Name) && isNext(TokenKind::String)) {
    failAtCursor("invalid syntax: is this meant to be part of the string? Write \\ before a quote inside a string");
  } else if (cursor_[-1].brackets > 0 && (first->kind != TokenKind::Name || first[1].kind != TokenKind::String)) {
    fail({left.span.begin, cursor_->span.end}, "invalid syntax: perhaps you forgot a comma?");
  }
}

// `left` is followed by '=' or ':=' where only an expression is valid.
void Parser::diagnoseAssignment(const Node& left) {
  if (isSpeculating_) return;
  const Token* sign = cursor_;
  advance();
  const bool valueFollows = isAtExpression();
  matchesAhead(&Parser::parseBitwiseOr);
  cursor_ = sign;
  if (!valueFollows) return;
  if (isAt(TokenKind::Walrus)) {
    failOnExpression(left, "':=' can assign only to a name, not to {}");
  } else if (left.kind != Kind::Tuple && left.kind != Kind::List) {
    fail({left.span.begin, cursor_->span.end}, "invalid syntax: maybe you meant '==' instead of '='?");
  }
}

SyntaxError Parser::selectError() const {
  const auto select = [&](const Failure& failure) -> const SyntaxError& {
    if (!lexResult_.error || failure.error.isTooDeep) return failure.error;
    const TokenKind furthestToken = failure.furthestToken->kind;
    if (furthestToken == TokenKind::Error) return *lexResult_.error;
    if (failure.generic && (furthestToken == TokenKind::Indent || furthestToken == TokenKind::Dedent))
      return failure.error;
    if (lexResult_.errorHasPriority) return *lexResult_.error;
    if (!lexResult_.unclosedBracket) return failure.error;
    const LineIndex lines(source_);
    const bool openedEarlier = lines.getLineNumber(lexResult_.unclosedBracket->span.begin) <
                               lines.getLineNumber(failure.furthestToken->span.begin);
    return openedEarlier ? *lexResult_.unclosedBracket : failure.error;
  };
  SyntaxError error = failure_ ? select(*failure_) : SyntaxError{};
  error.span = clampToSource(error.span, source_);
  return error;
}

}  // namespace pyfence::syntax
