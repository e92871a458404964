// The wire format of values between the page and a worker. js/protocol/codec implements the page's side.
//
// A value is a tag byte and a payload. Numbers are little-endian; lengths and counts take 32 bits.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace pyfence::runtime::codec {

enum class Tag : std::uint8_t {
  None,
  False,
  True,
  Int32,
  WholeFloat64,  // An int that JavaScript's numbers hold exactly.
  HexInt,        // Length, then an optional "-" and hex digits.
  Float64,
  Latin1,     // Length, then one byte per character.
  Utf16,      // Length in units, then the units.
  Bytes,      // Length, then the bytes.
  Date,       // Milliseconds since 1970 as a float.
  List,       // Count, then the items.
  Set,        // As List.
  Object,     // Count, then alternating keys and values. Every key is a string.
  Map,        // As Object, with keys of any type.
  Shared,     // Precedes a value that a Reference can point to. Such values are indexed from 0.
  Reference,  // The index of a shared value, which may be a container still being read.
  Utf32,      // As Utf16, for a str with surrogates, which UTF-16 could join into one character.
  Opaque,     // An object with no plain form: the name of its type and its repr, as two strings.
};

inline constexpr int kMaxNesting = 1000;
// The size of an Int32, the smallest number.
inline constexpr int kMinNumberBytes = 5;

// The value is larger or deeper than allowed.
struct LimitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void throwSizeError(std::size_t maxBytes) {
  throw LimitError("it is larger than maxValueBytes (" + std::to_string(maxBytes) + ")");
}

}  // namespace pyfence::runtime::codec
