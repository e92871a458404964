// Functions, lambdas and classes, with their parameters.
#include "syntax/parser.h"

namespace pyfence::syntax {

// ('@' named_expression NEWLINE)* (function_def | class_def)
Node* Parser::parseDefinition() {
  ListBuilder decorators(primaryStack_);
  while (accept(TokenKind::At)) {
    decorators.add(parseNamedExpression());
    if (!accept(TokenKind::Newline)) failExpecting("the end of the line");
  }
  Node* list = decorators.take(arena_);
  return isAt(TokenKind::Class) ? parseClassDefinition(list) : parseFunctionDefinition(list);
}

// ['async'] 'def' NAME [type_params] '(' [params] ')' ['->' expression] block
Node* Parser::parseFunctionDefinition(Node* decorators) {
  const std::uint32_t begin = getOffset();
  const Kind kind = accept(TokenKind::Async) ? Kind::AsyncFunctionDef : Kind::FunctionDef;
  const Token& header = *cursor_;
  expect(TokenKind::Def);
  Node* name = parseIdentifier();
  Node* typeParameters = parseTypeParameters();
  expect(TokenKind::LeftParen);
  Node* signature = parseParameters(TokenKind::RightParen);
  Node* returns = accept(TokenKind::Arrow) ? parseExpression() : nullptr;
  return createNode(kind, begin, {name, signature, parseBlock(header), decorators, returns, typeParameters});
}

// 'class' NAME [type_params] ['(' [arguments] ')'] block
Node* Parser::parseClassDefinition(Node* decorators) {
  const Token& header = advance();
  Node* name = parseIdentifier();
  Node* typeParameters = parseTypeParameters();
  const Arguments bases =
      isAt(TokenKind::LeftParen) ? parseArguments(false) : Arguments{createEmptyList(), createEmptyList()};
  return createNode(Kind::ClassDef, header.span.begin,
                    {name, bases.positional, bases.keywords, parseBlock(header), decorators, typeParameters});
}

// 'lambda' [lambda_params] ':' expression
Node* Parser::parseLambda() {
  const DepthGuard depthGuard(*this);
  const std::uint32_t begin = advance().span.begin;
  Node* signature = parseParameters(TokenKind::Colon);
  if (isAt(TokenKind::FormatText)) return fail({begin, getOffset()}, "f-string: a lambda needs parentheses around it");
  return createNode(Kind::Lambda, begin, {signature, parseExpression()});
}

// [param+ '/'] param* ['*' [param] param*] ['**' param] `closing`, with commas between and an optional last one
Node* Parser::parseParameters(TokenKind closing) {
  const DepthGuard depthGuard(*this);
  const std::uint32_t begin = getOffset();
  const auto endItem = [&] {
    if (!isAt(closing) && !accept(TokenKind::Comma)) failMissing(closing);
  };
  const auto atPlain = [&] {
    return !isAt(closing) && !isAt(TokenKind::Star) && !isAt(TokenKind::DoubleStar) && !failure_;
  };
  ListBuilder names(primaryStack_);
  ListBuilder defaults(secondaryStack_);

  Node* positionalOnly = nullptr;
  for (; atPlain(); endItem()) {
    if (isAt(TokenKind::Slash)) {
      if (positionalOnly || names.empty()) failAtCursor("'/' may appear once, after at least one parameter");
      advance();
      positionalOnly = names.take(arena_);
      continue;
    }
    Node* added = parseParameter(closing, &Parser::parseExpression);
    names.add(added);
    if (isAt(TokenKind::Assign)) {
      defaults.add(parseParameterDefault());
    } else if (!defaults.empty() && (isAt(TokenKind::Comma) || isAt(closing))) {
      fail(added->span, "parameter without a default follows parameter with a default");
    }
  }
  Node* positional = names.take(arena_);
  Node* positionalDefaults = defaults.take(arena_);

  Node* rest = nullptr;
  if (isAt(TokenKind::Star)) {
    const Span star = advance().span;
    if (!isAt(TokenKind::Comma) && !isAt(closing)) rest = parseVariadicParameter(closing, &Parser::parseStarExpression);
    for (endItem(); atPlain(); endItem()) {
      names.add(parseParameter(closing, &Parser::parseExpression));
      defaults.add(isAt(TokenKind::Assign) ? parseParameterDefault() : nullptr);
    }
    if (isAt(TokenKind::Star)) failAtCursor("'*' may appear only once among the parameters");
    if (!rest && names.empty())
      fail(closing == TokenKind::Colon ? cursor_->span : star, "named parameters must follow a bare '*'");
  }

  Node* keywordRest = nullptr;
  if (accept(TokenKind::DoubleStar)) {
    keywordRest = parseVariadicParameter(closing, &Parser::parseExpression);
    endItem();
    if (!isAt(closing)) failAtCursor("no parameter can follow the '**' parameter");
  }
  const Span span{begin, getOffset() == begin ? begin : cursor_[-1].span.end};
  expect(closing);
  return arena_.createNode(Kind::arguments, span,
                           {positionalOnly ? positionalOnly : createEmptyList(), positional, rest, names.take(arena_),
                            defaults.take(arena_), keywordRest, positionalDefaults});
}

// param: NAME [':' annotation]
Node* Parser::parseParameter(TokenKind closing, Rule annotation) {
  const std::uint32_t begin = getOffset();
  return createNode(
      Kind::arg, begin,
      {parseIdentifier(), closing != TokenKind::Colon && accept(TokenKind::Colon) ? (this->*annotation)() : nullptr});
}

Node* Parser::parseVariadicParameter(TokenKind closing, Rule annotation) {
  Node* variadic = parseParameter(closing, annotation);
  return isAt(TokenKind::Assign) ? failAtCursor("a '*' or '**' parameter cannot have a default value") : variadic;
}

// default: '=' expression
Node* Parser::parseParameterDefault() {
  const Span sign = advance().span;
  return isAt(TokenKind::Comma) || isAt(TokenKind::RightParen) ? fail(sign, "expected a default value after '='")
                                                               : parseExpression();
}

// ['[' ','.type_param+ [','] ']']
Node* Parser::parseTypeParameters() {
  ListBuilder list(primaryStack_);
  if (accept(TokenKind::LeftBracket)) {
    list.add(parseTypeParameter());
    while (accept(TokenKind::Comma) && !isAt(TokenKind::RightBracket)) list.add(parseTypeParameter());
    expect(TokenKind::RightBracket);
  }
  return list.take(arena_);
}

// NAME [':' expression] ['=' expression] | '*' NAME ['=' star_expression] | '**' NAME ['=' expression]
Node* Parser::parseTypeParameter() {
  const std::uint32_t begin = getOffset();
  if (accept(TokenKind::Star)) {
    return createNode(Kind::TypeVarTuple, begin,
                      {parseIdentifier(), accept(TokenKind::Assign) ? parseStarExpression() : nullptr});
  }
  if (accept(TokenKind::DoubleStar)) {
    return createNode(Kind::ParamSpec, begin,
                      {parseIdentifier(), accept(TokenKind::Assign) ? parseExpression() : nullptr});
  }
  return createNode(Kind::TypeVar, begin,
                    {parseIdentifier(), accept(TokenKind::Colon) ? parseExpression() : nullptr,
                     accept(TokenKind::Assign) ? parseExpression() : nullptr});
}

}  // namespace pyfence::syntax
