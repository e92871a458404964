// Parsers for exercise JSON and notebooks. Each function takes JSON text and returns JSON text, or throws
// std::invalid_argument with the cause.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace pyfence::exercise {

inline constexpr std::size_t kMaxExerciseBytes = 1'000'000;
inline constexpr std::size_t kMaxNotebookBytes = 32'000'000;
inline constexpr int kMaxJsonDepth = 200;

// A model's exercise, reduced to { task, fname, stub, solution, tests } with the defaults filled in.
std::string validateExercise(std::string_view text);

// A notebook's { setup: [source], tests: [{ source, say, hidden }] }.
std::string loadTests(std::string_view text);

// The result of loadTests, plus `task` (the Markdown cells) and `stub` (the starting code).
std::string loadNotebook(std::string_view text);

}  // namespace pyfence::exercise
