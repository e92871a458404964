#include "runtime/bytecode/assembler.h"

#include <opcode.h>

#include <algorithm>

#include "runtime/cpython/ref.h"
#include "runtime/cpython/values.h"

namespace pyfence::runtime {
namespace {

// The exception table encodes a number in groups of six bits, most significant first.
constexpr int kContinuationBit = 64;
constexpr int kEntryStartBit = 128;

// Returns the sign of a jump's offset, which counts code units from the end of the jump. Returns 0 for other opcodes.
int getJumpDirection(int opcode) {
  switch (opcode) {
    case JUMP_BACKWARD:
    case JUMP_BACKWARD_NO_INTERRUPT:
    case END_ASYNC_FOR: return -1;
    case FOR_ITER:
    case JUMP_FORWARD:
    case POP_JUMP_IF_FALSE:
    case POP_JUMP_IF_NONE:
    case POP_JUMP_IF_NOT_NONE:
    case POP_JUMP_IF_TRUE:
    case SEND: return 1;
    default: return 0;
  }
}

int readNumber(std::string_view& table) {
  int value = 0;
  for (int part = kContinuationBit; part & kContinuationBit; table.remove_prefix(1)) {
    part = static_cast<unsigned char>(table.front());
    value = (value << 6) | (part & 63);
  }
  return value;
}

void writeNumber(std::string& table, int value, int flags = 0) {
  int shift = 24;
  while (shift > 0 && value >> shift == 0) shift -= 6;
  for (; shift >= 0; shift -= 6) {
    table += static_cast<char>(((value >> shift) & 63) | (shift > 0 ? kContinuationBit : 0) | std::exchange(flags, 0));
  }
}

// The start of each instruction in code units, followed by the end of the last.
using Offsets = std::vector<int>;

int computeArgument(const Instructions& instructions, const Offsets& offsets, std::size_t index) {
  const Instruction& instruction = instructions[index];
  if (instruction.target == kNoTarget) return instruction.argument;
  return (offsets[instruction.target] - offsets[index + 1]) * getJumpDirection(instruction.opcode);
}

int countPrefixes(int argument) { return (argument > 0xff) + (argument > 0xffff) + (argument > 0xffffff); }

// A jump that needs an EXTENDED_ARG lengthens other jumps, so this iterates to a fixed point.
Offsets computeOffsets(const Instructions& instructions) {
  Offsets offsets(instructions.size() + 1);
  for (Offsets previous; previous != offsets;) {
    previous = offsets;
    for (std::size_t index = 0; index < instructions.size(); ++index) {
      const Instruction& instruction = instructions[index];
      const int units = instruction.opcode == NOP ? 0
                                                  : countPrefixes(computeArgument(instructions, previous, index)) + 1 +
                                                        instruction.cacheCount;
      offsets[index + 1] = offsets[index] + units;
    }
  }
  return offsets;
}

std::string buildExceptionTable(const Instructions& instructions, const Offsets& offsets) {
  std::string table;
  for (std::size_t first = 0, end = 0; first < instructions.size(); first = end) {
    const Handler& handler = instructions[first].handler;
    while (end < instructions.size() && instructions[end].handler == handler) ++end;
    if (handler.target == kNoTarget || offsets[end] == offsets[first]) continue;
    writeNumber(table, offsets[first], kEntryStartBit);
    writeNumber(table, offsets[end] - offsets[first]);
    writeNumber(table, offsets[handler.target]);
    writeNumber(table, handler.depthAndLasti);
  }
  return table;
}

}  // namespace

Instructions disassemble(PyCodeObject* code) {
  const Ref bytecode = stealOrThrow(PyCode_GetCode(code));
  const std::string_view units = getBytes(bytecode);
  const auto getByte = [&](int offset, int byteIndex) {
    return static_cast<unsigned char>(units[offset * 2 + byteIndex]);
  };
  const auto size = static_cast<int>(units.size() / 2);

  Instructions instructions;
  std::vector<int> indexByOffset(size + 1);
  LineTableReader lines(getBytes(code->co_linetable), code->co_firstlineno);
  for (int offset = 0; offset < size;) {
    const int start = offset;
    Instruction instruction{.opcode = EXTENDED_ARG};
    for (; instruction.opcode == EXTENDED_ARG; ++offset) {
      instruction.opcode = getByte(offset, 0);
      instruction.argument = (instruction.argument << 8) | getByte(offset, 1);
    }
    for (; offset < size && getByte(offset, 0) == CACHE; ++offset) ++instruction.cacheCount;
    if (const int direction = getJumpDirection(instruction.opcode)) {
      instruction.target = offset + direction * instruction.argument;
    }
    instruction.position = lines.readPosition(start);
    std::fill(&indexByOffset[start], &indexByOffset[offset], static_cast<int>(instructions.size()));
    instructions.push_back(instruction);
  }
  indexByOffset[size] = static_cast<int>(instructions.size());

  const auto addJumpTarget = [&](int offset) {
    ++instructions.at(indexByOffset.at(offset)).incomingCount;
    return indexByOffset[offset];
  };
  for (Instruction& instruction : instructions) {
    if (instruction.target != kNoTarget) instruction.target = addJumpTarget(instruction.target);
  }
  for (std::string_view table = getBytes(code->co_exceptiontable); !table.empty();) {
    const int start = readNumber(table);
    const int end = start + readNumber(table);
    const Handler handler{addJumpTarget(readNumber(table)), readNumber(table)};
    for (int index = indexByOffset.at(start); index < indexByOffset.at(end); ++index) {
      instructions[index].handler = handler;
    }
  }
  return instructions;
}

AssembledCode assemble(const Instructions& instructions, int firstLine) {
  const Offsets offsets = computeOffsets(instructions);
  std::string code(static_cast<std::size_t>(offsets.back()) * 2, CACHE);
  LineTableWriter lines(firstLine);
  for (std::size_t index = 0; index < instructions.size(); ++index) {
    const Instruction& instruction = instructions[index];
    const int argument = computeArgument(instructions, offsets, index);
    const int last = offsets[index + 1] - instruction.cacheCount - 1;
    for (int offset = offsets[index]; offset <= last; ++offset) {
      code[offset * 2UL] = static_cast<char>(offset == last ? instruction.opcode : EXTENDED_ARG);
      code[offset * 2UL + 1] = static_cast<char>(argument >> (8 * (last - offset)));
    }
    lines.addEntry(instruction.position, offsets[index + 1] - offsets[index]);
  }
  return {std::move(code), buildExceptionTable(instructions, offsets), std::move(lines).takeTable()};
}

}  // namespace pyfence::runtime
