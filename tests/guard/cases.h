// Reads the .cases files. A line "--- title" starts a case. In a case, "#> text" is a setting, and "#! a ; b" at
// the end of a line lists everything that is expected there: a missing or an unexpected message fails the test.
#pragma once

#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "support/strings.h"

struct Case {
  std::string title, text, settings;
  std::vector<std::pair<unsigned, std::string>> expected;
};

inline std::vector<Case> readCases(const std::string& name) {
  std::ifstream file(PROJECT_ROOT "/tests/guard/cases/" + name);
  std::vector<Case> cases;
  unsigned lineNumber = 0;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("--- ")) {
      cases.push_back({line.substr(4)});
      lineNumber = 0;
    } else if (line.starts_with("#> ")) {
      cases.back().settings += line.substr(3) + "\n";
    } else {
      ++lineNumber;
      const std::size_t markerOffset = line.find("#!");
      cases.back().text += line.substr(0, markerOffset) + "\n";
      if (markerOffset == std::string::npos) continue;
      for (const auto item : pyfence::split(std::string_view(line).substr(markerOffset + 2), ';')) {
        cases.back().expected.emplace_back(lineNumber, item);
      }
    }
  }
  return cases;
}
