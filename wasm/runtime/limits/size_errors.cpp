#include "runtime/limits/size_errors.h"

#include <opcode.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "runtime/bytecode/assembler.h"
#include "runtime/bytecode/line_table.h"
#include "runtime/cpython/method.h"
#include "runtime/cpython/values.h"
#include "runtime/limits/allocator.h"
#include "runtime/limits/budget.h"
#include "runtime/limits/memory_reserve.h"

namespace pyfence::runtime {
namespace {

// The endings of CPython 3.14's OverflowError messages for a size.
constexpr auto kOverflowEndings = std::to_array<std::string_view>({
    "into an index-sized integer",
    "too large to convert to C ssize_t",
    "too many digits in integer",
    "is too long",
    "are too long",
    "too large to make new string",
    "string is too large",
    "byte string too large",
    "result too long",
});

// Its ValueError messages for the width or precision of a format.
constexpr auto kFormatMessages =
    std::to_array<std::string_view>({"Too many decimal digits in format string", "width too big", "precision too big"});

constexpr std::array kGrowingOperators = {
    NB_ADD,         NB_MULTIPLY,         NB_LSHIFT,         NB_REMAINDER,
    NB_INPLACE_ADD, NB_INPLACE_MULTIPLY, NB_INPLACE_LSHIFT, NB_INPLACE_REMAINDER,
};

// Builtins and methods whose arguments give the size of their result.
constexpr auto kAllocatingFunctions = std::to_array<std::string_view>({
    "bytearray",
    "bytes",
    "center",
    "expandtabs",
    "extend",
    "format",
    "format_map",
    "join",
    "list",
    "ljust",
    "rjust",
    "sorted",
    "to_bytes",
    "tuple",
    "zfill",
});

bool hasSizeMessage(PyObject* error) {
  PyObject* type = PyExceptionInstance_Class(error);
  if (type != PyExc_MemoryError && type != PyExc_OverflowError && type != PyExc_ValueError) return false;
  const Ref args = stealOrThrow(PyException_GetArgs(error));
  if (type == PyExc_MemoryError) return getItems(args).empty();
  if (getItems(args).size() != 1 || !PyUnicode_CheckExact(getItems(args)[0])) return false;
  if (!PyUnicode_IS_ASCII(getItems(args)[0])) return false;
  const std::string_view message = getUtf8(getItems(args)[0]);
  if (type == PyExc_ValueError) return std::ranges::contains(kFormatMessages, message);
  return std::ranges::any_of(kOverflowEndings, [&](std::string_view ending) { return message.ends_with(ending); });
}

// The arguments are gone when the error is seen, so the callee is found in the bytecode: it is the last name loaded by
// an expression that starts where the call does. Empty if there is none.
std::string_view findCalleeName(const PyCodeObject& code, std::span<const Instruction> preceding,
                                Position callPosition) {
  for (const Instruction& instruction : preceding | std::views::reverse) {
    if (!instruction.position || instruction.position->line != callPosition.line ||
        instruction.position->column != callPosition.column)
      continue;
    if (instruction.opcode == LOAD_NAME) return getUtf8(PyTuple_GET_ITEM(code.co_names, instruction.argument));
    if (instruction.opcode == LOAD_ATTR || instruction.opcode == LOAD_GLOBAL) {
      return getUtf8(PyTuple_GET_ITEM(code.co_names, instruction.argument >> 1));
    }
  }
  return {};
}

bool isAllocatingInstruction(PyCodeObject* code, std::size_t offset) {
  const UnlimitedAllocationScope unlimited;
  const Instructions instructions = disassemble(code);
  const Ref bytecode = stealOrThrow(PyCode_GetCode(code));
  // `instructions` has no entry for a CACHE or an EXTENDED_ARG, and `offset` is that of an instruction's last unit.
  std::size_t count = 0;
  for (std::size_t unit = 0; unit <= offset; unit += 2) {
    const int opcode = static_cast<unsigned char>(getBytes(bytecode).at(unit));
    if (opcode != CACHE && opcode != EXTENDED_ARG) ++count;
  }
  const std::size_t index = count - 1;
  const Instruction& failedInstruction = instructions.at(index);
  switch (failedInstruction.opcode) {
    case BINARY_OP: return std::ranges::contains(kGrowingOperators, failedInstruction.argument);
    case FORMAT_WITH_SPEC:
    case LIST_EXTEND: return true;
    case CALL:
    case CALL_KW:
    case CALL_FUNCTION_EX:
      return failedInstruction.position &&
             std::ranges::contains(kAllocatingFunctions, findCalleeName(*code, std::span(instructions).first(index),
                                                                        *failedInstruction.position));
    default: return false;
  }
}

// Whether the instruction at byte `offset` of `code` raised `error` because its result would be too large to allocate.
bool isOversizeError(PyObject* error, PyCodeObject* code, std::size_t offset) {
  if (!hasSizeMessage(error)) return false;
  // An error with an earlier traceback entry comes from a callee, or is being raised again.
  const Ref traceback = Ref::steal(PyException_GetTraceback(error));
  if (traceback && reinterpret_cast<PyTracebackObject*>(traceback.get())->tb_next) return false;
  return isAllocatingInstruction(code, offset);
}

// sys.monitoring's RAISE callback, (code, offset, error). It sees an error before any handler does.
Ref onRaise(Args args) {
  if (budget.allocationLimit == kNoLimit || args.size() != 3 || isStopped() || !PyCode_Check(args[0])) return getNone();
  if (isHeapExhausted && PyErr_GivenExceptionMatches(args[2], PyExc_MemoryError)) return getNone();
  if (isOversizeError(args[2], reinterpret_cast<PyCodeObject*>(args[0]), toSize(args[1]))) {
    refuseAllocation("a size beyond the address space");
  }
  return getNone();
}

}  // namespace

PyMethodDef kSizeErrorMethods[] = {defineMethod<onRaise>("on_raise"), {}};

}  // namespace pyfence::runtime
