#include "syntax/tree.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace pyfence::syntax {
namespace {

constexpr std::array kFields = {
#define FIELD(name) Field::name,
#include "syntax/fields.def"
#undef FIELD
};

constexpr std::size_t kMaxFieldCount = 7;

struct Layout {
  std::string_view name;
  std::array<Field, kMaxFieldCount> fields{};
  std::uint8_t fieldCount = 0;
  std::array<std::uint8_t, kFields.size()> slotByField{};

  constexpr Layout(std::string_view kindName, std::initializer_list<Field> list) : name(kindName) {
    slotByField.fill(kMaxFieldCount);
    for (const Field field : list) {
      slotByField[std::to_underlying(field)] = fieldCount;
      fields[fieldCount++] = field;
    }
  }
};

constexpr auto kLayouts = [] {
  using enum Field;
  return std::array{
#define NODE(name, ...) Layout(#name, {__VA_ARGS__}),
#include "syntax/nodes.def"
#undef NODE
  };
}();

const Layout& getLayout(Kind kind) { return kLayouts[std::to_underlying(kind)]; }

}  // namespace

Node*& Node::operator[](Field field) const {
  const std::size_t slot = getLayout(kind).slotByField[std::to_underlying(field)];
  assert(slot < children.size());
  return children[slot];
}

std::string_view getKindName(Kind kind) { return getLayout(kind).name; }

std::optional<Kind> findKind(std::string_view name) {
  const auto found = std::ranges::find(kLayouts, name, &Layout::name);
  if (found == kLayouts.end()) return std::nullopt;
  return static_cast<Kind>(found - kLayouts.begin());
}

std::span<const Field> getFields(Kind kind) { return {getLayout(kind).fields.data(), getLayout(kind).fieldCount}; }

Node* Arena::createNode(Kind kind, Span span, std::initializer_list<Node*> fields) {
  assert(fields.size() == getFields(kind).size());
  Node* created = createSequence(fields);
  created->kind = kind;
  created->span = span;
  return created;
}

Node* Arena::createSequence(std::span<Node* const> items) {
  Node* created = createLeaf(Kind::Sequence, {}, {});
  if (items.empty()) return created;
  created->children = {std::pmr::polymorphic_allocator<Node*>(&memory_).allocate(items.size()), items.size()};
  std::ranges::copy(items, created->children.begin());
  return created;
}

Node* Arena::createLeaf(Kind kind, Span span, std::string_view text) {
  return new (memory_.allocate(sizeof(Node), alignof(Node))) Node{kind, Context::Load, span, text, {}};
}

std::string_view Arena::copyText(std::string_view text) {
  char* copy = std::pmr::polymorphic_allocator<char>(&memory_).allocate(text.size() + 1);
  std::ranges::copy(text, copy);
  return {copy, text.size()};
}

}  // namespace pyfence::syntax
