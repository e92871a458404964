// Synchronizes Python objects between the grader of an isolated test and the submission's worker, as if both shared one
// heap.
//
// Each side assigns an id to an object that it sends, and later sends only the id, which preserves identity. Every
// message also carries the changes to those objects since the previous message, and the ids that the sender has
// released. pyfence/_grading/asserts/serialization.py describes and rebuilds everything but the plain containers.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

extern PyMethodDef kObjectSyncMethods[];

}  // namespace pyfence::runtime
