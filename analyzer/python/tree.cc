#include "analyzer/python/tree.h"

#include <algorithm>

namespace importgate::python {

Tree::Tree(const Tree& other)
    : nodes_(other.nodes_), children_(other.children_), units_(other.units_) {
  text_ids_.reserve(other.texts_.size());
  for (const std::string& text : other.texts_) intern(text);
}

NodeId Tree::add(Kind kind, Span span, std::span<const NodeId> children, TextId text) {
  const NodeId id = size();
  nodes_.push_back({kind, text, span, kNone, static_cast<std::uint32_t>(children_.size()),
                    static_cast<std::uint32_t>(children.size())});
  for (const NodeId child : children) {
    nodes_[child].parent = id;
    children_.push_back(child);
  }
  return id;
}

TextId Tree::intern(std::string_view text) {
  if (const auto known = find_text(text)) return *known;
  const auto id = static_cast<TextId>(texts_.size());
  text_ids_.emplace(texts_.emplace_back(text), id);
  return id;
}

std::optional<TextId> Tree::find_text(std::string_view text) const {
  const auto found = text_ids_.find(text);
  if (found == text_ids_.end()) return std::nullopt;
  return found->second;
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
