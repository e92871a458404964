#include "runtime/bytecode/peephole.h"

#include <opcode.h>

#include <algorithm>
#include <array>
#include <span>

namespace pyfence::runtime {
namespace {

constexpr int kLoadGlobalCacheCount = 4;
// A joined instruction has four bits for each variable.
constexpr int kJoinableVariableCount = 16;

// Whether `opcode` pushes an object, and can neither fail nor run other code.
bool isPlainLoad(int opcode) {
  return opcode == LOAD_FAST || opcode == LOAD_FAST_BORROW || opcode == LOAD_FAST_LOAD_FAST ||
         opcode == LOAD_FAST_BORROW_LOAD_FAST_BORROW || opcode == LOAD_SMALL_INT;
}

// Returns the end of the sequence at `index` that pops a True, or tests it and jumps over the false branch.
std::size_t findDiscardEnd(const Instructions& code, std::size_t index) {
  if (code[index].opcode == POP_TOP) return index + 1;
  const bool isTest = code[index].opcode == TO_BOOL && code[index + 1].opcode == POP_JUMP_IF_TRUE;
  return isTest ? code[index + 1].target : index;
}

// Whether a loop has just assigned its variables, so that its iterator is on top of the stack.
bool followsLoopHead(const Instructions& code, std::size_t index) {
  static constexpr std::array kAssignmentOpcodes = {STORE_FAST,  STORE_FAST_STORE_FAST, STORE_NAME,
                                                    STORE_DEREF, STORE_GLOBAL,          UNPACK_SEQUENCE};
  for (; index > 0 && code[index].incomingCount == 0; --index) {
    const int previousOpcode = code[index - 1].opcode;
    if (!std::ranges::contains(kAssignmentOpcodes, previousOpcode)) return previousOpcode == FOR_ITER;
  }
  return false;
}

}  // namespace

void shortenProbe(Instructions& code, std::size_t index) {
  const std::size_t end = findDiscardEnd(code, index + 2);
  const std::span discard(&code[index + 2], &code[end]);
  if (discard.empty() || std::ranges::any_of(discard, &Instruction::incomingCount)) return;
  for (Instruction& instruction : discard) {
    if (instruction.target != kNoTarget) --code[instruction.target].incomingCount;
    instruction.setOperation(NOP);
  }

  if (Instruction& next = code[end]; isPlainLoad(next.opcode) && next.incomingCount == 0) {
    code[index].setOperation(next.opcode, next.argument);
    next.setOperation(NOP);
  } else if (followsLoopHead(code, index)) {
    code[index].setOperation(NOP);
  } else {
    discard.front().setOperation(POP_TOP);
  }
}

void loadNamesAsGlobals(Instructions& code) {
  if (!std::ranges::contains(code, JUMP_BACKWARD, &Instruction::opcode)) return;
  for (Instruction& instruction : code) {
    if (instruction.opcode == LOAD_NAME) {
      instruction.setOperation(LOAD_GLOBAL, instruction.argument << 1, kLoadGlobalCacheCount);
    }
  }
}

void joinStoresWithLoads(Instructions& code) {
  Instruction* store = nullptr;
  bool followsAddition = false;
  for (Instruction& instruction : code) {
    if (instruction.incomingCount > 0) store = nullptr;
    if (instruction.opcode == NOP) continue;
    const bool isJoinable = instruction.argument < kJoinableVariableCount;
    if (store && isJoinable && (instruction.opcode == LOAD_FAST || instruction.opcode == LOAD_FAST_BORROW)) {
      store->setOperation(STORE_FAST_LOAD_FAST, (store->argument << 4) | instruction.argument);
      instruction.setOperation(NOP);
    }
    // CPython extends a string in place only before a plain STORE_FAST.
    store = isJoinable && instruction.opcode == STORE_FAST && !followsAddition ? &instruction : nullptr;
    followsAddition =
        instruction.opcode == BINARY_OP && (instruction.argument == NB_ADD || instruction.argument == NB_INPLACE_ADD);
  }
}

}  // namespace pyfence::runtime
