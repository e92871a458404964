// Finds keys that are distinct in Python but would be one key in JavaScript, such as Decimal('1') and '1'.
#pragma once

#include <cstddef>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime::codec {

// Whether `key` can never equal another such key of the same container in JavaScript.
bool isCollisionFree(PyObject* key);

// The keys of one dict or the members of one set, by their identity in JavaScript.
class KeyIdentities {
 public:
  // Reserves the identities of the collision-free ones among `keys`, a list.
  explicit KeyIdentities(PyObject* keys);

  // `plainKey` is a key after conversion. Returns false if its identity is taken.
  bool reserve(PyObject* plainKey);

 private:
  Ref identities_ = stealOrThrow(PySet_New(nullptr));
  // Keeps the addresses that serve as identities from being reused.
  Ref objects_ = stealOrThrow(PyList_New(0));
};

}  // namespace pyfence::runtime::codec
