// A code object's instructions as a list that can be edited. CPython's InternalDocs describe the three encodings:
// interpreter.md, exception_handling.md and code_objects.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/bytecode/line_table.h"
#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

inline constexpr int kNoTarget = -1;

// An exception handler. In this file, a `target` is an index into the list of instructions.
struct Handler {
  int target = kNoTarget;
  int depthAndLasti = 0;

  bool operator==(const Handler&) const = default;
};

struct Instruction {
  int opcode = 0;
  int argument = 0;
  // The number of CACHE units that follow the instruction.
  int cacheCount = 0;
  // Set only for a jump, which ignores `argument`.
  int target = kNoTarget;
  // The number of jumps and handlers that target the instruction.
  int incomingCount = 0;
  Handler handler;
  std::optional<Position> position;

  // Preserves `position` and `handler`.
  void setOperation(int newOpcode, int newArgument = 0, int newCacheCount = 0) {
    opcode = newOpcode;
    argument = newArgument;
    cacheCount = newCacheCount;
    target = kNoTarget;
  }
};

using Instructions = std::vector<Instruction>;

Instructions disassemble(PyCodeObject* code);

struct AssembledCode {
  std::string code, exceptionTable, lineTable;
};

// Omits each NOP, so that an edit can delete an instruction without changing the indices of the others.
AssembledCode assemble(const Instructions& instructions, int firstLine);

}  // namespace pyfence::runtime
