// The nodes of a parse that tree-sitter would show, in one array.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

struct TSTree;

namespace importgate {

struct ParseNode {
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  std::uint16_t symbol = 0;  // as ts_node_symbol gives it
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  std::uint32_t first_child = kNone;
  std::uint32_t next_sibling = kNone;
};

struct ParseTree {
  std::vector<ParseNode> nodes;  // the tokens among them are in the order of the text
  std::uint32_t root = 0;
  // In order: where each import statement starts that follows `lazy`, which has no node.
  std::vector<std::uint32_t> lazy_imports;
  bool has_only_ascii_names = false;
};

ParseTree flatten(const TSTree& tree);

// Starts at the root. A move that is not possible gives false, and changes nothing.
class ParseCursor {
 public:
  explicit ParseCursor(const ParseTree& tree)
      : nodes_(tree.nodes.data()), at_(nodes_ + tree.root) {}

  const ParseNode& node() const { return *at_; }

  bool down() {
    if (at_->first_child == ParseNode::kNone) return false;
    above_.push_back(at_);
    at_ = nodes_ + at_->first_child;
    return true;
  }
  bool next() {
    if (at_->next_sibling == ParseNode::kNone) return false;
    at_ = nodes_ + at_->next_sibling;
    return true;
  }
  bool up() {
    if (above_.empty()) return false;
    at_ = above_.back();
    above_.pop_back();
    return true;
  }

 private:
  const ParseNode* nodes_;
  const ParseNode* at_;
  std::vector<const ParseNode*> above_;
};

}  // namespace importgate
