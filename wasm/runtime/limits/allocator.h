// Enforces eval-max-alloc. CPython's allocator is replaced by one that refuses any block above the limit, so operators
// need no rewriting. Compiled extensions are linked to allocators with the same check. power_limit.h and size_errors.h
// handle the cases that never reach an allocator.
#pragma once

#include <string>

namespace pyfence::runtime {

void installAllocator();
// Zeroes each freed block until enableSmallBlocks is called, so that the snapshot compresses better.
void enableBlockZeroing();
// Call it after a restore.
void enableSmallBlocks();

// Requests a stop under eval-max-alloc. `what` describes the allocation.
void refuseAllocation(const std::string& what);

}  // namespace pyfence::runtime
