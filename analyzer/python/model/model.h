// The semantic model of a script: what the flow of references and every rule build on.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/python/constants/constant_folder.h"
#include "analyzer/python/model/bindings.h"
#include "analyzer/python/model/scopes.h"
#include "analyzer/python/tree/tree.h"

namespace importgate::python {

// The built-ins that the rules watch, and that a star import may hide.
inline constexpr std::array<std::string_view, 4> kHideableBuiltins{"compile", "eval", "exec",
                                                                   "open"};

// `container[key]`, or `container.get(key)` and its kin.
struct KeyLookup {
  NodeId result = kNone;
  NodeId key = kNone;
  bool removes = false;
};

class Model {
 public:
  Model(Tree& script, std::string_view own_package, Tampering assumed, const Inherited& earlier);

  // The provenance that a fact about `id` has by its place alone.
  Provenance provenance_at(NodeId id) const;
  // The absolute form of a name that may start with dots; nothing if the script tampers with what
  // it is relative to.
  std::optional<std::string> absolute_name(std::string_view name) const;
  std::optional<KeyLookup> lookup_in(NodeId container) const;
  // Whether a star import has surely hidden the built-in that the name at `id` would be.
  bool is_hidden_by_star(NodeId id) const;
  // The names that `from module import *` binds, with spaces between them, if they are known.
  std::optional<std::string_view> names_from_star(std::string_view module) const;
  // The call of eval that gives back the value of `id`, or a tuple with it; or kNone.
  NodeId call_that_returns(NodeId id) const;
  bool is_called(NodeId id) const { return tree.is_child(id, Kind::call, 0); }

  Tree& tree;
  const std::string_view package;
  const Tampering tampering;
  const Inherited& inherited;
  const Scopes scopes;
  const Bindings bindings;
  ConstantFolder constant_folder;

 private:
  bool is_type_checking_flag(NodeId test) const;
  // Whether a test is false unless a type checker reads it.
  bool needs_type_checking(NodeId test) const;
  void find_type_checking_blocks();
  void find_hidden_builtins();

  std::vector<Span> type_checking_blocks_;  // sorted and disjoint
  // By built-in, the offset after which a star import hides it.
  std::unordered_map<std::string_view, std::uint32_t> hidden_after_;
  bool renames_package_ = false;
  bool has_quoted_types_ = false;
};

// Python's rule for a name that starts with dots. Dots that lead past the top are dropped.
std::string resolve_relative(std::string_view name, std::string_view package);

}  // namespace importgate::python
