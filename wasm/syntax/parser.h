// A recursive-descent parser, with precedence climbing for operators. Targets are read as expressions and checked
// afterwards, so in valid code only the header of a `with (` is ever read twice.
//
// Nothing throws and no rule returns null. The first error moves the cursor to a Stop token, which matches nothing,
// so the rules in progress return at once with a tree that is discarded.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/lexer.h"
#include "syntax/literal.h"
#include "syntax/parse.h"

namespace pyfence::syntax {

class Parser {
 public:
  Parser(std::string_view source, Mode mode, Arena& arena);
  ParseResult run();

 private:
  using Rule = Node* (Parser::*)();

  // Builds a Sequence on a stack that nested lists share.
  class ListBuilder {
   public:
    explicit ListBuilder(std::vector<Node*>& stack) : stack_(stack), begin_(stack.size()) {}
    void add(Node* item) { stack_.push_back(item); }
    [[nodiscard]] bool empty() const { return stack_.size() == begin_; }
    // Makes the Sequence and leaves the list empty.
    Node* take(Arena& arena);

   private:
    std::vector<Node*>& stack_;
    std::size_t begin_;
  };

  // Bounds the recursion, by counting levels of the tree while they are open.
  class DepthGuard {
   public:
    explicit DepthGuard(Parser& parser, std::uint32_t levels = 1) : parser_(parser), levels_(levels) {
      parser_.depth_ += levels_;
      if (parser_.depth_ > kMaxTreeDepth) parser_.failOnTreeDepth(parser_.cursor_->span);
    }
    DepthGuard(const DepthGuard&) = delete;
    DepthGuard& operator=(const DepthGuard&) = delete;
    ~DepthGuard() { parser_.depth_ -= levels_; }

   private:
    Parser& parser_;
    std::uint32_t levels_;
  };

  struct Failure {
    SyntaxError error;
    // The furthest token that was examined.
    const Token* furthestToken;
    // No rule recognised the mistake; the error only points at the unexpected token.
    bool generic;
  };

  struct Arguments {
    Node* positional;
    Node* keywords;
  };

  // The parts of adjacent strings, or of one format specifier. Text is buffered until a field or the end follows.
  struct StringParts {
    ListBuilder nodes;
    std::string text;
    std::optional<Span> textSpan;
    bool unicodePrefix = false;
  };

  // parser.cpp
  Node* parseModule();
  Node* parseEvalInput();
  Node* parseIdentifier();
  Node* parseIdentifierOrNull(TokenKind introducer) { return accept(introducer) ? parseIdentifier() : nullptr; }
  Node* createLiteral(Span span, std::string_view text) { return arena_.createLeaf(Kind::Literal, span, text); }
  // A node that ends with the last token read, ignoring Newline and Dedent tokens.
  Node* createNode(Kind kind, std::uint32_t begin, std::initializer_list<Node*> fields);
  Node* createEmptyList() { return arena_.createSequence({}); }
  // rule (',' rule)*
  Node* parseSeparated(Rule rule);

  // parse_error.cpp
  Node* fail(Span span, std::string_view message);
  Node* failAtCursor(std::string_view message) { return fail(cursor_->span, message); }
  // `pattern` has "{}" where the kind of expression goes.
  Node* failOnExpression(const Node& expression, std::string_view pattern);
  Node* failExpecting(std::string_view expected);
  void failMissing(TokenKind kind);
  void failTooDeep(Span span, std::string_view message);
  void failOnTreeDepth(Span span);
  // Clears and returns the failure, and moves the cursor to `start`.
  std::optional<Failure> backtrack(const Token* start);
  // Whether `rule` matches at the cursor. Consumes no tokens.
  bool matchesAhead(Rule rule);
  void diagnoseAdjacent(const Token* first, const Node& left);
  void diagnoseAssignment(const Node& left);
  [[nodiscard]] SyntaxError selectError() const;

  // parse_statement.cpp
  void parseStatement(ListBuilder& body);
  void parseSimpleStatements(ListBuilder& body);
  Node* parseSimpleStatement();
  Node* parseExpressionStatement();
  Node* parseAnnotatedAssignment(const Token* first, Node* target);
  Node* parseAssignedValue();
  Node* parseRaiseStatement();
  Node* parseDeleteStatement();
  Node* parseImportFrom();
  void checkFutureFeatures(std::span<Node* const> body);
  Node* parseModuleAlias();
  Node* parseMemberAlias();
  Node* parseDottedName();
  Node* parseTypeAlias();

  // parse_compound.cpp
  Node* parseBlock(const Token& header);
  bool parseBlockStart(const Token& header);
  Node* parseOptionalBlock(TokenKind keyword);
  Node* parseIfStatement();
  Node* parseWhileStatement();
  Node* parseForStatement();
  Node* parseWithStatement();
  Node* parseParenthesizedWithItems();
  Node* parseWithItem();
  Node* parseTryStatement();
  Node* parseExceptHandler(bool star);
  Node* parseAsyncStatement();

  // parse_definition.cpp
  Node* parseDefinition();
  Node* parseFunctionDefinition(Node* decorators);
  Node* parseClassDefinition(Node* decorators);
  Node* parseLambda();
  Node* parseParameters(TokenKind closing);
  Node* parseParameter(TokenKind closing, Rule annotation);
  Node* parseVariadicParameter(TokenKind closing, Rule annotation);
  Node* parseParameterDefault();
  Node* parseTypeParameters();
  Node* parseTypeParameter();

  // parse_target.cpp
  Node* parseTargets();
  Node* parseTarget();
  Node* convertToTarget(Node* target, Context context);

  // parse_expression.cpp
  [[nodiscard]] bool isAtExpression() const;
  Node* parseTupleOr(Rule item);
  Node* parseBareTuple(std::uint32_t begin, Node* first, Rule item);
  Node* parseStarExpressions() { return parseTupleOr(&Parser::parseStarExpression); }
  Node* parseStarExpression() {
    return isAt(TokenKind::Star) ? parseStarred(&Parser::parseBitwiseOr) : parseExpression();
  }
  Node* parseStarNamedExpression() {
    return isAt(TokenKind::Star) ? parseStarred(&Parser::parseBitwiseOr) : parseNamedExpression();
  }
  Node* parseStarred(Rule operand);
  Node* parseYieldExpression();
  Node* parseNamedExpression();
  Node* parseWalrusOrExpression();
  Node* parseExpression();
  Node* parseConditional(std::uint32_t begin, Node* body);
  Node* parseDisjunction() { return parseOperation(Precedence::Or); }
  Node* parseBitwiseOr() { return parseOperation(Precedence::BitOr); }
  Node* parseOperation(Precedence minPrecedence);
  Node* parsePrefixOperation(Precedence minPrecedence);
  Node* parseBinaryOperation(std::uint32_t begin, Node* left);
  Node* parseBooleanOperation(std::uint32_t begin, Node* left);
  Node* parseComparison(std::uint32_t begin, Node* left);
  Node* parseOperator();

  // parse_primary.cpp
  Node* parsePrimary();
  Node* parseAtom();
  Node* parseName();
  Node* parseConstant();
  Node* parseAttribute(std::uint32_t begin, Node* value);
  Node* parseCall(std::uint32_t begin, Node* function);
  Arguments parseArguments(bool allowGenerator);
  Node* parsePositionalArgument();
  Node* parseKeywordArgument();
  Node* parseSubscript(std::uint32_t begin, Node* value);
  Node* parseSlice();

  // parse_display.cpp
  Node* parseParenthesized();
  Node* parseListDisplay();
  Node* parseBraceDisplay();
  Node* parseDictDisplay(std::uint32_t begin, Node* firstKey);
  Node* parseDictValue(const Node* key);
  Node* parseElements(Kind kind, std::uint32_t begin, Node* first, TokenKind closing);
  Node* parseComprehension(Kind kind, std::uint32_t begin, Node* element, TokenKind closing);
  Node* parseGenerators(const Node& element);
  [[nodiscard]] bool isAtComprehension() const {
    return isAt(TokenKind::For) || (isAt(TokenKind::Async) && isNext(TokenKind::For));
  }

  // parse_string.cpp
  Node* parseStrings();
  void addText(StringParts& parts, Span span, std::string_view body, StringStyle style);
  Node* takeText(StringParts& parts, bool bytes);
  void flushText(StringParts& parts);
  void parseFormatParts(StringParts& parts, Kind fieldKind, bool raw);
  void parseField(StringParts& parts, Kind kind, bool raw);
  Node* parseConversion();
  Node* parseFormatSpec(bool raw);
  std::string getSourceBetween(const Token* after, const Token* before);

  // parse_pattern.cpp
  Node* parseMatchStatementOrNull();
  Node* parseMatchCase();
  Node* parsePattern();
  Node* parseStarOrPattern();
  Node* parseClosedPattern();
  Node* parseNamePattern();
  Node* parseDottedValue();
  Node* parseCaptureName();
  Node* parsePatternLiteral();
  Node* parsePatternList(Node* first, TokenKind closing);
  Node* parseBracketedPattern();
  Node* parseMappingPattern();
  Node* parseClassPattern(Node* cls);

  [[nodiscard]] bool isAt(TokenKind kind) const { return cursor_->kind == kind; }
  [[nodiscard]] bool isNext(TokenKind kind) const { return cursor_[1].kind == kind; }
  [[nodiscard]] bool isAtWord(std::string_view word) const {
    return isAt(TokenKind::Name) && getText(cursor_->span) == word;
  }
  [[nodiscard]] std::uint32_t getOffset() const { return cursor_->span.begin; }
  [[nodiscard]] std::string_view getText(Span span) const { return source_.substr(span.begin, span.end - span.begin); }
  const Token& advance() { return isAt(TokenKind::Stop) ? *cursor_ : *cursor_++; }
  bool accept(TokenKind kind) {
    if (!isAt(kind)) return false;
    ++cursor_;
    return true;
  }
  void expect(TokenKind kind) {
    if (!accept(kind)) failMissing(kind);
  }

  std::string_view source_;
  Mode mode_;
  Arena& arena_;
  LexResult lexResult_;
  const Token* cursor_;
  // The furthest token examined before backtracking.
  const Token* furthest_;
  std::optional<Failure> failure_;
  // Set inside lookingAt(), so that one diagnosis never starts another.
  bool isSpeculating_ = false;
  std::uint32_t depth_ = 0;
  // How much of the source `=` fields and t-strings have copied.
  std::size_t copiedBytes_ = 0;
  // What a rule returns when it fails.
  Node* placeholder_;
  // Two stacks, because keys and values, or operators and operands, alternate.
  std::vector<Node*> primaryStack_;
  std::vector<Node*> secondaryStack_;
};

}  // namespace pyfence::syntax
