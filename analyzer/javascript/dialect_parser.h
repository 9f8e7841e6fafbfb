// TypeScript or JSX to a tree-sitter tree that has no error in it.
#pragma once

#include <string_view>
#include <vector>

#include "analyzer/facts.h"
#include "analyzer/javascript/dialect.h"
#include "analyzer/source/syntax_tree.h"

namespace importgate::javascript {

struct DialectParse {
  SyntaxTree tree;
  // Types that were hidden from the grammar. Some may be only text within a string or a comment.
  std::vector<Span> hidden_types;
};

enum class Repairs { when_needed, always };

// Throws SyntaxFault.
DialectParse parse_dialect(std::string_view text, Dialect dialect,
                           Repairs wanted = Repairs::when_needed);

inline Span span_of(TSNode syntax) {
  return {ts_node_start_byte(syntax), ts_node_end_byte(syntax)};
}

inline std::string_view type_of(TSNode syntax) {
  return ts_node_is_null(syntax) ? "" : ts_node_type(syntax);
}

inline TSNode child_of(TSNode syntax, std::string_view field) {
  return ts_node_child_by_field_name(syntax, field.data(),
                                     static_cast<std::uint32_t>(field.size()));
}

std::vector<TSNode> children_of(TSNode syntax);
// The first child of this type, or a null node.
TSNode child_of_type(TSNode syntax, std::string_view type);
inline bool has_child(TSNode syntax, std::string_view type) {
  return !ts_node_is_null(child_of_type(syntax, type));
}

// Visits `root` and its descendants in source order, without recursion. `enter` is given a node and
// its parent, and says whether to visit the children. `leave` follows the children that were
// visited.
void walk(TSNode root, const auto& enter, const auto& leave) {
  struct Cursor : TSTreeCursor {
    ~Cursor() { ts_tree_cursor_delete(this); }
  } cursor{ts_tree_cursor_new(root)};
  std::vector<TSNode> path{TSNode{}};
  while (true) {
    const TSNode syntax = ts_tree_cursor_current_node(&cursor);
    if (enter(syntax, path.back()) && ts_tree_cursor_goto_first_child(&cursor)) {
      path.push_back(syntax);
      continue;
    }
    while (!ts_tree_cursor_goto_next_sibling(&cursor)) {
      if (!ts_tree_cursor_goto_parent(&cursor)) return;
      leave(path.back());
      path.pop_back();
    }
  }
}

}  // namespace importgate::javascript
