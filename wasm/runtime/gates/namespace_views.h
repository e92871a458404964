// The results of globals(), locals() and vars() in guarded code. The real mapping holds `__builtins__` or attributes
// that no rule grants, so the code gets a dict subclass that forwards reads and writes to it and hides those entries.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

struct Namespace {
  // The real mapping.
  PyObject* target;
  // The object whose attributes `target` holds, or null if it holds variables.
  PyObject* owner;
};

// Returns the existing view of `viewed` if one is alive, and otherwise a new one.
Ref getNamespaceView(Namespace viewed);

// Null unless `object` is a view.
const Namespace* findViewedNamespace(PyObject* object);

// Returns a plain dict of the entries that the code may read.
Ref copyVisibleEntries(Namespace viewed);

}  // namespace pyfence::runtime
