// A script, and the texts that it runs, as flat arrays. A child's id is less than its parent's, so
// a loop over ids visits the tree bottom-up or top-down without recursion.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/facts.h"

namespace importgate::python {

using NodeId = std::uint32_t;
using TextId = std::uint32_t;  // equal texts have equal ids; 0 is the empty text
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

// Marks an annotation that stands for a dotted name within a string.
inline constexpr std::string_view kQuoted = "<quoted>";

// The comments give each kind's text in quotes, then its children.
enum class Kind : std::uint8_t {
  absent,  // a part that was left out
  other,   // "yield" or ""; evaluates its children, and may do anything with them

  name,            // "identifier"
  attribute,       // "identifier" object
  subscript,       // object index
  slice,           // start stop step
  call,            // callee argument...
  keyword,         // "identifier" value
  starred,         // value
  double_starred,  // value
  string,          // "value"
  bytes,           // "value"
  joined,          // part...: an f-string
  field,           // "conversion and format" value nested-field...
  integer,         // "digits"
  singleton,       // "None", "True" or "False"
  unary,           // "operator" operand
  binary,          // "operator" left right
  boolean,         // left right
  compare,         // "operator" operand...; the text is empty for a chain
  conditional,     // value test alternative
  walrus,          // target value
  tuple,           // item...
  list,            // item...
  set,             // item...
  dict,            // pair or double_starred...
  pair,            // key value
  comprehension,   // "opening bracket" element clause...
  for_clause,      // target iterable
  lambda,          // parameter... body
  annotation,      // "" value quoted..., or kQuoted name: evaluated late, or never
  inherited,       // a value that an earlier cell worked out

  block,        // statement...
  discard,      // value...: looked at, and kept nowhere
  assign,       // target value annotation?; in `a = b = c` the value is an assign
  declare,      // target annotation
  augment,      // "operator" target value
  del,          // target...
  global,       // name...
  nonlocal,     // name...
  import,       // "a.b" target: `import a.b`, which binds `a`
  import_as,    // "a.b" target
  import_from,  // "..module" (member or wildcard)...
  member,       // "identifier" target
  wildcard,
  branch,      // (test block)... else-block?
  for_loop,    // target iterable block else-block?
  while_loop,  // test block else-block?
  attempt,     // block (handler or block)...
  handler,     // exception... block
  with,        // item... block
  as,          // value target
  function,    // "async" or "" target (decorator, parameter or annotation)... block
  class_def,   // target (decorator, base or keyword)... block
  decorator,   // value
  parameter,   // "*" or "" target default annotation
  match_case,  // pattern... guard? block
  capture,     // target
};

struct Node {
  Kind kind = Kind::absent;
  bool is_lazy = false;  // of an import statement
  TextId text = 0;
  // Every unit has a range of offsets of its own, so no two units overlap.
  Span span;
  NodeId parent = kNone;
  std::uint32_t first_child = 0;
  std::uint32_t child_count = 0;
};

// Where text given to exec looks up and binds its names.
enum class Namespace : std::uint8_t {
  caller,     // no dictionary was given
  sealed,     // a dict that the script cannot read back, or the script's own globals
  elsewhere,  // an unknown place, which the script cannot read back
  shared,     // a dict that the script may read
  split,      // separate globals and locals
};

// The script itself, which is the first, or a text that it runs.
struct Unit {
  NodeId first = 0;
  NodeId root = 0;
  NodeId call = kNone;  // the call that runs it
  Namespace names = Namespace::caller;
  std::uint32_t depth = 0;
};

class Tree {
 public:
  Tree() { intern(""); }
  Tree(const Tree& other);
  Tree& operator=(const Tree&) = delete;

  NodeId add(Kind kind, Span span, std::span<const NodeId> children = {}, TextId text = 0);
  void reserve(std::size_t nodes);
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }

  // The ids that pass a test, in order. A loop that skips the others would have a branch that the
  // processor cannot predict, and this has none.
  std::vector<NodeId> select(const auto& test) const {
    std::vector<NodeId> ids(size());
    std::size_t count = 0;
    for (NodeId id = 0; id < size(); ++id) {
      ids[count] = id;
      count += test(nodes_[id]) ? 1 : 0;
    }
    ids.resize(count);
    return ids;
  }
  std::vector<NodeId> all_of_kind(Kind kind) const;

  // `absent` for kNone.
  Kind kind(NodeId id) const { return id == kNone ? Kind::absent : nodes_[id].kind; }
  NodeId parent(NodeId id) const { return nodes_[id].parent; }
  std::span<const NodeId> children(NodeId id) const {
    return std::span(children_).subspan(nodes_[id].first_child, nodes_[id].child_count);
  }
  // kNone past the last.
  NodeId child(NodeId id, std::size_t index) const {
    return index < nodes_[id].child_count ? children(id)[index] : kNone;
  }
  // Whether `id` is that child of a parent of that kind.
  bool is_child(NodeId id, Kind parent_kind, std::size_t index) const {
    return kind(parent(id)) == parent_kind && child(parent(id), index) == id;
  }
  std::string_view text(NodeId id) const { return texts_[nodes_[id].text]; }

  std::string_view text_of(TextId text) const { return texts_[text]; }
  std::size_t text_count() const { return texts_.size(); }
  TextId intern(std::string_view text);
  std::optional<TextId> find_text(std::string_view text) const;

  // The argument of `call` at a position or with a keyword. Where `*` or `**` may supply it, this
  // is that starred node, whose value is never known. kNone if it is not given.
  NodeId argument(NodeId call, std::size_t position, std::string_view keyword = {}) const;

  void add_unit(Unit unit) { units_.push_back(unit); }
  const std::vector<Unit>& units() const { return units_; }
  const Unit& unit_of(NodeId id) const;
  // The node itself if it is in the script, or else the call in the script that runs its text.
  NodeId in_script(NodeId id) const;
  [[noreturn]] void too_complex(NodeId id, const std::string& message) const;

 private:
  struct TextSlot {
    std::uint32_t hash = 0;
    TextId text = kNone;
  };

  void add_text(std::string_view text);
  TextId find_or_add(std::string_view text);
  // Where the text is, or would go.
  std::size_t slot_of(std::string_view text, std::uint32_t hash) const;
  void resize_slots(std::size_t count);

  std::vector<Node> nodes_;
  std::vector<NodeId> children_;
  std::vector<Unit> units_;
  std::pmr::monotonic_buffer_resource text_storage_;
  std::vector<std::string_view> texts_;
  std::array<TextId, 512> recent_texts_{};
  // Open addressing, at most half full. Its size is a power of two.
  std::vector<TextSlot> text_slots_ = std::vector<TextSlot>(256);
};

}  // namespace importgate::python
