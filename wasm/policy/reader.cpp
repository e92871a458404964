#include "policy/reader.h"

#include <algorithm>

#include "support/characters.h"
#include "support/strings.h"
#include "syntax/line_index.h"

namespace pyfence::policy {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view kInclude = "include";

bool isQuoted(std::string_view text) {
  return text.size() >= 2 && isQuote(text.front()) && text.back() == text.front();
}

std::string_view stripQuotes(std::string_view text) { return isQuoted(text) ? text.substr(1, text.size() - 2) : text; }

std::string_view stripComment(std::string_view line) {
  char openQuote = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (openQuote == 0 && line[i] == '#') return line.substr(0, i);
    if (isQuote(line[i]) && (openQuote == 0 || openQuote == line[i])) openQuote = openQuote == 0 ? line[i] : '\0';
  }
  return line;
}

// The brace that closes the "${" at the start of `text`.
std::size_t findClosingBrace(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0) return i;
  }
  return npos;
}

}  // namespace

void Reader::readFile(std::string_view file, std::string_view text, SourceLocation includeLocation,
                      const Visitor& visit) {
  if (!consumeBytes(text.size(), includeLocation)) return;
  if (text.contains('\0')) return diagnostics_.addError({file, 1}, "the text holds NUL characters: save it as UTF-8");
  const syntax::LineIndex lines(text);
  for (std::uint32_t line = 1;
       line <= lines.getLineCount() && !diagnostics_.hasMaxErrors() && consumedBytes_ <= kMaxPolicyBytes; ++line) {
    readLine(trim(stripComment(lines.getLineText(line))), {file, line}, visit);
  }
}

void Reader::readLine(std::string_view line, SourceLocation location, const Visitor& visit) {
  if (line.empty()) return;
  if (line.substr(0, line.find_first_of(" \t\"'=")) == kInclude) {
    return readInclude(trim(line.substr(kInclude.size())), location, visit);
  }
  const std::size_t equals = line.find('=');
  if (equals == npos)
    return diagnostics_.addError(location, "expected key=value or include \"name\", not " + quote(line));
  visit({location, trim(line.substr(0, equals)), stripQuotes(trim(line.substr(equals + 1)))});
}

void Reader::readInclude(std::string_view argument, SourceLocation location, const Visitor& visit) {
  if (!isQuoted(argument)) {
    return diagnostics_.addError(location, "include takes a name in quotes: include \"name\"");
  }
  const std::optional<std::string> includeName = expandVariables(stripQuotes(argument), location);
  if (!includeName) return;
  const auto found = environment_.includes.find(*includeName);
  if (found == environment_.includes.end()) {
    return diagnostics_.addError(
        {.file = std::string(location.file),
         .line = location.line,
         .message = concat({"include ", quote(*includeName), " not found: give its text in the includes option"}),
         .missingInclude = includeName});
  }
  const auto& [name, text] = *found;
  if (std::ranges::contains(includeStack_, name)) {
    return diagnostics_.addError(location, concat({"include cycle: ", join(includeStack_, " -> "), " -> ", name}));
  }
  if (includeStack_.size() == kMaxNesting) {
    return diagnostics_.addError(location, concat({"includes nest more than ", std::to_string(kMaxNesting), " deep"}));
  }
  // The rules are a set, so a file that is included twice is read once.
  if (!included_.insert(name).second) return;
  includeStack_.push_back(name);
  readFile(name, text, location, visit);
  includeStack_.pop_back();
}

std::optional<std::string> Reader::expandVariables(std::string_view text, SourceLocation location, std::size_t depth) {
  std::string expanded;
  for (std::size_t start = text.find("${"); start != npos; start = text.find("${")) {
    expanded += text.substr(0, start);
    text.remove_prefix(start);
    const std::size_t end = findClosingBrace(text);
    if (end == npos || depth == kMaxNesting) {
      diagnostics_.addError(location, quote(text) + (end == npos ? " lacks its closing }" : " nests too deeply"));
      return std::nullopt;
    }
    const std::optional<std::string> value = resolveVariable(text.substr(2, end - 2), location, depth);
    if (!value) return std::nullopt;
    expanded += *value;
    text.remove_prefix(end + 1);
  }
  return expanded += text;
}

// `reference` is NAME or NAME:-default.
std::optional<std::string> Reader::resolveVariable(std::string_view reference, SourceLocation location,
                                                   std::size_t depth) {
  const std::size_t separator = reference.find(":-");
  const std::string_view name = reference.substr(0, separator);
  const auto found = environment_.variables.find(name);
  const bool defined = found != environment_.variables.end();
  if (separator != npos && (!defined || found->second.empty())) {
    return expandVariables(reference.substr(separator + 2), location, depth + 1);
  }
  if (!defined) {
    diagnostics_.addError(
        {.file = std::string(location.file),
         .line = location.line,
         .message = concat({"variable ", quote(name), " is not set: give it in the variables option, or write ${",
                            truncateText(name), ":-default}"}),
         .unsetVariable = std::string(name)});
    return std::nullopt;
  }
  if (!consumeBytes(found->second.size(), location)) return std::nullopt;
  return found->second;
}

bool Reader::consumeBytes(std::size_t bytes, SourceLocation location) {
  consumedBytes_ += bytes;
  if (consumedBytes_ <= kMaxPolicyBytes) return true;
  diagnostics_.addError(location, concat({"the policy is larger than ", std::to_string(kMaxPolicyBytes),
                                          " bytes with its includes and variables"}));
  return false;
}

}  // namespace pyfence::policy
