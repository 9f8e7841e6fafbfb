// The script and the texts that it runs, as one array of nodes. A node precedes its descendants, so
// a loop over the array visits any depth without recursion.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "analyzer/facts.h"
#include "analyzer/javascript/dialect.h"
#include "analyzer/javascript/type_imports.h"

namespace importgate::javascript {

using NodeId = std::uint32_t;
inline constexpr NodeId kNoNode = std::numeric_limits<NodeId>::max();

enum class Kind : std::uint8_t {
  other,
  program,
  block,
  expression_statement,
  return_statement,
  control,  // if, else, while, do, switch or a label
  switch_body,
  switch_case,
  for_loop,
  for_each,  // `text` is "in" or "of"
  catch_clause,
  with_statement,
  var_declaration,
  lexical_declaration,
  declarator,
  function_declaration,
  function_expression,
  arrow,
  method,
  parameters,
  class_declaration,
  class_expression,
  class_body,
  static_block,
  import_statement,
  import_clause,
  namespace_import,
  named_imports,
  export_statement,
  namespace_export,
  export_clause,
  specifier,
  keyword,     // the `var`, `let` or `const` of a declaration or a loop
  identifier,  // a shorthand property too
  property,
  this_value,
  import_function,
  meta_property,  // `text` is "import" or "new"
  string,         // a piece of a template too
  number,
  boolean,  // `null` too
  regex,
  template_string,
  substitution,
  array,  // `text` is "," if it has holes
  object,
  pair,
  computed_key,
  spread,
  object_pattern,
  array_pattern,
  pair_pattern,
  default_pattern,
  rest_pattern,
  member,
  subscript,
  call,
  construction,
  arguments,
  unary,  // `await` too
  update,
  binary,
  ternary,
  sequence,
  assignment,  // `text` is empty for `=`, and otherwise the operator
  // Never in a tree. The first three lend their place to what is inside them.
  parentheses,
  cast,
  typed_parameter,
  element,  // of JSX
  comment,
  inert,
};

// A node's place in its parent.
enum class Field : std::uint8_t {
  none,
  alias,
  arguments,
  body,
  callee,
  condition,
  key,  // a member's property or index too
  keyword,
  left,
  name,
  object,
  operation,
  optional_chain,
  parameters,
  right,
  source,
  value,
};

struct Node {
  Kind kind = Kind::other;
  Field field = Field::none;
  NodeId parent = kNoNode;
  NodeId end = 0;  // one past the last descendant
  Span span;       // in text that is run, that of the script's call
  // A name or a string's value with no escapes left, or an operator.
  std::string_view text;
};

// Where a text that is run finds its names.
enum class Setting : std::uint8_t { file, direct_eval, global };

struct Unit {
  Setting setting = Setting::file;
  bool is_module = false;
  NodeId call = kNoNode;
  std::uint32_t depth = 0;
  Provenance provenance;
  NodeId root = 0;
};

class Tree {
 public:
  // Parses `text` as one more unit. Throws SyntaxFault, and then adds no node.
  void append(std::string_view text, Unit unit, Dialect dialect = Dialect::node);

  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return id == kNoNode ? absent_ : nodes_[id]; }
  const Node& parent(NodeId id) const { return (*this)[(*this)[id].parent]; }
  const Unit& unit_of(NodeId id) const;

  // These accept kNoNode, and return kNoNode where there is no such node.
  NodeId first_child(NodeId id) const {
    return id != kNoNode && nodes_[id].end > id + 1 ? id + 1 : kNoNode;
  }
  NodeId next_sibling(NodeId id) const {
    return (*this)[id].end < parent(id).end ? (*this)[id].end : kNoNode;
  }
  NodeId child(NodeId id, Field field) const;
  // The call, without `new`, of which `id` is the callee.
  NodeId call_of(NodeId id) const;

  std::vector<NodeId> children(NodeId id) const;
  std::vector<NodeId> arguments_of(NodeId call) const;
  bool is_access(NodeId id) const;
  bool is_function(NodeId id) const;
  // The `b` of `a.b`; empty for any other node.
  std::string_view property_of(NodeId id) const;

  std::vector<TypeImport> type_imports;

 private:
  friend class Lowering;

  std::vector<Node> nodes_;
  std::vector<Unit> units_;
  std::unordered_set<std::string> words_;
  Node absent_;
};

}  // namespace importgate::javascript
