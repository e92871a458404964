// Gates the functions that take an attribute name as a string: str.format, string.Formatter, attrgetter, methodcaller,
// and the getattr and setattr that libraries use. They are patched in place, so every reference to them is covered.
// Outside guarded code their behavior is unchanged.
#pragma once

namespace pyfence::runtime {

void installReflectionGates();

}  // namespace pyfence::runtime
