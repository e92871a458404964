// Expressions from the lowest precedence up to the operators.
#include "syntax/parser.h"

namespace pyfence::syntax {

// A starred expression counts.
bool Parser::isAtExpression() const {
  switch (cursor_->kind) {
    case TokenKind::Name:
    case TokenKind::Number:
    case TokenKind::String:
    case TokenKind::FormatStart:
    case TokenKind::None:
    case TokenKind::True:
    case TokenKind::False:
    case TokenKind::Ellipsis:
    case TokenKind::LeftParen:
    case TokenKind::LeftBracket:
    case TokenKind::LeftBrace:
    case TokenKind::Plus:
    case TokenKind::Minus:
    case TokenKind::Tilde:
    case TokenKind::Star:
    case TokenKind::Not:
    case TokenKind::Lambda:
    case TokenKind::Await: return true;
    default: return false;
  }
}

// item | item ',' [','.item+ [',']]
Node* Parser::parseTupleOr(Rule item) {
  const std::uint32_t begin = getOffset();
  Node* first = (this->*item)();
  return isAt(TokenKind::Comma) ? parseBareTuple(begin, first, item) : first;
}

Node* Parser::parseBareTuple(std::uint32_t begin, Node* first, Rule item) {
  ListBuilder list(primaryStack_);
  list.add(first);
  while (accept(TokenKind::Comma) && isAtExpression()) list.add((this->*item)());
  return createNode(Kind::Tuple, begin, {list.take(arena_)});
}

// '*' operand
Node* Parser::parseStarred(Rule operand) {
  const std::uint32_t begin = advance().span.begin;
  return createNode(Kind::Starred, begin, {(this->*operand)()});
}

// 'yield' 'from' expression | 'yield' [star_expressions]
Node* Parser::parseYieldExpression() {
  const std::uint32_t begin = advance().span.begin;
  if (accept(TokenKind::From)) return createNode(Kind::YieldFrom, begin, {parseExpression()});
  return createNode(Kind::Yield, begin, {isAtExpression() ? parseStarExpressions() : nullptr});
}

// named_expression, where '=' cannot follow
Node* Parser::parseNamedExpression() {
  Node* value = parseWalrusOrExpression();
  if (isAt(TokenKind::Assign) || isAt(TokenKind::Walrus)) diagnoseAssignment(*value);
  return value;
}

// NAME ':=' expression | expression
Node* Parser::parseWalrusOrExpression() {
  if (!isAt(TokenKind::Name) || !isNext(TokenKind::Walrus)) return parseExpression();
  const std::uint32_t begin = getOffset();
  Node* variable = convertToTarget(parseName(), Context::Store);
  advance();
  return createNode(Kind::NamedExpr, begin, {variable, parseExpression()});
}

// expression: disjunction ['if' disjunction 'else' expression] | lambdef
Node* Parser::parseExpression() {
  if (isAt(TokenKind::Lambda)) return parseLambda();
  const Token* first = cursor_;
  Node* value = parseDisjunction();
  if (isAt(TokenKind::If)) return parseConditional(first->span.begin, value);
  if (isAtExpression()) diagnoseAdjacent(first, *value);
  return value;
}

Node* Parser::parseConditional(std::uint32_t begin, Node* body) {
  const DepthGuard depthGuard(*this);
  advance();
  Node* test = parseDisjunction();
  if (!isAt(TokenKind::Else) && !isAt(TokenKind::Colon))
    return fail(body->span, "expected 'else' after 'if' expression");
  expect(TokenKind::Else);
  return createNode(Kind::IfExp, begin, {test, body, parseExpression()});
}

// Everything from `disjunction` to `power` whose operators have at least `minPrecedence`.
Node* Parser::parseOperation(Precedence minPrecedence) {
  const std::uint32_t begin = getOffset();
  const bool prefixed = isAt(TokenKind::Minus) || isAt(TokenKind::Not) || isAt(TokenKind::Plus) ||
                        isAt(TokenKind::Tilde) || isAt(TokenKind::Await);
  Node* left = prefixed ? parsePrefixOperation(minPrecedence) : parsePrimary();
  for (;;) {
    const Precedence precedence = getInfixPrecedence(cursor_->kind);
    if (precedence < minPrecedence || (isAt(TokenKind::Not) && !isNext(TokenKind::In))) return left;
    if (precedence < Precedence::Compare) {
      left = parseBooleanOperation(begin, left);
    } else if (precedence == Precedence::Compare) {
      left = parseComparison(begin, left);
    } else {
      left = parseBinaryOperation(begin, left);
    }
  }
}

// 'not' inversion | ('+' | '-' | '~') factor | 'await' primary
Node* Parser::parsePrefixOperation(Precedence minPrecedence) {
  const DepthGuard depthGuard(*this);
  const std::uint32_t begin = getOffset();
  if (accept(TokenKind::Await)) return createNode(Kind::Await, begin, {parsePrimary()});
  const Precedence precedence = isAt(TokenKind::Not) ? Precedence::Not : Precedence::Unary;
  if (precedence < minPrecedence) return failAtCursor("'not' after an operator must be parenthesized");
  return createNode(Kind::UnaryOp, begin, {parseOperator(), parseOperation(precedence)});
}

Node* Parser::parseBinaryOperation(std::uint32_t begin, Node* left) {
  const DepthGuard depthGuard(*this);
  const Precedence right =
      isAt(TokenKind::DoubleStar) ? Precedence::Unary : getNextPrecedence(getInfixPrecedence(cursor_->kind));
  return createNode(Kind::BinOp, begin, {left, parseOperator(), parseOperation(right)});
}

Node* Parser::parseBooleanOperation(std::uint32_t begin, Node* left) {
  const DepthGuard depthGuard(*this);
  const TokenKind kind = cursor_->kind;
  Node* op = arena_.createLeaf(Kind::Operator, cursor_->span, getSpelling(kind));
  ListBuilder values(primaryStack_);
  values.add(left);
  while (accept(kind)) values.add(parseOperation(getNextPrecedence(getInfixPrecedence(kind))));
  return createNode(Kind::BoolOp, begin, {op, values.take(arena_)});
}

Node* Parser::parseComparison(std::uint32_t begin, Node* left) {
  const DepthGuard depthGuard(*this);
  ListBuilder operators(secondaryStack_);
  ListBuilder operands(primaryStack_);
  while (getInfixPrecedence(cursor_->kind) == Precedence::Compare && (!isAt(TokenKind::Not) || isNext(TokenKind::In))) {
    const bool twoWords = isAt(TokenKind::Not) || (isAt(TokenKind::Is) && isNext(TokenKind::Not));
    Node* op = parseOperator();
    if (twoWords) {
      op->text = isAt(TokenKind::In) ? "not in" : "is not";
      op->span.end = advance().span.end;
    }
    operators.add(op);
    operands.add(parseBitwiseOr());
  }
  return createNode(Kind::Compare, begin, {left, operators.take(arena_), operands.take(arena_)});
}

Node* Parser::parseOperator() {
  const Span span = advance().span;
  return arena_.createLeaf(Kind::Operator, span, getText(span));
}

}  // namespace pyfence::syntax
