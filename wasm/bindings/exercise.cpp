// Exercises and notebooks, for js/guard/exercise.ts.
#include <emscripten/bind.h>

#include "bindings/convert.h"
#include "exercise/deny_rules.h"
#include "exercise/directives.h"
#include "exercise/documents.h"
#include "exercise/outline.h"
#include "exercise/safe_test.h"

namespace pyfence::bindings {
namespace {

val whyUnsafe(const std::string& test, const val& functions) {
  return callAndCatch([&] { return exercise::whyUnsafe(test, emscripten::vecFromJSArray<std::string>(functions)); });
}

bool hasOnlyDenyRules(const std::string& ruleText) { return exercise::hasOnlyDenyRules(ruleText); }

val readDirectives(const std::string& source) {
  return callAndCatch([&] {
    using enum exercise::CellRole;
    const exercise::Directives directives = exercise::readDirectives(source);
    val object = val::object();
    object.set("role", directives.role == None ? val::null() : val(directives.role == Setup ? "setup" : "test"));
    object.set("say", directives.label);
    object.set("hidden", directives.hidden.value_or(false));
    return object;
  });
}

std::string copyString(std::string_view text) { return std::string(text); }

val convertStatement(const exercise::TopLevelStatement& statement) {
  val object = val::object();
  object.set("line", statement.line);
  object.set("kind", copyString(statement.kind));
  object.set("names", toArray(statement.names, copyString));
  return object;
}

val outlineSource(const std::string& source) {
  const exercise::Outline outline = exercise::outlineSource(source);
  val object = val::object();
  object.set("statements", toArray(outline.statements, convertStatement));
  object.set("names", toArray(outline.names, copyString));
  return object;
}

template <auto read>
val readDocument(const std::string& text) {
  return callAndCatch([&] { return read(text); });
}

}  // namespace

EMSCRIPTEN_BINDINGS(exercise) {
  emscripten::function("whyUnsafe", &whyUnsafe);
  emscripten::function("validateExercise", &readDocument<exercise::validateExercise>);
  emscripten::function("loadTests", &readDocument<exercise::loadTests>);
  emscripten::function("loadNotebook", &readDocument<exercise::loadNotebook>);
  emscripten::function("readDirectives", &readDirectives);
  emscripten::function("outlineSource", &outlineSource);
  emscripten::function("hasOnlyDenyRules", &hasOnlyDenyRules);
}

}  // namespace pyfence::bindings
