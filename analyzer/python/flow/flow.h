// Answers "which dotted names may this expression be?". Each reference is followed forwards from
// the import or built-in that makes it, until it is used up or goes out of sight.
#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "analyzer/python/flow/import_requests.h"
#include "analyzer/python/flow/node_lists.h"
#include "analyzer/python/model/model.h"
#include "analyzer/python/model/referent.h"

namespace importgate::python {

// What the code around an expression does with its value.
enum class UseKind : std::uint8_t {
  extended,   // reads an attribute of it, which is followed
  followed,   // passes it on in plain sight
  inspected,  // looks at it, and keeps nothing
  called,
  indexed,   // looks up a key in a dict of modules, members or variables
  assigned,  // the expression is a target
  escaped,   // anything else
};

struct Use {
  NodeId node = kNone;
  Referent referent;
  UseKind kind = UseKind::escaped;
  const Route* route = nullptr;  // of the referent
};

class Flow {
 public:
  explicit Flow(Model& model);

  const std::vector<Use>& uses() const { return uses_; }
  std::span<const Referent> referents(NodeId id) const;
  // What the name at `target` may be given.
  std::span<const Referent> bound_to(NodeId target) const;
  const std::unordered_set<TextId>& imported_modules() const { return imported_modules_; }
  // Each look-up of a known key in the dict of the globals.
  const std::vector<std::pair<NodeId, TextId>>& globals_read_by_key() const {
    return globals_read_by_key_;
  }
  // The attributes that are read somewhere, and may be those of a module that went out of sight.
  const std::unordered_set<TextId>& guessed_attributes() const { return guessed_attributes_; }
  bool exposes_globals() const { return exposed_scopes_.contains(kModuleScope); }
  std::string_view name_of(const Referent& referent) const;
  // Null unless the referent is a named function or object with a route.
  const Route* route_of(const Referent& referent) const;
  bool is_module(const Referent& referent) const;
  bool is_module(std::string_view name) const;
  // True also of whatever is in a package that was not inspected.
  bool may_be_module(const Referent& referent) const;
  // Whether, as an argument, it is followed into the script's own functions.
  bool is_followed_into_functions(const Referent& referent) const;

 private:
  using Holders = std::pmr::unordered_map<std::uint32_t, std::pmr::vector<Referent>>;

  // flow.cc: where references start, and how variables carry them.
  bool was_known_as_module(std::string_view name) const;
  void seed_import(NodeId id);
  void seed_inherited();
  void seed_name(NodeId id);
  void seed_from_stars(NodeId id, std::string_view name);
  std::vector<Referent> results_of(const ImportRequest& request, Provenance provenance);
  void add(NodeId id, Referent referent);
  // Each of these says whether the referent stays in sight.
  bool hold(std::pmr::vector<Referent>& held, Referent referent, bool& is_new);
  bool bind(NodeId target, Referent referent);
  void read_variable(VariableId variable, NodeId reader);
  void expose_scope(ScopeId scope, NodeId culprit);
  void escape(NodeId id, Referent referent);
  void spend(NodeId id, std::size_t steps = 1);

  // flow_guesses.cc: where a module that went out of sight may turn up again.
  void index_attributes();
  void guess_uses_of(const Referent& module);
  void guess_uses_of_builtins();
  void guess(std::string_view attribute, const Referent& referent);
  bool has_known_owner(NodeId read) const;

  // flow_steps.cc: what one construct does with a reference.
  UseKind follow(NodeId id, const Referent& referent);
  UseKind follow_value(NodeId id, NodeId parent, const Referent& referent);
  UseKind follow_container(NodeId id, const Referent& referent);
  UseKind follow_instance(NodeId id, const Referent& referent);
  UseKind follow_client(NodeId id, const Referent& referent);
  UseKind follow_item(NodeId id, const Referent& referent);
  UseKind follow_argument(NodeId id, const Referent& referent);
  void follow_into_function(NodeId call, NodeId argument, const Referent& referent);
  void follow_call(NodeId call, const Referent& callee);
  void follow_attribute_call(NodeId call, const Route& route, const Referent& owner);
  void index_readers(VariableId variable);
  void follow_key(const KeyLookup& lookup, const Referent& container);
  bool step(NodeId result, Referent owner, std::string_view attribute);

  Model& model_;
  Tree& tree_;
  std::vector<Use> uses_;
  std::vector<Use> pending_;
  std::vector<Use> guesses_;
  std::pmr::monotonic_buffer_resource arena_;
  Holders at_node_{&arena_};
  Holders at_target_{&arena_};
  Holders in_variable_{&arena_};
  std::unordered_set<VariableId> indexed_variables_;
  // Reads by the one target that reaches them, and by variable where there is no such target.
  NodeLists sole_readers_;
  NodeLists readers_;
  NodeLists readers_by_key_;
  std::unordered_map<ScopeId, NodeId> exposed_scopes_;
  std::unordered_set<TextId> imported_modules_;
  std::vector<Referent> star_modules_;
  std::unordered_set<TextId> escaped_modules_;
  NodeLists attribute_reads_;
  std::unordered_set<TextId> stored_attributes_;
  std::unordered_set<TextId> guessed_attributes_;
  std::vector<std::pair<NodeId, TextId>> globals_read_by_key_;
  bool attributes_indexed_ = false;
  std::size_t steps_left_;
};

}  // namespace importgate::python
