// Iteration over a Python iterable.
#pragma once

#include <iterator>

#include "runtime/cpython/ref.h"

namespace pyfence::runtime {

// An input range over the items of `iterable`. Each item is borrowed, and valid until the iterator advances. Advancing
// throws PythonError if the Python iterator raises.
class Iteration {
 public:
  class Iterator {
   public:
    explicit Iterator(PyObject* pythonIterator) : pythonIterator_(pythonIterator) { ++*this; }

    PyObject* operator*() const { return item_; }
    bool operator==(std::default_sentinel_t /*end*/) const { return !item_; }

    void operator++() {
      item_ = {};
      item_ = Ref::steal(PyIter_Next(pythonIterator_));
      if (!item_ && PyErr_Occurred()) throw PythonError{};
    }

   private:
    PyObject* pythonIterator_;
    Ref item_;
  };

  explicit Iteration(PyObject* iterable) : pythonIterator_(stealOrThrow(PyObject_GetIter(iterable))) {}

  [[nodiscard]] Iterator begin() const { return Iterator(pythonIterator_); }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }

 private:
  Ref pythonIterator_;
};

}  // namespace pyfence::runtime
