// Compound statements, other than definitions and `match`.
#include "syntax/line_index.h"
#include "syntax/parser.h"

namespace pyfence::syntax {

// ':' (NEWLINE INDENT statement+ DEDENT | simple_stmts)
Node* Parser::parseBlock(const Token& header) {
  const DepthGuard depthGuard(*this);
  ListBuilder body(primaryStack_);
  if (parseBlockStart(header)) {
    while (!accept(TokenKind::Dedent) && !failure_) parseStatement(body);
  } else {
    parseSimpleStatements(body);
  }
  return body.take(arena_);
}

// Returns false if the block is on the header's line.
bool Parser::parseBlockStart(const Token& header) {
  expect(TokenKind::Colon);
  if (!accept(TokenKind::Newline)) return false;
  if (!accept(TokenKind::Indent)) {
    failAtCursor("expected an indented block after '" + std::string(getText(header.span)) + "' on line " +
                 std::to_string(LineIndex(source_).getLineNumber(header.span.begin)));
  }
  return true;
}

Node* Parser::parseOptionalBlock(TokenKind keyword) {
  return isAt(keyword) ? parseBlock(advance()) : createEmptyList();
}

// ('if' | 'elif') named_expression block [elif_stmt | else_block]
Node* Parser::parseIfStatement() {
  const Token& header = advance();
  Node* test = parseNamedExpression();
  Node* body = parseBlock(header);
  if (!isAt(TokenKind::Elif))
    return createNode(Kind::If, header.span.begin, {test, body, parseOptionalBlock(TokenKind::Else)});
  const DepthGuard depthGuard(*this);
  ListBuilder rest(primaryStack_);
  rest.add(parseIfStatement());
  return createNode(Kind::If, header.span.begin, {test, body, rest.take(arena_)});
}

// 'while' named_expression block [else_block]
Node* Parser::parseWhileStatement() {
  const Token& header = advance();
  return createNode(Kind::While, header.span.begin,
                    {parseNamedExpression(), parseBlock(header), parseOptionalBlock(TokenKind::Else)});
}

// ['async'] 'for' star_targets 'in' star_expressions block [else_block]
Node* Parser::parseForStatement() {
  const std::uint32_t begin = getOffset();
  const Kind kind = accept(TokenKind::Async) ? Kind::AsyncFor : Kind::For;
  const Token& header = advance();
  Node* variables = parseTargets();
  expect(TokenKind::In);
  return createNode(kind, begin,
                    {variables, parseStarExpressions(), parseBlock(header), parseOptionalBlock(TokenKind::Else)});
}

// ['async'] 'with' ('(' ','.with_item+ [','] ')' | ','.with_item+) block
Node* Parser::parseWithStatement() {
  const std::uint32_t begin = getOffset();
  const Kind kind = accept(TokenKind::Async) ? Kind::AsyncWith : Kind::With;
  const Token& header = advance();
  const Token* start = cursor_;
  std::optional<Failure> firstFailure;
  if (isAt(TokenKind::LeftParen)) {
    Node* items = parseParenthesizedWithItems();
    if (!failure_) return createNode(kind, begin, {items, parseBlock(header)});
    firstFailure = backtrack(start);
  }
  Node* items = parseSeparated(&Parser::parseWithItem);
  if (failure_ && firstFailure && firstFailure->furthestToken > failure_->furthestToken) failure_ = firstFailure;
  return createNode(kind, begin, {items, parseBlock(header)});
}

Node* Parser::parseParenthesizedWithItems() {
  advance();
  ListBuilder items(primaryStack_);
  items.add(parseWithItem());
  while (accept(TokenKind::Comma) && !isAt(TokenKind::RightParen)) items.add(parseWithItem());
  expect(TokenKind::RightParen);
  if (!isAt(TokenKind::Colon)) failMissing(TokenKind::Colon);
  return items.take(arena_);
}

// with_item: expression ['as' star_target]
Node* Parser::parseWithItem() {
  const std::uint32_t begin = getOffset();
  return createNode(
      Kind::withitem, begin,
      {parseExpression(), accept(TokenKind::As) ? convertToTarget(parseStarExpression(), Context::Store) : nullptr});
}

// 'try' block (finally_block | except_block+ [else_block] [finally_block])
Node* Parser::parseTryStatement() {
  const Token& header = advance();
  Node* body = parseBlock(header);
  if (!isAt(TokenKind::Except) && !isAt(TokenKind::Finally))
    return failAtCursor("expected 'except' or 'finally' block");
  const bool star = isAt(TokenKind::Except) && isNext(TokenKind::Star);
  ListBuilder handlers(primaryStack_);
  while (isAt(TokenKind::Except)) handlers.add(parseExceptHandler(star));
  return createNode(
      star ? Kind::TryStar : Kind::Try, header.span.begin,
      {body, handlers.take(arena_), parseOptionalBlock(TokenKind::Else), parseOptionalBlock(TokenKind::Finally)});
}

// 'except' ['*'] [expression 'as' NAME | expressions] block
Node* Parser::parseExceptHandler(bool star) {
  const Token& header = advance();
  if (accept(TokenKind::Star) != star)
    return fail(header.span, "cannot have both 'except' and 'except*' on the same 'try'");
  Node* type = nullptr;
  if (star || (!isAt(TokenKind::Colon) && !isAt(TokenKind::Newline))) {
    const std::uint32_t begin = getOffset();
    type = parseExpression();
    if (isAt(TokenKind::Comma)) {
      type = parseBareTuple(begin, type, &Parser::parseExpression);
      if (isAt(TokenKind::As))
        return fail(type->span, "multiple exception types must be parenthesized when using 'as'");
    }
  }
  return createNode(Kind::ExceptHandler, header.span.begin,
                    {type, parseIdentifierOrNull(TokenKind::As), parseBlock(header)});
}

Node* Parser::parseAsyncStatement() {
  if (isNext(TokenKind::For)) return parseForStatement();
  if (isNext(TokenKind::With)) return parseWithStatement();
  return parseDefinition();
}

}  // namespace pyfence::syntax
