// Parses the `#|` comments at the top of a notebook cell or a test.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pyfence::exercise {

enum class CellRole : std::uint8_t { None, Setup, Test };

struct Directives {
  CellRole role = CellRole::None;
  std::string label;
  std::optional<bool> hidden;
  bool isSolution = false;
  // The line of the first `#| stub`, counting from 1.
  std::optional<std::uint32_t> stubLine;
};

// Ignores the directives of other tools. Throws std::invalid_argument if directives conflict, or if `setup`, `test` or
// `hidden` is below the code.
Directives readDirectives(std::string_view source);

}  // namespace pyfence::exercise
