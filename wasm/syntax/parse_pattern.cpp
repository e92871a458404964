// The `match` statement and its patterns.
#include "support/characters.h"
#include "syntax/parser.h"

namespace pyfence::syntax {

// "match" subject_expr ':' NEWLINE INDENT case_block+ DEDENT. Returns null if `match` is a plain name.
Node* Parser::parseMatchStatementOrNull() {
  // No other statement has a line that ends in a colon or has two operands in a row.
  const Token* last = cursor_;
  while (last[1].kind != TokenKind::Newline && last[1].kind != TokenKind::Stop) ++last;
  const bool operandFollows = isNext(TokenKind::Name) || isNext(TokenKind::Number) || isNext(TokenKind::String);
  if (last->kind != TokenKind::Colon && !operandFollows) return nullptr;

  const Token& header = advance();
  Node* subject = parseTupleOr(&Parser::parseStarNamedExpression);
  if (subject->kind == Kind::Starred) return fail(subject->span, "cannot use a starred expression here");
  if (!parseBlockStart(header)) return failExpecting("'case' blocks on the lines below");
  ListBuilder cases(primaryStack_);
  while (!accept(TokenKind::Dedent) && !failure_) cases.add(parseMatchCase());
  return createNode(Kind::Match, header.span.begin, {subject, cases.take(arena_)});
}

// "case" (open_sequence_pattern | pattern) ['if' named_expression] block
Node* Parser::parseMatchCase() {
  if (!isAtWord("case")) return failExpecting("'case'");
  const Token& header = advance();
  const std::uint32_t begin = getOffset();
  Node* matched = parseStarOrPattern();
  if (isAt(TokenKind::Comma))
    matched = createNode(Kind::MatchSequence, begin, {parsePatternList(matched, TokenKind::Colon)});
  if (matched->kind == Kind::MatchStar) return failExpecting("','");
  return createNode(Kind::match_case, header.span.begin,
                    {matched, accept(TokenKind::If) ? parseNamedExpression() : nullptr, parseBlock(header)});
}

// '|'.closed_pattern+ ['as' pattern_capture_target]
Node* Parser::parsePattern() {
  const std::uint32_t begin = getOffset();
  Node* result = parseClosedPattern();
  if (isAt(TokenKind::Pipe)) {
    ListBuilder alternatives(primaryStack_);
    alternatives.add(result);
    while (accept(TokenKind::Pipe)) alternatives.add(parseClosedPattern());
    result = createNode(Kind::MatchOr, begin, {alternatives.take(arena_)});
  }
  return accept(TokenKind::As) ? createNode(Kind::MatchAs, begin, {result, parseCaptureName()}) : result;
}

// '*' (pattern_capture_target | '_') | pattern
Node* Parser::parseStarOrPattern() {
  if (!isAt(TokenKind::Star)) return parsePattern();
  const std::uint32_t begin = advance().span.begin;
  const bool wildcard = isAtWord("_");
  Node* captured = parseIdentifier();
  return createNode(Kind::MatchStar, begin, {wildcard ? nullptr : captured});
}

Node* Parser::parseClosedPattern() {
  const Span first = cursor_->span;
  switch (cursor_->kind) {
    case TokenKind::Name: return parseNamePattern();
    case TokenKind::LeftParen:
    case TokenKind::LeftBracket: return parseBracketedPattern();
    case TokenKind::LeftBrace: return parseMappingPattern();
    case TokenKind::None:
    case TokenKind::True:
    case TokenKind::False:
      advance();
      return createNode(Kind::MatchSingleton, first.begin, {createLiteral(first, getText(first))});
    default: return createNode(Kind::MatchValue, first.begin, {parsePatternLiteral()});
  }
}

// wildcard_pattern | capture_pattern | value_pattern | class_pattern
Node* Parser::parseNamePattern() {
  const std::uint32_t begin = getOffset();
  if (isAtWord("_")) {
    advance();
    return createNode(Kind::MatchAs, begin, {nullptr, nullptr});
  }
  if (!isNext(TokenKind::Dot) && !isNext(TokenKind::LeftParen))
    return createNode(Kind::MatchAs, begin, {nullptr, parseIdentifier()});
  Node* value = parseDottedValue();
  return isAt(TokenKind::LeftParen) ? parseClassPattern(value) : createNode(Kind::MatchValue, begin, {value});
}

// name_or_attr
Node* Parser::parseDottedValue() {
  const std::uint32_t begin = getOffset();
  Node* value = parseName();
  while (isAt(TokenKind::Dot)) value = parseAttribute(begin, value);
  return value;
}

Node* Parser::parseCaptureName() {
  return isAtWord("_") ? failAtCursor("cannot use '_' as a target") : parseIdentifier();
}

// strings | ['-'] NUMBER [('+' | '-') imaginary_number]
Node* Parser::parsePatternLiteral() {
  if (isAt(TokenKind::String) || isAt(TokenKind::FormatStart)) return parseStrings();
  const auto atImaginary = [&] { return isAt(TokenKind::Number) && toLower(getText(cursor_->span).back()) == 'j'; };
  const std::uint32_t begin = getOffset();
  Node* minus = isAt(TokenKind::Minus) ? parseOperator() : nullptr;
  if (!isAt(TokenKind::Number)) return failExpecting(minus ? "a number" : "a pattern");
  const bool imaginary = atImaginary();
  Node* number = parseConstant();
  if (minus) number = createNode(Kind::UnaryOp, begin, {minus, number});
  if (!isAt(TokenKind::Plus) && !isAt(TokenKind::Minus)) return number;
  if (imaginary) return fail(number->span, "a complex literal must start with a real number");
  Node* op = parseOperator();
  if (!atImaginary()) return failAtCursor("a pattern cannot calculate; only an imaginary number can follow here");
  return createNode(Kind::BinOp, begin, {number, op, parseConstant()});
}

// The items of a sequence pattern from its `first`, up to `closing` or a guard.
Node* Parser::parsePatternList(Node* first, TokenKind closing) {
  ListBuilder list(primaryStack_);
  list.add(first);
  while (accept(TokenKind::Comma) && !isAt(closing) && !isAt(TokenKind::If)) list.add(parseStarOrPattern());
  return list.take(arena_);
}

// group_pattern | sequence_pattern
Node* Parser::parseBracketedPattern() {
  const TokenKind closing = isAt(TokenKind::LeftParen) ? TokenKind::RightParen : TokenKind::RightBracket;
  const std::uint32_t begin = advance().span.begin;
  if (accept(closing)) return createNode(Kind::MatchSequence, begin, {createEmptyList()});
  Node* first = parseStarOrPattern();
  if (isAt(TokenKind::RightParen)) {
    if (first->kind == Kind::MatchStar) return failExpecting("','");
    advance();
    return first;
  }
  Node* patterns = parsePatternList(first, closing);
  expect(closing);
  return createNode(Kind::MatchSequence, begin, {patterns});
}

// '{' ((literal_expr | attr) ':' pattern)* ['**' pattern_capture_target] '}', with commas
Node* Parser::parseMappingPattern() {
  const std::uint32_t begin = advance().span.begin;
  ListBuilder keys(secondaryStack_);
  ListBuilder patterns(primaryStack_);
  Node* rest = nullptr;
  while (!isAt(TokenKind::RightBrace) && !rest) {
    if (accept(TokenKind::DoubleStar)) {
      rest = parseCaptureName();
    } else {
      if (isAt(TokenKind::Name) && isNext(TokenKind::Dot)) {
        keys.add(parseDottedValue());
      } else {
        keys.add(isAt(TokenKind::None) || isAt(TokenKind::True) || isAt(TokenKind::False) ? parseConstant()
                                                                                          : parsePatternLiteral());
      }
      expect(TokenKind::Colon);
      patterns.add(parsePattern());
    }
    if (!accept(TokenKind::Comma)) break;
  }
  expect(TokenKind::RightBrace);
  return createNode(Kind::MatchMapping, begin, {keys.take(arena_), patterns.take(arena_), rest});
}

// name_or_attr '(' pattern* (NAME '=' pattern)* ')', with commas
Node* Parser::parseClassPattern(Node* cls) {
  advance();
  const auto atKeyword = [&] { return isAt(TokenKind::Name) && isNext(TokenKind::Assign); };
  ListBuilder patterns(primaryStack_);
  bool hasMore = true;
  // After a positional pattern, CPython's grammar takes the `_` of `_=x` for another.
  while (hasMore && !isAt(TokenKind::RightParen) && (!atKeyword() || (isAtWord("_") && !patterns.empty()))) {
    patterns.add(parsePattern());
    hasMore = accept(TokenKind::Comma);
  }
  Node* positional = patterns.take(arena_);
  ListBuilder names(secondaryStack_);
  while (hasMore && !isAt(TokenKind::RightParen)) {
    if (!atKeyword()) fail(parsePattern()->span, "positional patterns follow keyword patterns");
    names.add(parseIdentifier());
    advance();
    patterns.add(parsePattern());
    hasMore = accept(TokenKind::Comma);
  }
  expect(TokenKind::RightParen);
  return createNode(Kind::MatchClass, cls->span.begin, {cls, positional, names.take(arena_), patterns.take(arena_)});
}

}  // namespace pyfence::syntax
