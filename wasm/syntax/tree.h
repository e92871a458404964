// The syntax tree. It mirrors Python's `ast` class for class and field for field, but every node has the same
// C++ type, so one loop over `children` reaches everything and no pass can forget a field.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace pyfence::syntax {

enum class Kind : std::uint8_t {
#define NODE(name, ...) name,
#include "syntax/nodes.def"
#undef NODE
  // The rest are not `ast` nodes. They fill the fields that hold lists and plain values.
  Sequence,    // A list field. Never null; an item is null where `ast` has None (Dict.keys, kw_defaults).
  Identifier,  // `text` is NFKC-normalised, not mangled. Dotted in imports; "*" in a star import.
  Operator,    // `text` is the spelling: "+", "**", "not in", "and". AugAssign.op has no "=".
  Literal,     // `text` is one Python literal that means the value: 1e999, None, ..., 'a\n', b'\x00', -1, 114.
};
inline constexpr std::size_t kAstKindCount = std::to_underlying(Kind::Sequence);

enum class Field : std::uint8_t {
#define FIELD(name) name,
#include "syntax/fields.def"
#undef FIELD
};

enum class Context : std::uint8_t { Load, Store, Del };

// Byte offsets into the UTF-8 source.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct Node {
  Kind kind;
  Context context = Context::Load;
  // Set for every node, also for leaves and for those that have no position in `ast`.
  Span span;
  std::string_view text;
  // The fields in nodes.def order, or a Sequence's items. Null where `ast` has None.
  std::span<Node*> children;

  [[nodiscard]] bool isAst() const { return kind < Kind::Sequence; }
  // The node's kind must have the field.
  [[nodiscard]] Node*& operator[](Field field) const;
  [[nodiscard]] std::span<Node*> getItems(Field field) const { return (*this)[field]->children; }
  // The text of a leaf field; empty where the field is None.
  [[nodiscard]] std::string_view getText(Field field) const {
    const Node* leaf = (*this)[field];
    return leaf ? leaf->text : std::string_view{};
  }
};

std::string_view getKindName(Kind kind);
std::optional<Kind> findKind(std::string_view name);
std::span<const Field> getFields(Kind kind);

// Pre-order traversal with an explicit stack.
template <typename Visit>
void forEachNode(const Node& root, Visit visit) {
  for (std::vector<const Node*> pending{&root}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!node) continue;
    pending.insert(pending.end(), node->children.rbegin(), node->children.rend());
    visit(*node);
  }
}

// Owns the nodes and the text of one tree.
class Arena {
 public:
  Node* createNode(Kind kind, Span span, std::initializer_list<Node*> fields);
  Node* createSequence(std::span<Node* const> items);
  Node* createSequence(std::initializer_list<Node*> items) {
    return createSequence(std::span(items.begin(), items.size()));
  }
  // `text` must outlive the tree: a constant, a part of the source, or the result of copyText().
  Node* createLeaf(Kind kind, Span span, std::string_view text);
  std::string_view copyText(std::string_view text);

 private:
  std::pmr::monotonic_buffer_resource memory_;
};

}  // namespace pyfence::syntax
