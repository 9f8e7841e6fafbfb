// Builds the flat node for one grammar node, given those built for its children. Only lower.cc and
// the lower_*.cc files use this.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/python/tree/tree.h"

namespace importgate::python {

// A child of a grammar node.
struct Part {
  NodeId node = kNone;  // kNone for a keyword or punctuation
  Span span;            // with any brackets around the node
  std::string_view type;
};

class NodeBuilder {
 public:
  using Rule = NodeId (*)(NodeBuilder&);

  NodeBuilder(Tree& target, std::string_view text, std::uint32_t offset)
      : tree(target), text_(text), offset_(offset) {}

  // Makes a grammar node the current one.
  void start(Span whole, std::span<const Part> all_parts);

  std::string_view source(Span of) const {
    return text_.substr(of.begin - offset_, of.end - of.begin);
  }
  bool has_token(std::string_view token) const;

  // Each of these makes a node that spans the current grammar node.
  NodeId make(Kind kind, TextId text = 0) { return tree.add(kind, span, nodes, text); }
  NodeId make(Kind kind, std::initializer_list<NodeId> children, TextId text = 0) {
    return tree.add(kind, span, children, text);
  }
  NodeId absent() { return tree.add(Kind::absent, span); }

  // Removes a node that only stood for its text.
  TextId take_text(NodeId id);
  // Replaces `nodes[index]` with its children.
  void splice(std::size_t index);
  // Replaces each node that came from a grammar node of this type with its children.
  void splice_all(std::string_view type);

  Tree& tree;
  bool has_only_ascii_names = false;
  Span span;
  std::span<const Part> parts;
  std::vector<NodeId> nodes;  // of the parts that have one

 private:
  std::string_view text_;
  std::uint32_t offset_;
};

struct NamedRule {
  std::string_view type;
  NodeBuilder::Rule rule;
};

template <Kind kKind>
NodeId build_plain(NodeBuilder& builder) {
  return builder.make(kKind);
}

NodeId make_annotation(Tree& tree, NodeId value);

std::span<const NamedRule> expression_rules();
std::span<const NamedRule> statement_rules();
std::span<const NamedRule> string_rules();

}  // namespace importgate::python
