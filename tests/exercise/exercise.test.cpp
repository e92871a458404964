#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "exercise/documents.h"
#include "exercise/outline.h"
#include "exercise/safe_test.h"

namespace pyfence::exercise {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string getUnsafeReason(std::string_view test) { return whyUnsafe(test, std::vector<std::string>{"f", "Stack"}); }

std::string createExerciseJson(const std::string& members) {
  return R"j({"task": "t", "fname": "f", "stub": "", "tests": ["assert f()"], )j" + members + "}";
}

std::string createNotebookJson(const std::string& source, const std::string& metadata = "{}") {
  return R"({"cells": [{"cell_type": "markdown", "source": "#| test"}, {"cell_type": "code", "source": )" + source +
         R"(, "metadata": {"abhyasa": )" + metadata + "}}]}";
}

TEST_CASE("a safe test may use the functions, literals, operators and safe builtins") {
  for (const char* test : {
           "assert f([['a'], ['b']], k=0) == ['a', 'b']",
           "assert all(x in 'ab' for x in f([['a', 'b']]))",
           "assert {k: v for k, v in f().items() if v} != {1: -2 ** 3}, 'message'",
           "assert f(*[1], **{'a': {2}})[1:] is not None and not (1 if f() else 0)",
           "assert f(0.1) == approx(0.1) or raises(ValueError, f, -1)",
           "assert [_ for _ in Stack().items] == sorted(f(), key=len)  # why\r\n",
       }) {
    CAPTURE(test);
    CHECK(getUnsafeReason(test).empty());
  }
}

TEST_CASE("whyUnsafe returns the reason for an unsafe test") {
  const std::pair<const char*, const char*> cases[] = {
      {"import os", "Import"},
      {"assert __import__('os')", "__import__"},
      {"assert f.__globals__", "__globals__"},
      {"assert f._secret", "_secret"},
      {"assert f().gi_frame", "gi_frame"},
      {"assert '{0.__class__}'.format(f)", "format"},
      {"assert open('x')", "open"},
      {"assert f(eval)", "eval"},
      {"assert ｅｘｅｃ('1')", "exec"},
      {"assert [open for open in [1]] and open", "open"},
      {"assert (lambda: 1)()", "Lambda"},
      {"assert f(f'{1}')", "JoinedStr"},
      {"assert (x := f())", "NamedExpr"},
      {"assert f(x)", "'x' is neither"},
      {"assert f(1); assert f(2)", "more than one"},
      {"assert (f() == 1, 'message')", "always true"},
      {"raise ValueError", "does not start with assert"},
      {"f([])", "does not start with assert"},
      {"", "does not start with assert"},
      {"assert f(", "SyntaxError"},
  };
  for (const auto& [test, reason] : cases) CHECK_THAT(getUnsafeReason(test), ContainsSubstring(reason));
  CHECK_THAT(getUnsafeReason("assert f('" + std::string(1'000'000, 'a') + "')"), ContainsSubstring("1 MB"));
}

TEST_CASE("a public name is one identifier") {
  CHECK(parsePublicName("größe") == "größe");
  for (const char* text : {"", "_f", "class", "None", "f ", "(f)", "f.g", "1f", "f#"})
    CHECK_FALSE(parsePublicName(text));
}

TEST_CASE("a valid exercise gets its defaults and loses unknown keys") {
  CHECK(validateExercise(createExerciseJson(R"j("kind": "cell", "tests": ["assert f()", {"test": "assert f(1)"}])j")) ==
        R"j({"fname":"f","solution":"","stub":"","task":"t",)j"
        R"j("tests":["assert f()",{"hidden":false,"say":"","test":"assert f(1)"}]})j");
  CHECK_THAT(validateExercise(createExerciseJson(R"("fname": ["f", "g"])")), ContainsSubstring(R"("fname":["f","g"])"));
}

TEST_CASE("an exercise may be wrapped in a Markdown code block") {
  const std::string plain = createExerciseJson(R"("solution": "```")");
  CHECK(validateExercise("```json\r\n" + plain + "\r\n```\r\n") == validateExercise(plain));
  for (const char* text : {"```", "```\n```"})
    CHECK_THROWS_WITH(validateExercise(text), ContainsSubstring("JSON object"));
}

TEST_CASE("an invalid exercise is refused with the first cause") {
  const std::pair<const char*, const char*> cases[] = {
      {R"("task": " \n", "fname": 1)", "'task'"},
      {R"("fname": "_f", "stub": 1)", "'fname'"},
      {R"("fname": [])", "'fname'"},
      {R"("stub": null, "tests": [])", "'stub'"},
      {R"("tests": [])", "list of 1 to 12"},
      {R"("tests": "assert f")", "list of 1 to 12"},
      {R"("tests": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13])", "list of 1 to 12"},
      {R"("tests": [1])", "Test 1: it must be a string"},
      {R"("tests": ["import os", {"test": "assert f", "say": 1}])", "Test 2: 'say' must be a string"},
      {R"("tests": [{"test": "assert f", "hidden": "yes"}])", "'hidden' must be a boolean"},
      {R"("tests": ["assert f", "import os"])", "Test 2 is not one plain assert"},
      {R"("solution": 1)", "'solution'"},
      {R"("size": 1e999)", "number too large"},
      {"\n  'tests': []", "not valid JSON at line 2, column 3"},
  };
  for (const auto& [members, cause] : cases) {
    CHECK_THROWS_WITH(validateExercise(createExerciseJson(members)), ContainsSubstring(cause));
  }
  for (const char* text : {"[]", "", "{", "\xff"}) {
    CHECK_THROWS_WITH(validateExercise(text), ContainsSubstring("JSON object"));
  }
}

TEST_CASE("directives ignore case, spacing and line endings") {
  for (const char* source : {
           R"("#| test: Two: a pair\n#| hidden\nx")",
           R"(["#|test:Two: a pair \r\n", "#|hidden: true\r\n", "x"])",
           R"("\ufeff\n#@title Check\n# | Hidden\n#| export\n  # | TEST Two: a pair\nx")",
       }) {
    CAPTURE(source);
    const std::string loaded = loadTests("\xEF\xBB\xBF" + createNotebookJson(source));
    CHECK_THAT(loaded, ContainsSubstring(R"("tests":[{"hidden":true,"say":"Two: a pair")"));
    CHECK_THAT(loaded, !ContainsSubstring("\\r") && !ContainsSubstring("\xEF\xBB\xBF"));
  }
}

TEST_CASE("metadata marks a cell, and directives override it") {
  const std::string metadata = R"({"test": true, "say": "Private", "hidden": true})";
  CHECK(loadTests(createNotebookJson(R"("x")", metadata)) ==
        R"({"setup":[],"tests":[{"hidden":true,"say":"Private","source":"x"}]})");
  CHECK_THAT(loadTests(createNotebookJson(R"("#| test: Open\n#| hidden: false")", metadata)),
             ContainsSubstring(R"("hidden":false,"say":"Open")"));
  CHECK(loadTests(createNotebookJson(R"("#| setup\nx")", metadata)) == R"({"setup":["#| setup\nx"],"tests":[]})");
  CHECK_THAT(loadTests(createNotebookJson(R"("#| test")")), ContainsSubstring(R"("say":"Test 1")"));
}

TEST_CASE("loadTests ignores cells that are neither setup nor tests") {
  for (const char* source : {R"("x = 1")", "[]", R"("#| testing")", R"("text = '''\n#| test\n'''")"}) {
    CHECK(loadTests(createNotebookJson(source)) == R"({"setup":[],"tests":[]})");
  }
}

TEST_CASE("a malformed notebook names the cell and the cause") {
  const std::pair<std::string, const char*> cases[] = {
      {createNotebookJson("[1]"), "cell 2: 'source'"},
      {createNotebookJson("null"), "cell 2: 'source'"},
      {createNotebookJson(R"("x\n#| test")"), "cell 2: '#| test' on line 2 must come before the code"},
      {createNotebookJson(R"("#| test\n#| setup")"), "cell 2: a cell takes one"},
      {createNotebookJson(R"("#| hidden")"), "cell 2: '#| hidden' needs"},
      {createNotebookJson(R"("#| test\n#| hidden: maybe")"), "cell 2: '#| hidden' takes"},
      {createNotebookJson(R"("x")", R"({"test": "yes"})"), "cell 2: 'test' must be a boolean"},
      {createNotebookJson(R"("x")", "true"), "cell 2: the metadata"},
      {R"({"cells": [3]})", "cell 1: it must be an object"},
      {R"({"cells": [{"cell_type": "Code"}]})", "cell 1: its 'cell_type'"},
      {R"({"cells": [)", "ends too early"},
      {R"({"worksheets": []})", "format 3"},
      {"{}", "'cells'"},
      {std::string(kMaxJsonDepth + 1, '['), "200 levels"},
      {std::string(kMaxNotebookBytes + 1, ' '), "32 MB"},
  };
  for (const auto& [text, cause] : cases) CHECK_THROWS_WITH(loadTests(text), ContainsSubstring(cause));
}

TEST_CASE("brackets inside strings are not nesting") {
  CHECK_NOTHROW(loadTests(createNotebookJson(R"("\")" + std::string(kMaxJsonDepth + 1, '[') + "\"")));
}

TEST_CASE("loadNotebook uses the unmarked code cells as the stub, except solutions") {
  const std::string notebook = R"({"cells": [
      {"cell_type": "markdown", "source": "A"}, {"cell_type": "code", "source": "a = 1 \n"},
      {"cell_type": "code", "source": "b\n#| solution"}, {"cell_type": "code", "source": " "},
      {"cell_type": "markdown", "source": ["B"]}, {"cell_type": "code", "source": "c"}]})";
  CHECK(loadNotebook(notebook) == R"({"setup":[],"stub":"a = 1\n\nc\n","task":"A\n\nB","tests":[]})");
}

TEST_CASE("loadNotebook prefers stub cells, and removes their directive") {
  const std::string notebook =
      R"({"cells": [{"cell_type": "code", "source": "a"}, {"cell_type": "code", "source": "# Edit\n# | Stub\nb"}]})";
  CHECK_THAT(loadNotebook(notebook), ContainsSubstring(R"("stub":"# Edit\nb\n")"));
}

// Formats each statement as "line kind names...;".
std::string formatOutline(std::string_view source) {
  std::string text;
  for (const auto& [line, kind, names] : outlineSource(source).statements) {
    text.append(std::to_string(line)).append(" ").append(kind);
    for (const std::string_view name : names) text.append(" ").append(name);
    text += ";";
  }
  return text;
}

TEST_CASE("an outline lists top-level statements, and skips strings, comments and continuation lines") {
  const char* source =
      "\"\"\"\ndef a\"\"\"\n# def b\nasync def c(x):\n  def d(): pass\nclass E(F): pass\nassert [\ng]\nh = 1";
  CHECK(formatOutline(source) == "1 string;4 def c x;6 class E F;7 assert g;9 other h;");
  CHECK(formatOutline("").empty());
}

TEST_CASE("an outline continues after a syntax error") {
  for (const char* body : {"# to do", "return (", "return 'text", "return \u2026", "return ]"}) {
    CAPTURE(body);
    CHECK(formatOutline(std::string("def a():\n    ") + body + "\ndef b(): pass") == "1 def a;3 def b;");
  }
}

}  // namespace
}  // namespace pyfence::exercise
