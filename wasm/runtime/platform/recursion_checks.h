// Makes the recursive C functions that use almost none of the linear-memory stack use some, so that the limit of
// stack_limit.h applies to them.
#pragma once

namespace pyfence::runtime {

// Freeing a linked list recurses. CPython defers the remainder when the linear-memory stack is nearly full, but its
// deallocators use none of that stack. Call it once for each wasm instance, because it changes the function table,
// which is not in the snapshot.
void padDeallocators();

// Makes the JSON scanner, which uses very little linear-memory stack per level, check the nesting of its input first.
// Call it once, at boot.
void prepareRecursionChecks();

// Pads the comparison, repr and hash of containers, which use no linear-memory stack either. Call it with
// padDeallocators.
void padRecursiveSlots();

}  // namespace pyfence::runtime
