#include "syntax/parse.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <random>
#include <string>

#include "dump.h"
#include "syntax/line_index.h"
#include "syntax/print.h"

namespace pyfence::syntax {
namespace {

using namespace std::string_view_literals;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

// The tree of an expression or the statements of a module; or "LINE: message".
std::string dumpOrError(std::string_view source, Mode mode) {
  Arena arena;
  const ParseResult root = parse(source, mode, arena);
  if (!root)
    return std::to_string(LineIndex(source).getLineNumber(root.error().span.begin)) + ": " + root.error().message;
  std::string text;
  dump((**root)[Field::body], {}, text);
  return text;
}
std::string dumpExpression(std::string_view source) { return dumpOrError(source, Mode::Eval); }
std::string dumpModule(std::string_view source) { return dumpOrError(source, Mode::Exec); }

struct EquivalentSources {
  std::string_view source;
  std::string_view plain;
};
void checkSameTree(std::initializer_list<EquivalentSources> cases) {
  for (const auto& [source, plain] : cases) {
    CAPTURE(source);
    CHECK_THAT(dumpModule(plain), StartsWith("["));
    CHECK(dumpModule(source) == dumpModule(plain));
  }
}

struct ErrorCase {
  std::string_view source;
  int line;
  const char* message;
};
void checkErrors(std::initializer_list<ErrorCase> cases) {
  for (const auto& [source, line, message] : cases) {
    CAPTURE(source);
    CHECK_THAT(dumpModule(source), StartsWith(std::to_string(line) + ": ") && ContainsSubstring(message));
  }
}

std::string repeatText(std::string_view text, std::size_t count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}
std::string nestText(std::string_view before, std::string_view after, std::size_t count) {
  return repeatText(before, count) + "a" + repeatText(after, count);
}

enum class Verdict : std::uint8_t { Valid, Invalid, TooDeep };
Verdict getVerdict(const std::string& source) {
  Arena arena;
  const ParseResult root = parse(source, Mode::Exec, arena);
  if (!root) return root.error().isTooDeep ? Verdict::TooDeep : Verdict::Invalid;
  return parse(print(**root), Mode::Exec, arena) ? Verdict::Valid : Verdict::Invalid;
}

TEST_CASE("names are normalised in every position", "[syntax]") {
  checkSameTree({
      {"ｅｖａｌ(x._＿class_＿, ｋ=1)", "eval(x.__class__, k=1)"},
      {"from ａ.ｂ import ｃ as ｄ", "from a.b import c as d"},
      {"def ｆ(ａ, *ｂ): global ｃ", "def f(a, *b): global c"},
      {"from _＿future__ import ａnnotations", "from __future__ import annotations"},
      {"f'{x!ｒ}'", "f'{x!r}'"},
      {"a︳︴﹍﹎﹏＿", "a______"},
  });
  CHECK(dumpExpression("\u00B5") == "Name(\u03BC)");
  CHECK(dumpExpression("e\u0301") == "Name(\u00E9)");
  CHECK(dumpExpression("s\u0307\u0323") == "Name(\u1E69)");
  CHECK(dumpExpression("\u1100\u1161\u11A8") == "Name(\uAC01)");
  CHECK(dumpExpression("a\u200D\u00B7") == "Name(a\u200D\u00B7)");
}

TEST_CASE("names are validated and keywords matched before normalising", "[syntax]") {
  checkErrors({
      {"x²", 1, "invalid character '²' (U+00B2)"},
      {"＿x", 1, "invalid character"},
      {"\U00010940", 1, "invalid character"},  // A letter only since Unicode 17.
      {"ｉｆ = 1", 1, "reads as the keyword 'if'"},
      {"ｎot(x)", 1, "reads as the keyword 'not'"},
      {"x.Ｎone", 1, "reads as the keyword 'None'"},
      {"ｍatch x:\n case 1: pass", 1, "invalid syntax"},
      {"ｆ'{x}'", 1, "invalid syntax"},
  });
}

TEST_CASE("lines end and continue as in CPython", "[syntax]") {
  checkSameTree({
      {"# coding: utf-7\n# +AAo-evil()\na", "a"},
      {"a # comment\rb\r\nc", "a\nb\nc"},
      {"a = \\\r1", "a = 1"},
      {"'''a\rb\r\nc'''", R"('a\nb\nc')"},
      {"if a:\n  b\n  \fc", "if a:\n  b\nc"},
      {"a # \f b \v c \x1C d \u0085 e \u2028 f", "a"},
      {"# comment \\\na", "a"},
      {"if a:\n\\\n  b", "if a: b"},
      {"if a:\n  \\\n      b\n  c", "if a: b; c"},
      {"a.\\\nb; (a. # comment\nb)", "a.b; a.b"},
      {"if a:\n\tb\n\tc\n  ", "if a: b; c"},
  });
  checkErrors({
      {"'a\rb'", 1, "unterminated string"},
      {"a\r\rb c", 3, "invalid syntax"},
      {"a \\ \n+ b", 1, "after line continuation"},
      {"a \\\n", 1, "ends after a line continuation"},
      {"if a:\n\tb\n        c", 3, "inconsistent use of tabs"},
  });
}

TEST_CASE("stray and invalid bytes are rejected", "[syntax]") {
  checkErrors({
      {"a\v+ b", 1, "U+000B"},
      {"a\u00A0+ b", 1, "non-printable character U+00A0"},
      {"a \u200B", 1, "U+200B"},
      {"a\n\x1A", 2, "U+001A"},
      {"\uFEFFa", 1, "U+FEFF"},
      {"a\n# \0"sv, 2, "null bytes"},
      {"'\xED\xA0\xBD'", 1, "not valid UTF-8"},
      {"a\n# \xC0\xAF", 2, "not valid UTF-8"},
      {"'\xF4\x90\x80\x80'", 1, "not valid UTF-8"},
      {"a\xE2\x82", 1, "not valid UTF-8"},
      {"\x80", 1, "not valid UTF-8"},
  });
}

TEST_CASE("numbers keep their text and end where CPython ends them", "[syntax]") {
  for (const std::string number : {"00", "09.5", "0x_f", "1e999", "1_0.0_1e-1_0J", ".5", "0B1"}) {
    CHECK(dumpExpression(number) == "Constant(" + number + " ~)");
  }
  checkSameTree({
      {"1if x else 1jif y else 1.or z", "1 if x else 1j if y else 1. or z"},
      {"x if 1else 2", "x if 1 else 2"},
      {"[0xfor x in y]", "[0xf or x in y]"},
      {"1..real, 1 .real, 1.e1.real", "(1.).real, (1).real, (1.e1).real"},
  });
  checkErrors({
      {"with 1as x: pass", 1, "invalid decimal literal"},
      {"1.real", 1, "invalid decimal literal"},
      {"007", 1, "leading zeros"},
      {"1_", 1, "invalid decimal literal"},
      {"1__0", 1, "invalid decimal literal"},
      {"0o8", 1, "invalid digit '8' in octal"},
      {"0x", 1, "invalid hexadecimal literal"},
  });
  CHECK(getVerdict(repeatText("1", 4300)) == Verdict::Valid);
  CHECK_THAT(dumpModule(repeatText("1", 4301)), ContainsSubstring("4300 digits"));
}

TEST_CASE("strings become one canonical literal", "[syntax]") {
  CHECK(dumpExpression(R"("a'" '\x41"' """é""")") == R"(Constant('a\'A"é' ~))");
  CHECK(dumpExpression(R"(r'\'')") == R"(Constant('\\\'' ~))");
  CHECK(dumpExpression(R"('\d\777\1' '2')") == "Constant('\\\\d\u01FF\\x012' ~)");
  CHECK(dumpExpression(R"(B'\777\u1234' rb'\n')") == R"(Constant(b'\xff\\u1234\\n' ~))");
  CHECK(dumpExpression(R"('\ud83d\ude00')") == R"(Constant('\ud83d\ude00' ~))");
  CHECK(dumpExpression(R"('\N{bullet}')") == R"(Constant('\N{bullet}' ~))");
  CHECK(dumpExpression("'\t\x7F\u0085\u2028'") == R"(Constant('\t\x7f\x85\u2028' ~))");
  CHECK(dumpExpression("u'a' 'b'") == "Constant('ab' 'u')");
  checkErrors({
      {R"('\x4')", 1, "2 hexadecimal digits"},
      {R"('C:\Users')", 1, R"(write '\\' for a backslash)"},
      {R"("\N{a'+evil()+'}")", 1, "character's name"},
      {"b'é'", 1, "only contain ASCII"},
      {"ur'a'", 1, "cannot be combined"},
      {"bf'a'", 1, "cannot be combined"},
      {"ft'a'", 1, "cannot be combined"},
      {"b'a' 'b'", 1, "cannot mix bytes"},
      {"t'a' 'b'", 1, "cannot mix t-strings"},
  });
}

TEST_CASE("f-strings and t-strings split into text and fields", "[syntax]") {
  CHECK(dumpExpression("f'a{{{x!s:#{y}}'") ==
        "JoinedStr([Constant('a{' ~) FormattedValue(Name(x) 115 JoinedStr([Constant('#' ~) "
        "FormattedValue(Name(y) -1 ~)]))])");
  CHECK(dumpExpression(R"(f'\N{BULLET}\x7bx\x7d')") == R"(JoinedStr([Constant('\N{BULLET}{x}' ~)]))");
  CHECK(dumpExpression("t'{ a+b }'") == "TemplateStr([Interpolation(BinOp(Name(a) + Name(b)) ' a+b' -1 ~)])");
  checkSameTree({
      {"f'{'a'}'", R"(f'{"a"}')"},
      {"f'{x # }'\n}'", "f'{x}'"},
      {R"(rf'\N{BULLET}')", R"(f'\\N{BULLET}')"},
      {R"(f'\{x}')", R"(f'\\{x}')"},
      {"f'{x:{{y}}}'", "f'{x:{ {y} }}'"},
      {"f'{x:=5}{x!=y}'", R"(f'{x:\x3d5}{(x != y)}')"},
      {"f'{ x.y = }'", "f' x.y = {x.y!r}'"},
      {"f'{x=:5}{x=!s}'", "f'x={x:5}x={x!s}'"},
      {"f'{x # why\n=}'", R"(f'x \n={x!r}')"},
      {"'a' f'{a:{b:{c}}}' ''", "f'a{a:{b:{c}}}'"},
  });
  checkErrors({
      {"f'{x:a\nb}'", 1, "cannot hold a newline"},
      {"f'{a:{b:{c:{d}}}}'", 1, "nested too deeply"},
      {"f'{lambda x: 1}'", 1, "lambda needs parentheses"},
      {"f'{x'", 1, "expecting '}'"},
      {"f'x}'", 1, "single '}'"},
      {"f'{}'", 1, "expected an expression"},
      {"f'{x!z}'", 1, "'s', 'r' or 'a'"},
  });
}

TEST_CASE("soft keywords and ambiguous statements", "[syntax]") {
  CHECK(dumpModule("match (x)") == "[Expr(Call(Name(match) [Name(x)] []))]");
  CHECK(dumpModule("match -x") == "[Expr(BinOp(Name(match) - Name(x)))]");
  CHECK(dumpModule("match [x]: int") == "[AnnAssign(Subscript:Store(Name(match) Name(x)) Name(int) ~ 0)]");
  CHECK(dumpModule("type(x).a = b") == "[Assign([Attribute:Store(Call(Name(type) [Name(x)] []) a)] Name(b))]");
  CHECK(dumpModule("type type = type") == "[TypeAlias(Name:Store(type) [] Name(type))]");
  CHECK(dumpModule("with (a, b): pass") == "[With([withitem(Name(a) ~) withitem(Name(b) ~)] [Pass()])]");
  CHECK(dumpModule("with (a, b) as c: pass") == "[With([withitem(Tuple([Name(a) Name(b)]) Name:Store(c))] [Pass()])]");
  checkSameTree({{"try: a\nexcept A, B: b", "try: a\nexcept (A, B): b"}});
  checkErrors({
      {"try: a\nexcept A, B as c: b", 2, "must be parenthesized"},
      {"try: a\nexcept* A: b\nexcept B: c", 3, "both 'except' and 'except*'"},
      {"from __future__ import barry_as_FLUFL", 1, "changes the grammar"},
      {"'doc'\nfrom __future__ import braces", 2, "'braces' is not defined"},
  });
}

TEST_CASE("newer statements have the shape of ast", "[syntax]") {
  CHECK(dumpModule("type A[T: a = b, *U = *c, **P] = d") ==
        "[TypeAlias(Name:Store(A) [TypeVar(T Name(a) Name(b)) TypeVarTuple(U Starred(Name(c))) ParamSpec(P ~)] "
        "Name(d))]");
  CHECK(dumpModule("try: pass\nexcept* A as e: pass") ==
        "[TryStar([Pass()] [ExceptHandler(Name(A) e [Pass()])] [] [])]");
  CHECK(dumpModule("match a:\n case B(c, d=None) | {1: [*_], **e}: pass") ==
        "[Match(Name(a) [match_case(MatchOr([MatchClass(Name(B) [MatchAs(~ c)] [d] [MatchSingleton(None)]) "
        "MatchMapping([Constant(1 ~)] [MatchSequence([MatchStar(~)])] e)]) ~ [Pass()])])]");
  CHECK(dumpModule("del a, [b.c]") == "[Delete([Name:Del(a) List:Del([Attribute:Del(Name(b) c)])])]");
  CHECK(dumpModule("from ...a.b import *") == "[ImportFrom(a.b [alias(* ~)] 3)]");
}

TEST_CASE("sources that only compile() rejects are accepted", "[syntax]") {
  for (const char* source :
       {"def f(a, a): pass", "return\nbreak\nawait a", "nonlocal a", "__debug__ = 1", "a: (b := 1)",
        "[a for a in (b := c)]", "match a:\n case _: pass\n case 1: pass", "a\nfrom __future__ import annotations"}) {
    CAPTURE(source);
    CHECK(getVerdict(source) == Verdict::Valid);
  }
}

TEST_CASE("eval mode accepts only an expression", "[syntax]") {
  CHECK(dumpExpression("\na, b # comment\n\n") == "Tuple([Name(a) Name(b)])");
  CHECK_THAT(dumpExpression("a = 1"), StartsWith("1: an expression cannot assign"));
  CHECK_THAT(dumpExpression("a\nb"), StartsWith("2: invalid syntax"));
  CHECK_THAT(dumpExpression("import os"), ContainsSubstring("found the keyword 'import'"));
  CHECK_THAT(dumpExpression(""), ContainsSubstring("expected an expression"));
  CHECK(dumpExpression(" a") == "1: unexpected indent");
}

TEST_CASE("common beginner errors report their line and a hint", "[syntax]") {
  checkErrors({
      {"a = 1\nif a > 0\n    b", 2, "expected ':' at the end of the line"},
      {"match (a)\n  case 1: b", 2, "':' missing from the 'match' line"},
      {"match = f()\n  a", 2, "unexpected indent"},
      {"a = (1 +\n  2\nb = 3\n", 1, "'(' was never closed"},
      {"a = [1,\n 2)", 2, "')' does not match opening parenthesis '[' on line 1"},
      {"f(a))", 1, "unmatched ')'"},
      {"if a = 1:\n  b", 1, "'==' instead of '='"},
      {"print 'hello'", 1, "write print(...)"},
      {"def f():\nreturn 1", 2, "expected an indented block after 'def' on line 1"},
      {"for a in b:\n", 1, "expected an indented block"},
      {"a\n  b", 2, "unexpected indent"},
      {"if a:\n    b\n  c", 3, "unindent does not match"},
      {"a\nb = 'text\nc", 2, "add the closing '"},
      {"a = \"\"\"text\nb\n", 1, "unterminated triple-quoted string"},
      {"a = [1,\n  2\n  3]", 2, "forgot a comma"},
      {"{1: 2,\n 3}", 2, "':' expected after dictionary key"},
      {"'say 'hi' now'", 1, "part of the string"},
      {"f() = 1", 1, "cannot assign to a function call"},
      {"a, None = b", 1, "cannot assign to None"},
      {"del 1", 1, "cannot delete a literal"},
      {"print(“hi”)", 1, "use straight quotes"},
      {"a = 2x", 1, "needs '*'"},
      {"class = 1", 1, "expected a name"},
      {"a = b if c", 1, "expected 'else'"},
      {"if a && b: c", 1, "write 'and'"},
      {"a++", 1, "'+= 1'"},
      {"if a: b\nelse if c: d", 2, "write 'elif'"},
      {"if a:\n  b\n  else:\n  c", 3, "line up with its 'if'"},
      {"try:\n  a\nb", 3, "expected 'except' or 'finally'"},
      {"f(a=1, b)", 1, "positional argument follows keyword argument"},
      {"def f(a=1, b): c", 1, "without a default follows"},
      {"import a from b", 1, "from MODULE import NAME"},
  });
}

TEST_CASE("names and nodes without a position in ast have spans", "[syntax]") {
  const std::string_view source = "def é(a, b=1):\n  with c . d as e: [f for g in h if i]\n";
  Arena arena;
  const Node& root = *parse(source, Mode::Exec, arena).value();
  const auto getText = [&](const Node* node) {
    return source.substr(node->span.begin, node->span.end - node->span.begin);
  };
  const Node& function = *root.getItems(Field::body)[0];
  const Node& with = *function.getItems(Field::body)[0];
  const Node* item = with.getItems(Field::items)[0];
  CHECK(getText(&root) == source);
  CHECK(getText(function[Field::name]) == "é");
  CHECK(getText(function[Field::args]) == "a, b=1");
  CHECK(getText(item) == "c . d as e");
  CHECK(getText((*(*item)[Field::context_expr])[Field::attr]) == "d");
  CHECK(getText((*with.getItems(Field::body)[0])[Field::value]->getItems(Field::generators)[0]) == "for g in h if i");
}

TEST_CASE("nesting is accepted up to each limit and no further", "[syntax]") {
  struct Chain {
    std::string_view before;
    std::string_view after;
    std::size_t maxCount;
  };
  // Module, Expr and the innermost Name take three levels of the tree.
  constexpr std::size_t kMaxCount = kMaxTreeDepth - 3;
  for (const auto& [before, after, maxCount] : std::initializer_list<Chain>{
           {"(", ")", 200},
           {"[", "]", 200},
           {"f'{", "}'", 149},
           {"t'{", "}'", 149},
           {"a+", "", kMaxCount},
           {"a**", "", kMaxCount},
           {"-", "", kMaxCount},
           {"", ".b", kMaxCount},
           {"", "()", kMaxCount},
           {"lambda:", "", kMaxCount},
           {"lambda a=", ":a", kMaxCount / 2},
           {"a if a else ", "", kMaxCount},
       }) {
    CAPTURE(before, after);
    CHECK(getVerdict(nestText(before, after, maxCount)) == Verdict::Valid);
    CHECK(getVerdict(nestText(before, after, maxCount + 1)) == Verdict::TooDeep);
    CHECK(getVerdict(nestText(before, after, 20'000)) == Verdict::TooDeep);
  }

  CHECK(getVerdict("if a:a\n" + repeatText("elif a:a\n", kMaxCount - 1)) == Verdict::Valid);
  CHECK(getVerdict("if a:a\n" + repeatText("elif a:a\n", kMaxCount)) == Verdict::TooDeep);
  const auto nestBlocks = [](std::size_t depth) {
    std::string source;
    for (std::size_t i = 0; i < depth; ++i) source += "if a:\n" + repeatText(" ", i + 1);
    return source + "a";
  };
  CHECK(getVerdict(nestBlocks(99)) == Verdict::Valid);
  CHECK(getVerdict(nestBlocks(100)) == Verdict::TooDeep);
  CHECK(getVerdict(repeatText("a or a < ", 5000) + "a") == Verdict::Valid);
  CHECK(getVerdict(repeatText("t'{", 100) + "'" + repeatText("a", 20'000) + "'" + repeatText("}'", 100)) ==
        Verdict::TooDeep);
}

TEST_CASE("any sequence of fragments gives an error within the source or a tree that prints stably", "[syntax]") {
  constexpr std::string_view kFragments[] = {
      "a",       "é",     "1",    "1.",    "0x",      "'b'", "f'",      "t'{",    "'",  "'''",    "{",     "}",
      "(",       ")",     "[",    "]",     ",",       ":",   "=",       ":=",     "*",  "**",     "-",     ".",
      "!r",      "\\",    "\\N{", "#",     "\n",      "\r",  " ",       "\n ",    "\t", ";",      "\xC3",  " if ",
      " else",   " for ", " in ", "not ",  "def ",    "@",   " as ",    "_",      "/",  "match ", "case ", "with ",
      "lambda ", "type ", "del ", "from ", "import ", "try", "except ", "async ",
  };
  std::mt19937 random(314);  // NOLINT(bugprone-random-generator-seed): the test must be deterministic.
  int validCount = 0;
  for (int iteration = 0; iteration < 20'000; ++iteration) {
    std::string source;
    for (auto count = 1 + random() % 8; count > 0; --count) source += kFragments[random() % std::size(kFragments)];
    CAPTURE(source);
    Arena arena;
    const ParseResult root = parse(source, Mode::Exec, arena);
    if (!root) {
      REQUIRE((root.error().span.begin <= root.error().span.end && root.error().span.end <= source.size()));
      continue;
    }
    ++validCount;
    const std::string printed = print(**root);
    const Node* reparsed = parse(printed, Mode::Exec, arena).value_or(nullptr);
    REQUIRE((reparsed && print(*reparsed) == printed));
  }
  CHECK(validCount > 500);
}

}  // namespace
}  // namespace pyfence::syntax
