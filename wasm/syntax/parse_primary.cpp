// Atoms, and the attributes, calls and subscripts that follow them.
#include "syntax/parser.h"

namespace pyfence::syntax {

// primary: atom ('.' NAME | '(' [arguments] ')' | '[' slices ']')*
Node* Parser::parsePrimary() {
  const std::uint32_t begin = getOffset();
  for (Node* value = parseAtom();;) {
    switch (cursor_->kind) {
      case TokenKind::Dot: value = parseAttribute(begin, value); break;
      case TokenKind::LeftParen: value = parseCall(begin, value); break;
      case TokenKind::LeftBracket: value = parseSubscript(begin, value); break;
      default: return value;
    }
  }
}

Node* Parser::parseAtom() {
  switch (cursor_->kind) {
    case TokenKind::Name: return parseName();
    case TokenKind::Number:
    case TokenKind::None:
    case TokenKind::True:
    case TokenKind::False:
    case TokenKind::Ellipsis: return parseConstant();
    case TokenKind::String:
    case TokenKind::FormatStart: return parseStrings();
    case TokenKind::LeftParen: return parseParenthesized();
    case TokenKind::LeftBracket: return parseListDisplay();
    case TokenKind::LeftBrace: return parseBraceDisplay();
    default: return failExpecting("an expression");
  }
}

Node* Parser::parseName() {
  Node* id = parseIdentifier();
  return arena_.createNode(Kind::Name, id->span, {id});
}

Node* Parser::parseConstant() {
  const Span span = advance().span;
  return arena_.createNode(Kind::Constant, span, {createLiteral(span, getText(span)), nullptr});
}

Node* Parser::parseAttribute(std::uint32_t begin, Node* value) {
  advance();
  return createNode(Kind::Attribute, begin, {value, parseIdentifier()});
}

Node* Parser::parseCall(std::uint32_t begin, Node* function) {
  const DepthGuard depthGuard(*this);
  const Arguments arguments = parseArguments(true);
  return createNode(Kind::Call, begin, {function, arguments.positional, arguments.keywords});
}

// '(' [','.argument+ [',']] ')' | genexp
Parser::Arguments Parser::parseArguments(bool allowGenerator) {
  const std::uint32_t begin = advance().span.begin;
  ListBuilder positional(primaryStack_);
  ListBuilder keywords(secondaryStack_);
  bool unpackedKeywords = false;
  bool hasMisplacedArgument = false;
  while (!isAt(TokenKind::RightParen)) {
    if (isAt(TokenKind::DoubleStar) || (isAt(TokenKind::Name) && isNext(TokenKind::Assign))) {
      unpackedKeywords |= isAt(TokenKind::DoubleStar);
      keywords.add(parseKeywordArgument());
    } else {
      if (isAt(TokenKind::Star) && unpackedKeywords)
        fail(cursor_[-1].span, "'*' unpacking cannot follow '**' unpacking");
      const bool followsKeyword = !isAt(TokenKind::Star) && !keywords.empty();
      Node* argument = parsePositionalArgument();
      hasMisplacedArgument |= followsKeyword;
      if (isAtComprehension()) {
        Node* clauses = parseGenerators(*argument);
        if (allowGenerator && positional.empty() && keywords.empty() && !isAt(TokenKind::Comma)) {
          expect(TokenKind::RightParen);
          positional.add(createNode(Kind::GeneratorExp, begin, {argument, clauses}));
          return {positional.take(arena_), createEmptyList()};
        }
        fail(argument->span, "a generator expression must be parenthesized unless it is the only argument of a call");
      }
      positional.add(argument);
    }
    if (!accept(TokenKind::Comma)) break;
  }
  if (hasMisplacedArgument) failAtCursor("positional argument follows keyword argument");
  expect(TokenKind::RightParen);
  return {positional.take(arena_), keywords.take(arena_)};
}

// '*' expression | assignment_expression | expression
Node* Parser::parsePositionalArgument() {
  Node* value = isAt(TokenKind::Star) ? parseStarred(&Parser::parseExpression) : parseWalrusOrExpression();
  if (!isAt(TokenKind::Assign)) return value;
  return failOnExpression(*value, "{} cannot be the name of a keyword argument; to compare, write '=='");
}

// NAME '=' expression | '**' expression
Node* Parser::parseKeywordArgument() {
  const std::uint32_t begin = getOffset();
  Node* keyword = isAt(TokenKind::Name) ? parseIdentifier() : nullptr;
  const Span lead{begin, advance().span.end};
  if (keyword && (isAt(TokenKind::Comma) || isAt(TokenKind::RightParen)))
    return fail(lead, "expected the argument's value after '='");
  Node* value = parseExpression();
  if (keyword && isAtComprehension()) return fail(lead, "invalid syntax: maybe you meant '==' instead of '='?");
  return createNode(Kind::keyword, begin, {keyword, value});
}

// '[' (slice | ','.(slice | starred_expression)+ [',']) ']'
Node* Parser::parseSubscript(std::uint32_t begin, Node* value) {
  const DepthGuard depthGuard(*this);
  advance();
  const std::uint32_t indexBegin = getOffset();
  Node* index = parseSlice();
  if (isAt(TokenKind::Comma) || index->kind == Kind::Starred) {
    ListBuilder list(primaryStack_);
    list.add(index);
    while (accept(TokenKind::Comma) && !isAt(TokenKind::RightBracket)) list.add(parseSlice());
    index = createNode(Kind::Tuple, indexBegin, {list.take(arena_)});
  }
  expect(TokenKind::RightBracket);
  return createNode(Kind::Subscript, begin, {value, index});
}

// [expression] ':' [expression] [':' [expression]] | named_expression | '*' expression
Node* Parser::parseSlice() {
  if (isAt(TokenKind::Star)) return parseStarred(&Parser::parseExpression);
  if (isAt(TokenKind::Name) && isNext(TokenKind::Walrus)) return parseNamedExpression();
  const std::uint32_t begin = getOffset();
  Node* lower = isAt(TokenKind::Colon) ? nullptr : parseNamedExpression();
  if (!accept(TokenKind::Colon)) return lower;
  Node* upper = isAtExpression() ? parseExpression() : nullptr;
  return createNode(Kind::Slice, begin,
                    {lower, upper, accept(TokenKind::Colon) && isAtExpression() ? parseExpression() : nullptr});
}

}  // namespace pyfence::syntax
