// Implements the most frequent checks of guarded code as single instructions. Three opcodes select a C function from a
// table by their argument, and the compiler never emits the argument 0 for any of them.
#pragma once

#include <opcode.h>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// These two opcodes leave the top of the stack unchanged.
inline constexpr int kTickOpcode = CONVERT_VALUE;
inline constexpr int kEnterOpcode = CALL_INTRINSIC_1;
// Pops an object and a gate, and pushes the result of applying the gate to the object.
inline constexpr int kGateOpcode = CALL_INTRINSIC_2;

struct Gate {
  Ref (*apply)(Gate& gate, PyObject* object);
  // The data that `apply` needs, such as an attribute name.
  Ref operand;
  // Instances of the class with this version tag skip `apply`. Python never reuses a version tag.
  unsigned int allowedClassVersion = 0;
};

Ref createGateObject(Gate gate);

void installIntrinsics();

}  // namespace pyfence::runtime
