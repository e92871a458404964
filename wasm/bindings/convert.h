// Conversions between C++ and JavaScript values.
#pragma once

#include <emscripten/val.h>

#include <exception>
#include <string>

namespace pyfence::bindings {

using emscripten::val;

template <typename Range, typename Convert>
val toArray(const Range& items, const Convert& convert) {
  val array = val::array();
  for (const auto& item : items) array.call<void>("push", convert(item));
  return array;
}

// Returns `{ value }`, or `{ error }` with the message of the exception that `action` threw. js/guard/bindings.ts
// unwraps it. An exception must not propagate into JavaScript, which would not restore the stack pointer.
template <typename Action>
val callAndCatch(const Action& action) {
  val result = val::object();
  try {
    result.set("value", action());
  } catch (const std::exception& error) {
    result.set("error", std::string(error.what()));
  }
  return result;
}

}  // namespace pyfence::bindings
