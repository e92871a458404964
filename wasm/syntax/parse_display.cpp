// Bracketed expressions: groups, tuples, lists, sets, dicts and comprehensions.
#include "syntax/parser.h"

namespace pyfence::syntax {

// tuple | group | genexp
Node* Parser::parseParenthesized() {
  const std::uint32_t begin = advance().span.begin;
  if (accept(TokenKind::RightParen)) return createNode(Kind::Tuple, begin, {createEmptyList()});
  const bool yields = isAt(TokenKind::Yield);
  Node* first = yields ? parseYieldExpression() : parseStarNamedExpression();
  if (!yields && isAt(TokenKind::Comma)) return parseElements(Kind::Tuple, begin, first, TokenKind::RightParen);
  if (!yields && isAtComprehension())
    return parseComprehension(Kind::GeneratorExp, begin, first, TokenKind::RightParen);
  expect(TokenKind::RightParen);
  return first->kind == Kind::Starred ? fail(first->span, "cannot use a starred expression here") : first;
}

// list | listcomp
Node* Parser::parseListDisplay() {
  const DepthGuard depthGuard(*this);
  const std::uint32_t begin = advance().span.begin;
  if (accept(TokenKind::RightBracket)) return createNode(Kind::List, begin, {createEmptyList()});
  Node* first = parseStarNamedExpression();
  if (isAtComprehension()) return parseComprehension(Kind::ListComp, begin, first, TokenKind::RightBracket);
  return parseElements(Kind::List, begin, first, TokenKind::RightBracket);
}

// dict | set | dictcomp | setcomp
Node* Parser::parseBraceDisplay() {
  const DepthGuard depthGuard(*this);
  const std::uint32_t begin = advance().span.begin;
  if (accept(TokenKind::RightBrace)) return createNode(Kind::Dict, begin, {createEmptyList(), createEmptyList()});
  if (isAt(TokenKind::DoubleStar)) return parseDictDisplay(begin, nullptr);
  const bool canBeKey = !isAt(TokenKind::Star) && !isNext(TokenKind::Walrus);
  Node* first = parseStarNamedExpression();
  if (canBeKey && isAt(TokenKind::Colon)) return parseDictDisplay(begin, first);
  if (isAtComprehension()) return parseComprehension(Kind::SetComp, begin, first, TokenKind::RightBrace);
  return parseElements(Kind::Set, begin, first, TokenKind::RightBrace);
}

// The rest of a dict or dictcomp after its first key. A null key stands for '**'.
Node* Parser::parseDictDisplay(std::uint32_t begin, Node* firstKey) {
  Node* firstValue = parseDictValue(firstKey);
  if (isAtComprehension()) {
    if (!firstKey) return fail(firstValue->span, "'**' unpacking cannot be used in a dict comprehension");
    Node* clauses = parseGenerators(*firstValue);
    expect(TokenKind::RightBrace);
    return createNode(Kind::DictComp, begin, {firstKey, firstValue, clauses});
  }
  ListBuilder keys(secondaryStack_);
  ListBuilder values(primaryStack_);
  keys.add(firstKey);
  values.add(firstValue);
  while (accept(TokenKind::Comma) && !isAt(TokenKind::RightBrace)) {
    Node* key = isAt(TokenKind::DoubleStar) ? nullptr : parseExpression();
    keys.add(key);
    values.add(parseDictValue(key));
  }
  expect(TokenKind::RightBrace);
  return createNode(Kind::Dict, begin, {keys.take(arena_), values.take(arena_)});
}

// ':' expression | '**' bitwise_or
Node* Parser::parseDictValue(const Node* key) {
  if (key && !isAt(TokenKind::Colon)) return fail(key->span, "':' expected after dictionary key");
  const Span sign = advance().span;
  if (!key) return parseBitwiseOr();
  if (isAt(TokenKind::Comma) || isAt(TokenKind::RightBrace))
    return fail(sign, "expected a value after the dictionary key and ':'");
  return parseExpression();
}

// The rest of a tuple, list or set after its first element.
Node* Parser::parseElements(Kind kind, std::uint32_t begin, Node* first, TokenKind closing) {
  ListBuilder list(primaryStack_);
  list.add(first);
  while (accept(TokenKind::Comma) && !isAt(closing) && !isAtComprehension()) list.add(parseStarNamedExpression());
  if (isAtComprehension() && kind != Kind::Tuple) {
    fail(first->span, "did you forget parentheses around the comprehension's element?");
  }
  expect(closing);
  return createNode(kind, begin, {list.take(arena_)});
}

Node* Parser::parseComprehension(Kind kind, std::uint32_t begin, Node* element, TokenKind closing) {
  Node* clauses = parseGenerators(*element);
  expect(closing);
  return createNode(kind, begin, {element, clauses});
}

// (['async'] 'for' star_targets 'in' disjunction ('if' disjunction)*)+
Node* Parser::parseGenerators(const Node& element) {
  const DepthGuard depthGuard(*this);
  ListBuilder clauses(primaryStack_);
  while (isAtComprehension()) {
    const Span first = cursor_->span;
    const bool async = accept(TokenKind::Async);
    advance();
    Node* variables = parseTargets();
    expect(TokenKind::In);
    Node* iterable = parseDisjunction();
    ListBuilder conditions(primaryStack_);
    while (accept(TokenKind::If)) conditions.add(parseDisjunction());
    clauses.add(createNode(Kind::comprehension, first.begin,
                           {variables, iterable, conditions.take(arena_), createLiteral(first, async ? "1" : "0")}));
  }
  if (element.kind == Kind::Starred) fail(element.span, "'*' unpacking cannot be used in a comprehension");
  return clauses.take(arena_);
}

}  // namespace pyfence::syntax
