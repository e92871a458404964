#include "syntax/parser.h"

#include <algorithm>

#include "syntax/unicode.h"

namespace pyfence::syntax {
namespace {

// Finds the first node deeper than `maxDepth`. Chains such as a+b+c grow without the parser recursing.
const Node* findTooDeep(const Node& node, std::uint32_t maxDepth) {
  if (node.isAst() && maxDepth-- == 0) return &node;
  for (const Node* child : node.children) {
    if (!child || (child->children.empty() && maxDepth > 0)) continue;
    if (const Node* found = findTooDeep(*child, maxDepth)) return found;
  }
  return nullptr;
}

}  // namespace

ParseResult parse(std::string_view source, Mode mode, Arena& arena) { return Parser(source, mode, arena).run(); }

Parser::Parser(std::string_view source, Mode mode, Arena& arena)
    : source_(source),
      mode_(mode),
      arena_(arena),
      lexResult_(Lexer(source, mode).run()),
      cursor_(lexResult_.tokens.data()),
      furthest_(cursor_),
      placeholder_(arena.createNode(Kind::Name, {}, {arena.createLeaf(Kind::Identifier, {}, {})})) {}

ParseResult Parser::run() {
  Node* root = mode_ == Mode::Exec ? parseModule() : parseEvalInput();
  root->span = {0, static_cast<std::uint32_t>(source_.size())};
  if (!failure_) {
    if (const Node* tooDeepNode = findTooDeep(*root, kMaxTreeDepth)) failOnTreeDepth(tooDeepNode->span);
  }
  if (failure_) return std::unexpected(selectError());
  return root;
}

// file: statement* END
Node* Parser::parseModule() {
  ListBuilder body(primaryStack_);
  while (!isAt(TokenKind::End) && !failure_) parseStatement(body);
  Node* statements = body.take(arena_);
  if (!failure_) checkFutureFeatures(statements->children);
  return arena_.createNode(Kind::Module, {}, {statements});
}

// eval: expressions NEWLINE* END
Node* Parser::parseEvalInput() {
  Node* body = parseTupleOr(&Parser::parseExpression);
  if (isAt(TokenKind::Assign)) failAtCursor("an expression cannot assign; to compare, write '=='");
  while (isAt(TokenKind::Newline)) advance();
  if (!isAt(TokenKind::End)) failExpecting("the end of the expression");
  return arena_.createNode(Kind::Expression, {}, {body});
}

Node* Parser::parseIdentifier() {
  if (!isAt(TokenKind::Name)) return failExpecting("a name");
  const Token& token = advance();
  std::string_view text = getText(token.span);
  if (token.needsDecoding) {
    text = arena_.copyText(normalizeName(text));
    // CPython allows such a name, but printed in its normal form it would be the keyword.
    if (classifyWord(text) != TokenKind::Name) {
      return fail(token.span, "this name reads as the keyword '" + std::string(text) + "'; retype it in plain letters");
    }
  }
  return arena_.createLeaf(Kind::Identifier, token.span, text);
}

Node* Parser::createNode(Kind kind, std::uint32_t begin, std::initializer_list<Node*> fields) {
  const Token* last = cursor_ - 1;
  while (last->kind == TokenKind::Dedent || last->kind == TokenKind::Newline) --last;
  return arena_.createNode(kind, {begin, last->span.end}, fields);
}

Node* Parser::parseSeparated(Rule rule) {
  ListBuilder list(primaryStack_);
  list.add((this->*rule)());
  while (accept(TokenKind::Comma)) list.add((this->*rule)());
  return list.take(arena_);
}

Node* Parser::ListBuilder::take(Arena& arena) {
  const auto items = std::span(stack_).subspan(begin_);
  Node* sequence = arena.createSequence(items);
  if (!items.empty() && items.front() && items.back())
    sequence->span = {items.front()->span.begin, items.back()->span.end};
  stack_.resize(begin_);
  return sequence;
}

}  // namespace pyfence::syntax
