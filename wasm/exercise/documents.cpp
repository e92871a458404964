#include "exercise/documents.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <vector>

#include "exercise/directives.h"
#include "exercise/safe_test.h"
#include "support/strings.h"
#include "syntax/line_index.h"

namespace pyfence::exercise {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxExerciseTests = 12;

[[noreturn]] void throwInvalid(std::initializer_list<std::string_view> message) {
  throw std::invalid_argument(concat(message));
}

// Calls `read`, and prefixes the message of an error with `subject` and the 1-based index.
template <typename Read>
void readWithErrorContext(std::string_view subject, std::size_t index, const Read& read) {
  try {
    read();
  } catch (const std::invalid_argument& error) {
    throwInvalid({subject, " ", std::to_string(index + 1), ": ", error.what()});
  }
}

// Each level costs the parser far more memory than the one byte that opens it.
bool exceedsMaxDepth(std::string_view text) {
  int depth = 0;
  bool inString = false;
  for (std::size_t index = 0; index < text.size() && depth <= kMaxJsonDepth; ++index) {
    const char character = text[index];
    if (character == '\\') ++index;
    if (character == '"') inString = !inString;
    if (inString) continue;
    if (character == '[' || character == '{') ++depth;
    if (character == ']' || character == '}') --depth;
  }
  return depth > kMaxJsonDepth;
}

json parseObject(std::string_view text, std::string_view subject, std::size_t maxBytes) {
  if (text.size() > maxBytes) throwInvalid({subject, " is larger than ", std::to_string(maxBytes / 1'000'000), " MB"});
  if (exceedsMaxDepth(text))
    throwInvalid({subject, " nests more than ", std::to_string(kMaxJsonDepth), " levels deep"});
  json document;
  try {
    document = json::parse(text);
  } catch (const json::parse_error& error) {
    if (error.byte > text.size()) throwInvalid({subject, " must be a JSON object, but the text ends too early"});
    const syntax::LineIndex lines(text);
    const auto offset = static_cast<std::uint32_t>(error.byte - 1);
    throwInvalid({subject, " must be a JSON object, but is not valid JSON at line ",
                  std::to_string(lines.getLineNumber(offset)), ", column ",
                  std::to_string(lines.getUtf16Column(offset) + 1)});
  } catch (const json::out_of_range&) {
    throwInvalid({subject, " holds a number too large to read"});
  }
  if (!document.is_object()) throwInvalid({subject, " must be a JSON object, not ", document.type_name()});
  return document;
}

// Models often put their JSON in a Markdown code block. The first newline is kept, to preserve line numbers.
std::string_view stripCodeFence(std::string_view text) {
  constexpr std::string_view kFence = "```";
  const std::string_view block = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  const std::size_t start = block.find('\n');
  if (!block.starts_with(kFence) || !block.ends_with(kFence) || start == std::string_view::npos) return text;
  return block.substr(start, block.size() - kFence.size() - start);
}

// Returns null if `object` is not an object or has no `key`.
const json& getMember(const json& object, const char* key) {
  static const json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

std::string getOptionalString(const json& object, const char* key) {
  if (!object.contains(key)) return "";
  if (!object[key].is_string()) throwInvalid({"'", key, "' must be a string"});
  return object[key].get<std::string>();
}

bool getOptionalBoolean(const json& object, const char* key) {
  if (!object.contains(key)) return false;
  if (!object[key].is_boolean()) throwInvalid({"'", key, "' must be a boolean, true or false"});
  return object[key].get<bool>();
}

std::vector<std::string> parseFunctionNames(const json& fname) {
  std::vector<std::string> names;
  const bool isList = fname.is_array() && !fname.empty();
  for (const json& item : isList ? fname : json::array({fname})) {
    const auto name = item.is_string() ? parsePublicName(item.get<std::string>()) : std::nullopt;
    if (!name) throwInvalid({"'fname' must be a Python identifier with no leading underscore, or a list of them"});
    names.push_back(*name);
  }
  return names;
}

json parseExerciseTest(const json& test) {
  if (test.is_string()) return test;
  if (!getMember(test, "test").is_string()) throwInvalid({"it must be a string, or an object whose 'test' is one"});
  const std::string say = getOptionalString(test, "say");
  const bool hidden = getOptionalBoolean(test, "hidden");
  return {{"test", test["test"]}, {"say", say}, {"hidden", hidden}};
}

// Jupyter and VS Code save a list of lines, Colab sometimes one string.
std::string joinCellSource(const json& source) {
  std::string text;
  for (const json& part : source.is_array() ? source : json::array({source})) {
    if (!part.is_string()) throwInvalid({"'source' must be a string or a list of strings"});
    text += part.get_ref<const std::string&>();
  }
  const syntax::LineIndex lines(text);
  std::string joined(lines.getLineText(1));
  for (std::uint32_t line = 2; line <= lines.getLineCount(); ++line)
    joined.append("\n").append(lines.getLineText(line));
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return joined.starts_with(kByteOrderMark) ? joined.substr(kByteOrderMark.size()) : joined;
}

struct CodeCell {
  std::string source;
  Directives directives;
};

struct Notebook {
  json setup = json::array();
  json tests = json::array();
  // The code cells that are neither setup nor a test.
  std::vector<CodeCell> otherCells;
};

CellRole readMetadataRole(const json& metadata) {
  const bool isSetup = getOptionalBoolean(metadata, "setup");
  const bool isTest = getOptionalBoolean(metadata, "test");
  if (isSetup && isTest) throwInvalid({"its metadata makes it both setup and a test"});
  if (isSetup) return CellRole::Setup;
  return isTest ? CellRole::Test : CellRole::None;
}

void readCell(const json& cell, Notebook& notebook) {
  if (!getMember(cell, "cell_type").is_string()) throwInvalid({"it must be an object with a 'cell_type'"});
  const auto& type = cell["cell_type"].get_ref<const std::string&>();
  if (type == "markdown" || type == "raw") return;
  if (type != "code") throwInvalid({"its 'cell_type' must be code, markdown or raw, not ", quote(type)});
  const std::string source = joinCellSource(getMember(cell, "source"));
  const json& metadata = getMember(getMember(cell, "metadata"), "abhyasa");
  if (!metadata.is_null() && !metadata.is_object()) throwInvalid({"the metadata 'abhyasa' must be an object"});

  const Directives directives = readDirectives(source);
  const CellRole role = directives.role == CellRole::None ? readMetadataRole(metadata) : directives.role;
  if (role == CellRole::Setup) {
    notebook.setup.push_back(source);
  } else if (role == CellRole::Test) {
    std::string say = directives.label.empty() ? getOptionalString(metadata, "say") : directives.label;
    if (say.empty()) say = "Test " + std::to_string(notebook.tests.size() + 1);
    const bool hidden = directives.hidden ? *directives.hidden : getOptionalBoolean(metadata, "hidden");
    notebook.tests.push_back({{"source", source}, {"say", say}, {"hidden", hidden}});
  } else if (directives.hidden.value_or(false)) {
    throwInvalid({"'#| hidden' needs '#| test' in the same cell"});
  } else {
    notebook.otherCells.push_back({source, directives});
  }
}

// Returns the notebook's array of cells.
json parseCells(std::string_view text) {
  json document = parseObject(text, "The notebook", kMaxNotebookBytes);
  if (document.contains("worksheets")) {
    throwInvalid({"The notebook is in format 3: save it again with a current Jupyter"});
  }
  if (!getMember(document, "cells").is_array()) throwInvalid({"The notebook has no list of 'cells'"});
  return std::move(document["cells"]);
}

Notebook readCells(const json& cells) {
  Notebook notebook;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    readWithErrorContext("Notebook cell", index, [&] { readCell(cells[index], notebook); });
  }
  return notebook;
}

// `cells` must have passed readCells.
std::string joinMarkdownCells(const json& cells) {
  std::vector<std::string> sources;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const json& source = getMember(cells[index], "source");
    if (cells[index]["cell_type"].get_ref<const std::string&>() != "markdown" || source.is_null()) continue;
    readWithErrorContext("Notebook cell", index, [&] { sources.push_back(joinCellSource(source)); });
  }
  return join(sources, "\n\n");
}

std::string joinStubCells(std::vector<CodeCell> cells) {
  std::erase_if(cells, [](const CodeCell& cell) { return cell.directives.isSolution || trim(cell.source).empty(); });
  const bool hasStubCell =
      std::ranges::any_of(cells, [](const CodeCell& cell) { return cell.directives.stubLine.has_value(); });
  std::vector<std::string> sources;
  for (auto& [source, directives] : cells) {
    if (directives.stubLine) {
      const syntax::LineIndex lines(source);
      source.erase(lines.getLineStart(*directives.stubLine), lines.getLineText(*directives.stubLine).size() + 1);
    } else if (hasStubCell) {
      continue;
    }
    source.erase(source.find_last_not_of(" \t\n") + 1);
    sources.push_back(source + "\n");
  }
  return join(sources, "\n");
}

}  // namespace

std::string validateExercise(std::string_view text) {
  const json document = parseObject(stripCodeFence(text), "The exercise", kMaxExerciseBytes);
  const json& task = getMember(document, "task");
  if (!task.is_string() || task.get<std::string>().find_first_not_of(" \t\r\n") == std::string::npos) {
    throwInvalid({"'task' must be a string that is not blank"});
  }
  const std::vector<std::string> names = parseFunctionNames(getMember(document, "fname"));
  if (!getMember(document, "stub").is_string()) throwInvalid({"'stub' must be a string"});
  const json& testList = getMember(document, "tests");
  if (!testList.is_array() || testList.empty() || testList.size() > kMaxExerciseTests) {
    throwInvalid({"'tests' must be a list of 1 to ", std::to_string(kMaxExerciseTests), " tests"});
  }
  json tests = json::array();
  for (std::size_t index = 0; index < testList.size(); ++index) {
    readWithErrorContext("Test", index, [&] { tests.push_back(parseExerciseTest(testList[index])); });
  }
  for (std::size_t index = 0; index < tests.size(); ++index) {
    const json& source = tests[index].is_string() ? tests[index] : tests[index]["test"];
    const std::string reason = whyUnsafe(source.get<std::string>(), names);
    if (!reason.empty()) throwInvalid({"Test ", std::to_string(index + 1), " is not one plain assert: ", reason});
  }
  const std::string solution = getMember(document, "solution").is_null() ? "" : getOptionalString(document, "solution");
  const json fname = document["fname"].is_array() ? json(names) : json(names[0]);
  return json{{"task", task}, {"fname", fname}, {"stub", document["stub"]}, {"solution", solution}, {"tests", tests}}
      .dump();
}

std::string loadTests(std::string_view text) {
  const Notebook notebook = readCells(parseCells(text));
  return json{{"setup", notebook.setup}, {"tests", notebook.tests}}.dump();
}

std::string loadNotebook(std::string_view text) {
  const json cells = parseCells(text);
  Notebook notebook = readCells(cells);
  const std::string stub = joinStubCells(std::move(notebook.otherCells));
  return json{{"task", joinMarkdownCells(cells)}, {"stub", stub}, {"setup", notebook.setup}, {"tests", notebook.tests}}
      .dump();
}

}  // namespace pyfence::exercise
