// The values that list keys accept: the interpreter's names, syntax node kinds, and named groups of both.
#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "syntax/tree.h"

namespace pyfence::policy {

using Names = std::span<const std::string_view>;
using KindSet = std::bitset<syntax::kAstKindCount>;

// Any source or rule that contains this is rejected: it prefixes the names of the guard's helpers.
inline constexpr std::string_view kReservedPrefix = "__sb_";
// The attribute group of every name without a leading underscore.
inline constexpr std::string_view kPublicGroup = "public";

bool isDunder(std::string_view name);
bool isReserved(std::string_view name);
// Attributes that expose a frame, and through it the real globals.
bool isFrameAttribute(std::string_view name);
// `format` and `format_map`, which read attributes named in a string.
bool isFormatMethod(std::string_view name);
// `obj`: on an AttributeError it is whatever a failed read had reached. It is allowed only on guest-defined objects.
bool isOwnOnlyAttribute(std::string_view name);

// The names of the pinned interpreter, sorted.
Names getBuiltinNames();
Names getKnownAttributes();
Names getKnownDunders();
Names getKnownModules();
bool isBuiltin(std::string_view name);
bool isExceptionClass(std::string_view name);

struct AttributeGroup {
  std::string_view name;
  Names members;
};
std::span<const AttributeGroup> getAttributeGroups();

// The node kinds that an eval-syntax value selects: the members of a group, or a single kind.
std::optional<KindSet> findKinds(std::string_view token);
std::vector<std::string_view> getSyntaxTokens();
// Empty for a node that belongs to no group.
std::string_view getGroupName(syntax::Kind kind);
// The minimal core, which no rule removes.
bool isCore(syntax::Kind kind);
// Allowed unless denied: another key covers them, or they have no effect.
bool needsNoGrant(syntax::Kind kind);
// The child kind that `kind` requires, such as `arguments` for Lambda and `arg` for `arguments`.
std::optional<syntax::Kind> getRequiredChild(syntax::Kind kind);
bool isRequiredChild(syntax::Kind kind);

}  // namespace pyfence::policy
