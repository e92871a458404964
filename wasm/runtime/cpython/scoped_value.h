#pragma once

#include <type_traits>
#include <utility>

namespace pyfence::runtime {

// Assigns `value` to `variable`, and restores the previous value at the end of the scope.
template <typename Value>
class ScopedValue {
 public:
  ScopedValue(Value& variable, std::type_identity_t<Value> value)
      : variable_(variable), previous_(std::exchange(variable, std::move(value))) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = std::move(previous_); }

 private:
  Value& variable_;
  Value previous_;
};

}  // namespace pyfence::runtime
