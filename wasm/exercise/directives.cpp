#include "exercise/directives.h"

#include <algorithm>
#include <stdexcept>

#include "support/strings.h"
#include "syntax/line_index.h"

namespace pyfence::exercise {
namespace {

constexpr std::string_view kTestDirectives[] = {"setup", "test", "hidden"};

struct Directive {
  std::string name;
  std::string_view value;
};

// Formatters turn `#|` into `# |`.
std::optional<Directive> parseDirective(std::string_view line) {
  if (!line.starts_with('#')) return std::nullopt;
  line = trim(line.substr(1));
  if (!line.starts_with('|')) return std::nullopt;
  line = trim(line.substr(1));
  const std::size_t nameEnd = std::min(line.find_first_of(": \t"), line.size());
  std::string_view value = trim(line.substr(nameEnd));
  if (value.starts_with(':')) value = trim(value.substr(1));
  return Directive{toLowerCase(line.substr(0, nameEnd)), value};
}

void applyDirective(const Directive& directive, Directives& directives) {
  if (directive.name == "hidden") {
    const std::string value = toLowerCase(directive.value);
    if (!value.empty() && value != "true" && value != "false") {
      throw std::invalid_argument("'#| hidden' takes true, false or nothing");
    }
    directives.hidden = value != "false";
    return;
  }
  if (directives.role != CellRole::None) {
    throw std::invalid_argument("a cell takes one '#| setup' or '#| test': split it in two");
  }
  directives.role = directive.name == "setup" ? CellRole::Setup : CellRole::Test;
  directives.label = directive.value;
}

// Returns the triple quote that is open after `line`, given the one that was open before it.
std::string_view updateOpenQuote(std::string_view line, std::string_view openQuote) {
  for (std::size_t index = 0; index < line.size(); ++index) {
    const std::string_view next = line.substr(index, 3);
    if (openQuote.empty() ? next != "'''" && next != R"(""")" : next != openQuote) continue;
    openQuote = openQuote.empty() ? next : std::string_view{};
    index += 2;
  }
  return openQuote;
}

}  // namespace

Directives readDirectives(std::string_view source) {
  Directives directives;
  const syntax::LineIndex lines(source);
  bool hasSeenCode = false;
  std::string_view openQuote;
  for (std::uint32_t lineNumber = 1; lineNumber <= lines.getLineCount(); ++lineNumber) {
    const std::string_view line = trim(lines.getLineText(lineNumber));
    if (!openQuote.empty() || !(line.empty() || line.starts_with('#'))) {
      hasSeenCode = true;
      openQuote = updateOpenQuote(line, openQuote);
    } else if (const std::optional<Directive> directive = parseDirective(line)) {
      // Also matches `solution.` or `solution-2`, so that a solution is never shown as starting code.
      if (directive->name.starts_with("solution")) directives.isSolution = true;
      if (directive->name == "stub" && directive->value.empty() && !directives.stubLine) {
        directives.stubLine = lineNumber;
      }
      if (!std::ranges::contains(kTestDirectives, directive->name)) continue;
      // Ignoring it would silently drop a test, or reveal a hidden one.
      if (hasSeenCode) {
        throw std::invalid_argument(
            concat({"'#| ", directive->name, "' on line ", std::to_string(lineNumber), " must come before the code"}));
      }
      applyDirective(*directive, directives);
    }
  }
  return directives;
}

}  // namespace pyfence::exercise
