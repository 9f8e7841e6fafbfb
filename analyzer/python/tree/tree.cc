#include "analyzer/python/tree/tree.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace importgate::python {
namespace {

std::uint32_t hash_of(std::string_view text) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
}

}  // namespace

Tree::Tree(const Tree& other)
    : nodes_(other.nodes_),
      children_(other.children_),
      units_(other.units_),
      text_slots_(other.text_slots_) {
  texts_.reserve(other.texts_.size());
  for (const std::string_view text : other.texts_) add_text(text);
}

void Tree::reserve(std::size_t nodes) {
  nodes_.reserve(nodes);
  children_.reserve(nodes);
  // About one node in eight has a new text.
  texts_.reserve(nodes / 8);
  if (nodes / 4 > text_slots_.size()) resize_slots(std::bit_ceil(nodes / 4));
}

std::vector<NodeId> Tree::all_of_kind(Kind kind) const {
  return select([&](const Node& node) { return node.kind == kind; });
}

NodeId Tree::add(Kind kind, Span span, std::span<const NodeId> children, TextId text) {
  const NodeId id = size();
  nodes_.push_back({kind, false, text, span, kNone, static_cast<std::uint32_t>(children_.size()),
                    static_cast<std::uint32_t>(children.size())});
  for (const NodeId child : children) {
    nodes_[child].parent = id;
    children_.push_back(child);
  }
  return id;
}

// Most names were used a moment ago, and need not be hashed.
TextId Tree::intern(std::string_view text) {
  if (text.empty()) return find_or_add(text);
  const auto first = static_cast<unsigned char>(text.front());
  const auto last = static_cast<unsigned char>(text.back());
  TextId& recent =
      recent_texts_[((first * 37U) + (last * 11U) + text.size()) % recent_texts_.size()];
  if (texts_[recent] != text) recent = find_or_add(text);
  return recent;
}

void Tree::add_text(std::string_view text) {
  auto* const copy = static_cast<char*>(text_storage_.allocate(text.size() + 1, 1));
  texts_.emplace_back(copy, text.copy(copy, text.size()));
}

TextId Tree::find_or_add(std::string_view text) {
  const std::uint32_t hash = hash_of(text);
  TextSlot& slot = text_slots_[slot_of(text, hash)];
  if (slot.text != kNone) return slot.text;
  const auto id = static_cast<TextId>(texts_.size());
  add_text(text);
  slot = {hash, id};
  if (2 * texts_.size() > text_slots_.size()) resize_slots(2 * text_slots_.size());
  return id;
}

std::optional<TextId> Tree::find_text(std::string_view text) const {
  const TextId found = text_slots_[slot_of(text, hash_of(text))].text;
  return found == kNone ? std::nullopt : std::optional(found);
}

// Steps that grow reach every slot, and keep neighbouring hashes from forming one long run.
std::size_t Tree::slot_of(std::string_view text, std::uint32_t hash) const {
  for (std::size_t index = hash, step = 1;; index += step++) {
    index &= text_slots_.size() - 1;
    const TextSlot slot = text_slots_[index];
    if (slot.text == kNone || (slot.hash == hash && texts_[slot.text] == text)) return index;
  }
}

void Tree::resize_slots(std::size_t count) {
  const auto old = std::exchange(text_slots_, std::vector<TextSlot>(count));
  for (const TextSlot slot : old) {
    if (slot.text != kNone) text_slots_[slot_of(texts_[slot.text], slot.hash)] = slot;
  }
}

NodeId Tree::argument(NodeId call, std::size_t position, std::string_view keyword) const {
  NodeId unpacked = kNone;
  std::size_t next_position = 0;
  for (const NodeId given : children(call).subspan(1)) {
    if (kind(given) == Kind::keyword) {
      if (text(given) == keyword) return child(given, 0);
    } else if (kind(given) == Kind::starred || kind(given) == Kind::double_starred) {
      unpacked = given;
    } else if (unpacked == kNone && next_position++ == position) {
      return given;
    }
  }
  return unpacked;
}

const Unit& Tree::unit_of(NodeId id) const {
  return *std::ranges::lower_bound(units_, id, {}, &Unit::root);
}

NodeId Tree::in_script(NodeId id) const {
  while (id > units_.front().root) id = unit_of(id).call;
  return id;
}

void Tree::too_complex(NodeId id, const std::string& message) const {
  throw TooComplex(nodes_[in_script(id)].span, message);
}

}  // namespace importgate::python
