#pragma once

namespace pyfence::runtime {

// Storage for a global whose destructor must not run. At exit, Python may already have been finalized.
template <typename Value>
union NoDestructor {
  NoDestructor() noexcept : value() {}
  NoDestructor(const NoDestructor&) = delete;
  NoDestructor& operator=(const NoDestructor&) = delete;
  ~NoDestructor() {}

  Value value;
};

}  // namespace pyfence::runtime
