// Inserts the run-time checks into a tree that passed the static check. Ordinary operators and allowed attributes are
// unchanged, so they run at full speed.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

#include "policy/profile.h"
#include "syntax/tree.h"

namespace pyfence::guard {

enum class Helper : std::uint8_t {
  Tick,          // -tick: counts an iteration
  Enter,         // -enter: checks the call depth. Both return True.
  Power,         // power(a, b)
  InPlacePower,  // x = ipower(x, b)
  Template,      // template(t'...', 'source of each field', ...)
  // The rest are gates.
  Import,       // import(None) stands for __import__
  PowerTarget,  // power_target(o)[k] **= b, and the same for an attribute
  Readable,     // readable(o, 'name').name
  Writable,     // writable(o, 'name').name = v
  Unsupplied,   // unsupplied(o)[k] = v
  Result,       // result(final expression)
};

inline constexpr std::array<std::string_view, 11> kHelperNames = {
    "__sb_tick__",     "__sb_enter__",      "__sb_power__",        "__sb_ipower__",
    "__sb_template__", "__sb_import__",     "__sb_power_target__", "__sb_readable__",
    "__sb_writable__", "__sb_unsupplied__", "__sb_result__",
};

constexpr bool isGate(Helper helper) { return helper >= Helper::Import; }

// `case C.__sb_class__(x)` marks a class pattern whose reads the runtime must gate; a pattern cannot hold a call.
inline constexpr std::string_view kClassPatternMarker = "__sb_class__";

struct RewriteOptions {
  // If set, a helper is written as the string `secret + name`, which the runtime replaces among the compiled constants.
  // It then has no name that code could rebind, shadow or look up. No such string is put where CPython could fold it
  // into a guest value, which would leak the secret. A gate is written `o @ gate`, with any attribute's
  // name after its own: CPython compiles that to two instructions in a row, whatever `o` is.
  std::string_view secret;
  bool hasSuppliedData = true;
  bool keepsFinalValue = false;
};

// Returns the attribute names for which it inserted a gate.
std::unordered_set<std::string> rewrite(syntax::Node& root, const policy::Profile& profile,
                                        const RewriteOptions& options, syntax::Arena& arena);

// The rewritten text, with helpers as names.
std::string rewriteForDisplay(syntax::Node& root, const policy::Profile& profile, syntax::Arena& arena);

}  // namespace pyfence::guard
