// Adjacent string literals, and the fields of f-strings and t-strings.
#include <algorithm>

#include "support/characters.h"
#include "syntax/parser.h"

namespace pyfence::syntax {
namespace {

// A field can copy its text twice. Nested fields copy it again at each level, and this bounds how much that adds.
constexpr std::size_t kMaxCopiedBytes = 1 << 20;

enum class StringKind : std::uint8_t { Text, Bytes, Template };

struct StringPrefix {
  StringKind stringKind = StringKind::Text;
  bool raw = false;
  std::size_t length = 0;
};

StringPrefix parsePrefix(std::string_view token) {
  StringPrefix prefix;
  for (; !isQuote(token[prefix.length]); ++prefix.length) {
    const char letter = toLower(token[prefix.length]);
    prefix.raw |= letter == 'r';
    if (letter == 'b') prefix.stringKind = StringKind::Bytes;
    if (letter == 't') prefix.stringKind = StringKind::Template;
  }
  return prefix;
}

std::string_view stripQuotes(std::string_view quoted) {
  const std::size_t quotes = quoted.size() > 2 && quoted[1] == quoted[0] ? 3 : 1;
  return quoted.substr(quotes, quoted.size() - 2 * quotes);
}

}  // namespace

// strings: (fstring | STRING)+ | tstring+
Node* Parser::parseStrings() {
  const std::uint32_t begin = getOffset();
  const StringKind stringKind = parsePrefix(getText(cursor_->span)).stringKind;
  StringParts parts{ListBuilder(primaryStack_)};
  bool formatted = false;
  bool mixesBytes = false;
  while (isAt(TokenKind::String) || isAt(TokenKind::FormatStart)) {
    const Token& token = advance();
    const std::string_view text = getText(token.span);
    const StringPrefix prefix = parsePrefix(text);
    if ((prefix.stringKind == StringKind::Template) != (stringKind == StringKind::Template)) {
      fail(cursor_[-2].span, "cannot mix t-strings with other string literals");
    }
    mixesBytes |= prefix.stringKind != stringKind;
    if (token.kind == TokenKind::String) {
      if (!parts.textSpan) parts.unicodePrefix = text.front() == 'u';
      addText(parts, token.span, stripQuotes(text.substr(prefix.length)),
              {.raw = prefix.raw, .bytes = prefix.stringKind == StringKind::Bytes});
    } else {
      formatted = true;
      parseFormatParts(parts, stringKind == StringKind::Template ? Kind::Interpolation : Kind::FormattedValue,
                       prefix.raw);
      if (!accept(TokenKind::FormatEnd)) failExpecting("the end of the string");
    }
  }
  if (mixesBytes) failAtCursor("cannot mix bytes and nonbytes literals");
  if (!formatted) return takeText(parts, stringKind == StringKind::Bytes);
  flushText(parts);
  return createNode(stringKind == StringKind::Template ? Kind::TemplateStr : Kind::JoinedStr, begin,
                    {parts.nodes.take(arena_)});
}

void Parser::addText(StringParts& parts, Span span, std::string_view body, StringStyle style) {
  if (const auto result = appendCanonical(parts.text, body, style); !result) fail(span, result.error());
  parts.textSpan = Span{parts.textSpan.value_or(span).begin, span.end};
}

Node* Parser::takeText(StringParts& parts, bool bytes) {
  const Span span = parts.textSpan.value_or(Span{});
  parts.text.insert(0, bytes ? "b'" : "'").push_back('\'');
  return arena_.createNode(
      Kind::Constant, span,
      {createLiteral(span, arena_.copyText(parts.text)), parts.unicodePrefix ? createLiteral(span, "'u'") : nullptr});
}

void Parser::flushText(StringParts& parts) {
  if (!parts.text.empty()) parts.nodes.add(takeText(parts, false));
  parts.text.clear();
  parts.textSpan.reset();
  parts.unicodePrefix = false;
}

// (FSTRING_MIDDLE | replacement_field)*
void Parser::parseFormatParts(StringParts& parts, Kind fieldKind, bool raw) {
  const DepthGuard depthGuard(*this, isAt(TokenKind::FormatEnd) ? 0 : 1);
  while (isAt(TokenKind::FormatText) || isAt(TokenKind::LeftBrace)) {
    if (isAt(TokenKind::LeftBrace)) {
      parseField(parts, fieldKind, raw);
      continue;
    }
    const Token& token = advance();
    const std::optional<Span> spanBefore = parts.textSpan;
    const std::size_t sizeBefore = parts.text.size();
    addText(parts, token.span, getText(token.span), {.raw = raw, .doubledBraces = token.needsDecoding});
    if (parts.text.size() == sizeBefore) parts.textSpan = spanBefore;
  }
}

// '{' annotated_rhs ['='] ['!' NAME] [':' format_spec] '}'
void Parser::parseField(StringParts& parts, Kind kind, bool raw) {
  const DepthGuard depthGuard(*this);
  const Token* open = &advance();
  if (!isAtExpression() && !isAt(TokenKind::Yield)) failAtCursor("f-string: expected an expression after '{'");
  Node* value = parseAssignedValue();
  const Token* afterValue = cursor_;
  const bool showsSource = accept(TokenKind::Assign);
  if (showsSource) addText(parts, {open->span.end, getOffset()}, getSourceBetween(open, cursor_), {.raw = true});
  flushText(parts);

  const bool impliesRepr = showsSource && !isAt(TokenKind::Colon);
  Node* converted =
      isAt(TokenKind::Bang) ? parseConversion() : createLiteral({getOffset(), getOffset()}, impliesRepr ? "114" : "-1");
  Node* spec = isAt(TokenKind::Colon) ? parseFormatSpec(raw) : nullptr;
  if (!accept(TokenKind::RightBrace)) failAtCursor("f-string: expecting '}'");
  if (failure_) return;
  if (kind == Kind::FormattedValue)
    return parts.nodes.add(createNode(kind, open->span.begin, {value, converted, spec}));

  std::string sourceText = getSourceBetween(open, afterValue);
  sourceText.erase(sourceText.find_last_not_of(" \t\f\r\n") + 1);
  std::string quoted = "'";
  if (const auto result = appendCanonical(quoted, sourceText, {.raw = true}); !result)
    fail(value->span, result.error());
  Node* text = createLiteral(value->span, arena_.copyText(quoted += '\''));
  parts.nodes.add(createNode(kind, open->span.begin, {value, text, converted, spec}));
}

// '!' NAME, as the code of the letter
Node* Parser::parseConversion() {
  const Span bang = advance().span;
  const bool adjacent = isAt(TokenKind::Name) && getOffset() == bang.end;
  const Node* letter = adjacent ? parseIdentifier() : placeholder_;
  if (letter->text != "r" && letter->text != "s" && letter->text != "a") {
    return fail(bang, "f-string: '!' must be followed directly by 's', 'r' or 'a'");
  }
  return createLiteral(letter->span, arena_.copyText(std::to_string(int{letter->text.front()})));
}

Node* Parser::parseFormatSpec(bool raw) {
  const std::uint32_t begin = advance().span.begin;
  StringParts parts{ListBuilder(primaryStack_)};
  parseFormatParts(parts, Kind::FormattedValue, raw);
  flushText(parts);
  return createNode(Kind::JoinedStr, begin, {parts.nodes.take(arena_)});
}

// The source between two tokens, without comments.
std::string Parser::getSourceBetween(const Token* after, const Token* before) {
  std::string text;
  if (failure_) return text;
  copiedBytes_ += before->span.begin - after->span.end;
  if (copiedBytes_ > kMaxCopiedBytes + 2 * source_.size()) {
    failTooDeep(after->span, "too many nested t-strings or '=' fields repeat this text");
    return text;
  }
  for (const Token* token = after + 1; token <= before; ++token) {
    bool inComment = false;
    for (const char byte : getText({token[-1].span.end, token->span.begin})) {
      inComment = byte == '#' || (inComment && byte != '\n' && byte != '\r');
      if (!inComment) text.push_back(byte);
    }
    if (token < before) text += getText(token->span);
  }
  return text;
}

}  // namespace pyfence::syntax
