// Post-processes the code that CPython compiled from the rewritten text. It replaces placeholders with helpers,
// restores the source positions, and verifies attribute names, so that a bug in the guard's parser or printer causes a
// refusal instead of a missed check. Imports are checked when they run.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

#include "guard/rewrite.h"
#include "runtime/bytecode/assembler.h"
#include "runtime/bytecode/source_map.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

struct Linker {
  PyObject* secret;
  const std::unordered_set<std::string>& gatedNames;
  const SourceMap& sourceMap;
  PyObject* filename;

  [[nodiscard]] Ref link(PyObject* codeObject, bool localsAreGlobals = false) const;

 private:
  struct Placeholder {
    guard::Helper helper;
    std::string_view attribute;
  };

  [[nodiscard]] std::optional<Placeholder> parsePlaceholder(PyObject* constant) const;
  [[nodiscard]] Ref linkConstant(PyObject* constant) const;
  void verifyAttribute(std::string_view name, bool isWrite) const;
  // Appends to the list `constants`.
  void verifyNames(Instructions& instructions, Args names, PyObject* constants) const;
  void insertIntrinsics(Instructions& instructions, Args constants) const;
};

}  // namespace pyfence::runtime
