// Variables: what binds each, and which bindings each read of a name may see.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "analyzer/python/model/scopes.h"
#include "analyzer/python/tree/tree.h"

namespace importgate::python {

using VariableId = std::uint32_t;

// What the script may do to variables without naming them, through `globals()` and its kin.
struct Tampering {
  bool globals = false;   // reach or rebind those of the module and of classes
  bool locals = false;    // the same for those of functions
  bool unbinds = false;   // delete those of the module, which uncovers built-ins
  bool builtins = false;  // give a built-in's name, such as `hasattr`, to something else
  bool operator==(const Tampering&) const = default;
  Tampering operator|(Tampering other) const {
    return {globals || other.globals, locals || other.locals, unbinds || other.unbinds,
            builtins || other.builtins};
  }
};

struct Binding {
  NodeId target = kNone;
  // Code in this span runs only after the binding is made. It is empty if no code need.
  Span after;
  // Code between the target and this offset is in other targets, so may run before or after.
  std::uint32_t targets_end = 0;
};

struct Variable {
  ScopeId scope = kModuleScope;
  std::pmr::vector<Binding> bindings;  // in the order in which they take effect
  std::pmr::vector<NodeId> reads;
  std::pmr::vector<Span> bound;        // sorted and disjoint: where some binding was surely made
  std::uint32_t deleted_from = kNone;  // the least offset at which a `del` may have run
  bool unordered = false;              // the text does not show which binding is the latest
};

struct Lookup {
  VariableId variable = kNone;
  VariableId fallback = kNone;  // the global that is read if `variable` is not bound yet
  NodeId only_target = kNone;   // the one binding that can reach this read, if there is one
  bool may_be_unbound = true;   // so a built-in, or something from a star import, may be read
};

// `except E as e` deletes `e` when the handler ends.
bool is_deleted_after_use(const Tree& tree, NodeId target);

class Bindings {
 public:
  Bindings(const Tree& tree, const Scopes& scopes, Tampering tampering);

  // For any name node; for a target only `variable` means anything.
  const Lookup& lookup(NodeId name) const { return lookups_[name]; }
  const Variable& operator[](VariableId id) const { return variables_[id]; }
  VariableId find(ScopeId scope, TextId name) const;
  VariableId find_global(std::string_view name) const;
  std::span<const VariableId> variables_of(ScopeId scope) const { return by_scope_[scope]; }
  // In order, each name whose value is read.
  const std::vector<NodeId>& reads() const { return reads_; }

  // Whether `id` reads a name that the script never binds, and is one of these words.
  bool is_builtin(NodeId id, std::string_view names) const;
  // The def, class or import that alone gives the name at `id` its value, or kNone.
  NodeId definition(NodeId id) const;
  // Whether a star import may have replaced what the script bound to the name at `id`.
  bool star_may_replace(NodeId id) const;
  bool has_star_import() const { return last_star_ != 0; }

 private:
  VariableId obtain(ScopeId scope, TextId name);
  void declare(NodeId name);
  void bind(NodeId target);
  void resolve(NodeId read);
  VariableId find_visible(ScopeId scope, TextId name) const;
  void resolve_in_text(NodeId read, const Unit& unit);
  bool is_bound(const Variable& variable, NodeId read) const;
  NodeId only_target(const Variable& variable, NodeId read) const;
  void settle_late_globals();

  const Tree& tree_;
  const Scopes& scopes_;
  Tampering tampering_;
  // A script has many variables, each with a few short lists.
  std::pmr::monotonic_buffer_resource arena_;
  std::vector<Lookup> lookups_;
  std::vector<Variable> variables_;
  std::vector<NodeId> reads_;
  std::pmr::vector<std::pmr::vector<VariableId>> by_scope_;
  // By scope and name. A `global` or `nonlocal` name leads to the variable of another scope.
  boost::unordered_flat_map<std::uint64_t, VariableId> names_;
  std::uint32_t last_star_ = 0;  // no star import runs after this offset
};

}  // namespace importgate::python
