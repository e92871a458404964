// Simple statements.
#include <algorithm>

#include "syntax/parser.h"

namespace pyfence::syntax {
namespace {

constexpr std::string_view kFutureFeatures[] = {
    "absolute_import", "annotations",    "division",         "generator_stop", "generators",
    "nested_scopes",   "print_function", "unicode_literals", "with_statement",
};

std::span<Node*> getFutureFeatures(const Node& statement) {
  const bool future = statement.kind == Kind::ImportFrom && statement.getText(Field::module) == "__future__" &&
                      statement.getText(Field::level) == "0";
  return future ? statement.getItems(Field::names) : std::span<Node*>();
}

bool isDocstring(const Node& statement) { return statement.kind == Kind::Expr && isText(*statement[Field::value]); }

bool isSingleTarget(const Node& node) {
  return node.kind == Kind::Name || node.kind == Kind::Attribute || node.kind == Kind::Subscript;
}

// CPython's grammar takes the `(a)` of `(a).b: int` for the whole target, and then fails.
bool startsWithParenthesizedTarget(const Node& target) {
  for (const Node* part = &target; part->kind != Kind::Name;) {
    if (!isSingleTarget(*part) && part->kind != Kind::Call) return false;
    part = part->children.front();
    if (part->span.begin != target.span.begin) return isSingleTarget(*part);
  }
  return false;
}

}  // namespace

// statement: compound_stmt | simple_stmts
void Parser::parseStatement(ListBuilder& body) {
  switch (cursor_->kind) {
    case TokenKind::If: return body.add(parseIfStatement());
    case TokenKind::While: return body.add(parseWhileStatement());
    case TokenKind::For: return body.add(parseForStatement());
    case TokenKind::With: return body.add(parseWithStatement());
    case TokenKind::Try: return body.add(parseTryStatement());
    case TokenKind::Async: return body.add(parseAsyncStatement());
    case TokenKind::At:
    case TokenKind::Def:
    case TokenKind::Class: return body.add(parseDefinition());
    default:
      if (Node* match = isAtWord("match") ? parseMatchStatementOrNull() : nullptr) return body.add(match);
      return parseSimpleStatements(body);
  }
}

// simple_stmts: ';'.simple_stmt+ [';'] NEWLINE
void Parser::parseSimpleStatements(ListBuilder& body) {
  body.add(parseSimpleStatement());
  while (accept(TokenKind::Semicolon) && !isAt(TokenKind::Newline)) body.add(parseSimpleStatement());
  if (!accept(TokenKind::Newline)) failExpecting("the end of the line");
}

Node* Parser::parseSimpleStatement() {
  const std::uint32_t begin = getOffset();
  switch (cursor_->kind) {
    case TokenKind::Pass: advance(); return createNode(Kind::Pass, begin, {});
    case TokenKind::Break: advance(); return createNode(Kind::Break, begin, {});
    case TokenKind::Continue: advance(); return createNode(Kind::Continue, begin, {});
    case TokenKind::Global:
      advance();
      return createNode(Kind::Global, begin, {parseSeparated(&Parser::parseIdentifier)});
    case TokenKind::Nonlocal:
      advance();
      return createNode(Kind::Nonlocal, begin, {parseSeparated(&Parser::parseIdentifier)});
    case TokenKind::Import:
      advance();
      return createNode(Kind::Import, begin, {parseSeparated(&Parser::parseModuleAlias)});
    case TokenKind::Return:
      advance();
      return createNode(Kind::Return, begin, {isAtExpression() ? parseStarExpressions() : nullptr});
    case TokenKind::Assert:
      advance();
      return createNode(Kind::Assert, begin,
                        {parseExpression(), accept(TokenKind::Comma) ? parseExpression() : nullptr});
    case TokenKind::Raise: return parseRaiseStatement();
    case TokenKind::Del: return parseDeleteStatement();
    case TokenKind::From: return parseImportFrom();
    case TokenKind::Elif:
    case TokenKind::Else: return failExpecting("a statement (this clause must line up with its 'if')");
    case TokenKind::Except:
    case TokenKind::Finally: return failExpecting("a statement (this clause must line up with its 'try')");
    default: return isNext(TokenKind::Name) && isAtWord("type") ? parseTypeAlias() : parseExpressionStatement();
  }
}

// assignment | star_expressions | yield_expr
Node* Parser::parseExpressionStatement() {
  const Token* first = cursor_;
  const std::uint32_t begin = getOffset();
  Node* value = parseAssignedValue();
  if (isAt(TokenKind::Colon)) return parseAnnotatedAssignment(first, value);
  if (isAt(TokenKind::AugmentedAssign)) {
    if (!isSingleTarget(*value)) return failOnExpression(*value, "{} cannot be the target of an augmented assignment");
    const Span sign = advance().span;
    Node* op = arena_.createLeaf(Kind::Operator, sign, getText({sign.begin, sign.end - 1}));
    return createNode(Kind::AugAssign, begin, {convertToTarget(value, Context::Store), op, parseAssignedValue()});
  }
  if (!isAt(TokenKind::Assign)) return createNode(Kind::Expr, begin, {value});
  ListBuilder targets(primaryStack_);
  while (isAt(TokenKind::Assign)) {
    targets.add(convertToTarget(value, Context::Store));
    advance();
    value = parseAssignedValue();
  }
  return createNode(Kind::Assign, begin, {targets.take(arena_), value});
}

// single_target ':' expression ['=' annotated_rhs]
Node* Parser::parseAnnotatedAssignment(const Token* first, Node* target) {
  const Token* colon = cursor_;
  advance();
  if (!isSingleTarget(*target) || startsWithParenthesizedTarget(*target)) {
    if (isAtExpression()) return failOnExpression(*target, "{} cannot be annotated; only a single target can");
    cursor_ = colon;
    return failExpecting("the end of the line");
  }
  const bool simple = target->kind == Kind::Name && first->kind == TokenKind::Name;
  return createNode(
      Kind::AnnAssign, first->span.begin,
      {convertToTarget(target, Context::Store), parseExpression(),
       accept(TokenKind::Assign) ? parseAssignedValue() : nullptr, createLiteral(target->span, simple ? "1" : "0")});
}

// annotated_rhs: yield_expr | star_expressions
Node* Parser::parseAssignedValue() { return isAt(TokenKind::Yield) ? parseYieldExpression() : parseStarExpressions(); }

// 'raise' [expression ['from' expression]]
Node* Parser::parseRaiseStatement() {
  const std::uint32_t begin = advance().span.begin;
  Node* exception = isAtExpression() ? parseExpression() : nullptr;
  return createNode(Kind::Raise, begin,
                    {exception, exception && accept(TokenKind::From) ? parseExpression() : nullptr});
}

// 'del' ','.del_target+ [',']
Node* Parser::parseDeleteStatement() {
  const std::uint32_t begin = advance().span.begin;
  ListBuilder targets(primaryStack_);
  targets.add(convertToTarget(parseStarExpression(), Context::Del));
  while (accept(TokenKind::Comma) && isAtExpression())
    targets.add(convertToTarget(parseStarExpression(), Context::Del));
  return createNode(Kind::Delete, begin, {targets.take(arena_)});
}

// 'from' ('.' | '...')* [dotted_name] 'import' ('*' | import_from_as_names | '(' import_from_as_names [','] ')')
Node* Parser::parseImportFrom() {
  const Span keyword = advance().span;
  std::uint32_t level = 0;
  while (isAt(TokenKind::Dot) || isAt(TokenKind::Ellipsis)) level += advance().kind == TokenKind::Dot ? 1 : 3;
  Node* from = level > 0 && isAt(TokenKind::Import) ? nullptr : parseDottedName();
  expect(TokenKind::Import);
  ListBuilder names(primaryStack_);
  if (isAt(TokenKind::Star)) {
    const Span star = advance().span;
    names.add(createNode(Kind::alias, star.begin, {arena_.createLeaf(Kind::Identifier, star, "*"), nullptr}));
  } else {
    const bool enclosed = accept(TokenKind::LeftParen);
    names.add(parseMemberAlias());
    while (accept(TokenKind::Comma) && !(enclosed && isAt(TokenKind::RightParen))) names.add(parseMemberAlias());
    if (enclosed) expect(TokenKind::RightParen);
  }
  Node* result = createNode(Kind::ImportFrom, keyword.begin,
                            {from, names.take(arena_), createLiteral(keyword, arena_.copyText(std::to_string(level)))});
  for (const Node* feature : getFutureFeatures(*result)) {
    if (feature->getText(Field::name) != "barry_as_FLUFL") continue;
    return fail(feature->span, "'barry_as_FLUFL' changes the grammar and is not supported");
  }
  return result;
}

// Like `ast.parse`, this looks only at the imports that open the module. compile() rejects later ones.
void Parser::checkFutureFeatures(std::span<Node* const> body) {
  if (!body.empty() && isDocstring(*body.front())) body = body.subspan(1);
  for (const Node* leading : body) {
    const auto features = getFutureFeatures(*leading);
    if (features.empty()) return;
    for (const Node* feature : features) {
      const std::string_view featureName = feature->getText(Field::name);
      if (std::ranges::contains(kFutureFeatures, featureName)) continue;
      fail(feature->span, "future feature '" + std::string(featureName) + "' is not defined");
      return;
    }
  }
}

// dotted_as_name: dotted_name ['as' NAME]
Node* Parser::parseModuleAlias() {
  const std::uint32_t begin = getOffset();
  Node* alias = createNode(Kind::alias, begin, {parseDottedName(), parseIdentifierOrNull(TokenKind::As)});
  return isAt(TokenKind::From) ? failAtCursor("invalid syntax: write 'from MODULE import NAME'") : alias;
}

// import_from_as_name: NAME ['as' NAME]
Node* Parser::parseMemberAlias() {
  const std::uint32_t begin = getOffset();
  return createNode(Kind::alias, begin, {parseIdentifier(), parseIdentifierOrNull(TokenKind::As)});
}

// dotted_name: '.'.NAME+
Node* Parser::parseDottedName() {
  Node* dottedName = parseIdentifier();
  if (!isAt(TokenKind::Dot)) return dottedName;
  std::string text(dottedName->text);
  while (const Node* part = parseIdentifierOrNull(TokenKind::Dot)) {
    (text += '.') += part->text;
    dottedName->span.end = part->span.end;
  }
  dottedName->text = arena_.copyText(text);
  return dottedName;
}

// "type" NAME [type_params] '=' expression
Node* Parser::parseTypeAlias() {
  const std::uint32_t begin = advance().span.begin;
  Node* alias = convertToTarget(parseName(), Context::Store);
  Node* typeParameters = parseTypeParameters();
  expect(TokenKind::Assign);
  return createNode(Kind::TypeAlias, begin, {alias, typeParameters, parseExpression()});
}

}  // namespace pyfence::syntax
