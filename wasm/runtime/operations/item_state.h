// The state that one item of `map` can change and the next must not see: files, standard streams, context variables
// and the recursion limit. Changes are detected as they happen, so an item that makes none pays three comparisons.
#pragma once

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

class ItemState {
 public:
  ItemState();
  ItemState(const ItemState&) = delete;
  ItemState& operator=(const ItemState&) = delete;
  ~ItemState();

  [[nodiscard]] bool isModified() const;
  void reset();

 private:
  void enterContext();

  Ref savedStreams_;
  Ref sysDict_;
  // Each item runs in a copy of it.
  Ref initialContext_;
  Ref context_;
  int recursionLimit_ = Py_GetRecursionLimit();
  int watcherId_;
};

// The host calls this from each system call on a path or a descriptor.
void recordFileAccess();

extern PyMethodDef kItemStateMethods[];

}  // namespace pyfence::runtime
