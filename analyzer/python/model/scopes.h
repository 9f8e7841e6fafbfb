// Where each node stands: in which of Python's scopes, in which loop, and as a read or a target.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/python/tree/tree.h"

namespace importgate::python {

using ScopeId = std::uint32_t;
inline constexpr ScopeId kModuleScope = 0;

enum class ScopeKind : std::uint8_t { module, function, class_body, comprehension, text };

struct Scope {
  ScopeKind kind = ScopeKind::module;
  ScopeId parent = kNone;  // for text given to exec, the scope of the call
  std::uint32_t depth = 0;
  TextId class_name = 0;     // of the innermost class, which private names are mangled with
  NodeId outermost = kNone;  // the top-level def, class or lambda that holds the scope
  bool deferred = false;     // it is, or is inside, a function
};

enum class Role : std::uint8_t { read, store, update, remove, declare };

struct Place {
  ScopeId scope = kModuleScope;
  NodeId loop = kNone;  // the innermost in the same scope
  std::uint16_t loop_depth = 0;
  Role role = Role::read;
  bool in_annotation = false;
};

class Scopes {
 public:
  // Also mangles the private names in `tree`.
  explicit Scopes(Tree& tree);

  const Place& place(NodeId id) const { return places_[id]; }
  const Scope& operator[](ScopeId id) const { return scopes_[id]; }
  std::size_t size() const { return scopes_.size(); }
  // The scope itself, or the nearest around it that is no comprehension.
  ScopeId outside_comprehensions(ScopeId id) const;

 private:
  ScopeId open(ScopeKind kind, ScopeId parent, NodeId owner);
  void place_children(NodeId id);
  void enter(NodeId child, ScopeId scope);
  void repeat(NodeId child, NodeId loop);
  void mangle_private_names();
  void mangle(NodeId id);

  Tree& tree_;
  std::vector<Place> places_;
  std::vector<Scope> scopes_;
};

}  // namespace importgate::python
