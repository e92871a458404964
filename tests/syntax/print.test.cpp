#include "syntax/print.h"

#include <catch2/catch_test_macros.hpp>
#include <string>

#include "dump.h"
#include "syntax/parse.h"

namespace pyfence::syntax {
namespace {

Node* parseOrFail(std::string_view source, Mode mode, Arena& arena) {
  CAPTURE(source);
  Node* root = parse(source, mode, arena).value_or(nullptr);
  REQUIRE(root);
  return root;
}

Node* parseExpression(std::string_view source, Arena& arena) {
  return (*parseOrFail(source, Mode::Eval, arena))[Field::body];
}

std::string reprint(std::string_view source) {
  Arena arena;
  return print(*parseOrFail(source, Mode::Exec, arena));
}

std::string dumpTree(const Node* node) {
  std::string text;
  dump(node, {.skipSpelling = true}, text);
  return text;
}

// Replaces every name HOLE with `replacement`.
void substituteHoles(Node*& node, Node* replacement) {
  if (!node) return;
  if (node->kind == Kind::Name && node->getText(Field::id) == "HOLE") {
    node = replacement;
    return;
  }
  for (Node*& child : node->children) substituteHoles(child, replacement);
}

TEST_CASE("parentheses are printed only where they are needed", "[syntax]") {
  CHECK(reprint("((a + b)) + ((c * d))") == "a + b + c * d\n");
  CHECK(reprint("a - (b - c); (a ** b) ** (-c)") == "a - (b - c)\n(a ** b) ** -c\n");
  CHECK(reprint("(a, b) = (yield (c, d))") == "a, b = yield c, d\n");
  CHECK(reprint("f((a for b in c))[(d, e)]") == "f(a for b in c)[d, e]\n");
  CHECK(reprint("(1).real; (a): b") == "1 .real\n(a): b\n");
  CHECK(reprint("with ((a, b)): c") == "with ((a, b)):\n    c\n");
}

TEST_CASE("an else that holds only an if is printed as elif", "[syntax]") {
  CHECK(reprint("if a: b\nelse:\n if c: d\n else: e") == "if a:\n    b\nelif c:\n    d\nelse:\n    e\n");
}

TEST_CASE("text in an f-string cannot turn into a field", "[syntax]") {
  CHECK(reprint(R"(f"\x7bx\x7d'\N{BULLET}\\N{{y}}")") == R"(f'{{x}}\'\N{BULLET}\\N{{y}}')"
                                                         "\n");
  CHECK(reprint(R"(f'{a:\x7bx\x7d}')") == "f'{a:\\x7bx\\x7d}'\n");
}

TEST_CASE("any expression round-trips in any position", "[syntax]") {
  const std::string_view positions =
      "HOLE\nHOLE(HOLE, *HOLE, a=HOLE, **HOLE)\nf(HOLE)\nHOLE.a = HOLE[HOLE]\na[HOLE:HOLE:HOLE, HOLE] += HOLE\n"
      "-HOLE, not HOLE, HOLE ** HOLE, HOLE * HOLE, HOLE < HOLE, HOLE and HOLE, HOLE or HOLE, await HOLE\n"
      "HOLE if HOLE else HOLE\nlambda a=HOLE: HOLE\n(a := HOLE)\nyield HOLE\nyield from HOLE\nreturn HOLE\n"
      "[HOLE, *HOLE], {HOLE}, {HOLE: HOLE, **HOLE}, [HOLE for a in HOLE if HOLE], {HOLE: HOLE for a in b}\n"
      "f'{HOLE}{HOLE!r:{HOLE}{HOLE}}{HOLE.a}', t'{HOLE:a}'\na: HOLE = HOLE\nassert HOLE, HOLE\nraise HOLE from HOLE\n"
      "@HOLE\ndef f[T: HOLE = HOLE](a: HOLE = HOLE) -> HOLE: pass\nclass A(HOLE): pass\ntype A = HOLE\n"
      "with HOLE: pass\nwith HOLE, HOLE: pass\nwith HOLE as a: pass\nfor a in HOLE: pass\nwhile HOLE: pass\n"
      "try: pass\nexcept HOLE as e: pass\nmatch HOLE:\n case _ if HOLE: pass\n";
  for (const std::string_view replacement : {"1",
                                             "1.",
                                             "...",
                                             R"('\'"{}\n#')",
                                             "b'a'",
                                             "f'{a:{b}}'",
                                             "()",
                                             "(a,)",
                                             "(a, *b)",
                                             "{a: b}",
                                             "{a} | b",
                                             "-a",
                                             "not a",
                                             "a ** b",
                                             "a != b",
                                             "a or b",
                                             "await a",
                                             "(a := b)",
                                             "(yield)",
                                             "(yield a, b)",
                                             "lambda: a",
                                             "a if b else lambda: c",
                                             "(a for a in b)"}) {
    CAPTURE(replacement);
    Arena arena;
    Node* root = parseOrFail(positions, Mode::Exec, arena);
    substituteHoles(root, parseExpression(replacement, arena));
    const std::string printed = print(*root);
    CHECK(dumpTree(parseOrFail(printed, Mode::Exec, arena)) == dumpTree(root));
  }
}

TEST_CASE("print reports the range of each node, children first", "[syntax]") {
  Arena arena;
  std::vector<PrintedRange> printedRanges;
  const std::string printed = print(*parseOrFail("@d\ndef f(a): (a+1)*(a,)", Mode::Exec, arena), &printedRanges);
  std::string ranges;
  for (const auto& [span, node] : printedRanges) ranges += printed.substr(span.begin, span.end - span.begin) + '|';
  CHECK(ranges == "d|a|a|1|a + 1|a|(a,)|(a + 1) * (a,)|(a + 1) * (a,)|def f(a):\n    (a + 1) * (a,)|");
}

}  // namespace
}  // namespace pyfence::syntax
