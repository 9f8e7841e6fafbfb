#include "analyzer/python/flow/flow.h"

#include <algorithm>

#include "analyzer/python/effect_table.h"
#include "analyzer/python/limits.h"
#include "analyzer/python/module_table.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

template <typename Map>
const auto& entry_or_empty(const Map& map, std::uint32_t key) {
  static const typename Map::mapped_type empty;
  const auto found = map.find(key);
  return found == map.end() ? empty : found->second;
}

}  // namespace

Flow::Flow(Model& model)
    : model_(model), tree_(model.tree), steps_left_(kMaxFlowSteps + std::size_t{2} * tree_.size()) {
  for (NodeId id = 0; id < tree_.size(); ++id) {
    const Kind kind = tree_.kind(id);
    if (kind == Kind::import || kind == Kind::import_as || kind == Kind::member ||
        kind == Kind::wildcard) {
      seed_import(id);
    }
  }
  for (const NodeId id : model.bindings.reads()) seed_name(id);
  seed_inherited();
  // Guesses wait until all else is known, as they are only for objects of unknown origin.
  while (!pending_.empty() || !guesses_.empty()) {
    const bool is_guess = pending_.empty();
    std::vector<Use>& queue = is_guess ? guesses_ : pending_;
    Use next = queue.back();
    queue.pop_back();
    if (is_guess) {
      if (!has_known_owner(next.node)) add(next.node, next.referent);
    } else if (next.kind = follow(next.node, next.referent); next.kind == UseKind::escaped) {
      escape(next.node, next.referent);
    } else {
      uses_.push_back(next);
    }
  }
  for (Use& use : uses_) use.route = route_of(use.referent);
}

std::span<const Referent> Flow::referents(NodeId id) const {
  return entry_or_empty(at_node_, id);
}

std::span<const Referent> Flow::bound_to(NodeId target) const {
  return entry_or_empty(at_target_, target);
}

std::string_view Flow::name_of(const Referent& referent) const {
  return referent.shape == Shape::variables ? "" : tree_.text_of(referent.name);
}

const Route* Flow::route_of(const Referent& referent) const {
  return referent.shape == Shape::named ? find_route(name_of(referent)) : nullptr;
}

bool Flow::is_module(const Referent& referent) const {
  return referent.shape == Shape::named &&
         (imported_modules_.contains(referent.name) || was_known_as_module(name_of(referent)));
}

bool Flow::is_module(std::string_view name) const {
  return was_known_as_module(name) ||
         imported_modules_.contains(tree_.find_text(name).value_or(kNone));
}

bool Flow::was_known_as_module(std::string_view name) const {
  const ModuleNames* earlier = model_.inherited.modules;
  return is_inspected_module(name) || (earlier != nullptr && earlier->contains(name));
}

bool Flow::may_be_module(const Referent& referent) const {
  return is_module(referent) ||
         (referent.shape == Shape::named && !is_inspected_module(first_part(name_of(referent))));
}

bool Flow::is_followed_into_functions(const Referent& referent) const {
  return referent.shape == Shape::instance || referent.shape == Shape::client ||
         is_module(referent);
}

std::vector<Referent> Flow::results_of(const ImportRequest& request, Provenance provenance) {
  provenance.folded_name = provenance.folded_name || request.spelling == Spelling::folded;
  std::vector<Referent> results;
  results.reserve(request.results.size());
  for (const std::string& name : request.results) {
    if (!name.empty()) results.push_back({.name = tree_.intern(name), .provenance = provenance});
  }
  return results;
}

void Flow::seed_import(NodeId id) {
  const ImportRequest request = request_of_statement(model_, id);
  const Provenance provenance = model_.provenance_at(id);
  for (const std::string& module : request.starred) {
    const Referent star{.name = tree_.intern(module), .provenance = provenance};
    spend(id, star_modules_.size());
    if (std::ranges::count(star_modules_, star) == 0) star_modules_.push_back(star);
  }
  for (const Referent& referent : results_of(request, provenance)) {
    spend(id, 1 + name_of(referent).size() / 64);
    if (tree_.kind(id) != Kind::member) {
      imported_modules_.insert(referent.name);
      imported_modules_.insert(tree_[id].text);
    }
    // The variables that carry it are not all known yet.
    pending_.push_back({id, referent});
  }
}

void Flow::seed_inherited() {
  const Inherited& inherited = model_.inherited;
  for (const auto& [id, value] : inherited.values) {
    for (const Referent& referent : value.referents) add(id, referent);
  }
  if (inherited.exposed_builtins) guess_uses_of_builtins();
}

void Flow::seed_name(NodeId id) {
  const Lookup& lookup = model_.bindings.lookup(id);
  if (lookup.may_be_unbound || model_.bindings.star_may_replace(id))
    seed_from_stars(id, tree_.text(id));
  if (!lookup.may_be_unbound) return;

  const std::string_view name = tree_.text(id);
  if (name == "__builtins__") {
    // `__builtins__` is the module in the main script, and the module's dict elsewhere.
    const Shape shape = model_.lookup_in(id) ? Shape::members : Shape::named;
    add(id, {tree_.intern("builtins"), shape, false});
  }
  if (is_watched_builtin(name) && !model_.is_hidden_by_star(id)) {
    add(id, {.name = tree_.intern("builtins." + std::string(name)), .imported = false});
  }
}

// Any name may come from any star import. One that is not known to be a member is only tentative.
void Flow::seed_from_stars(NodeId id, std::string_view name) {
  if (name.size() > kMaxNameBytes) return;
  for (const Referent& star : star_modules_) {
    spend(id);
    const std::string_view module = name_of(star);
    if (is_watched_builtin(name) && module != "builtins" && !star_import_hides(module, name))
      continue;
    const auto supplied = model_.names_from_star(module);
    const std::string member = member_name(module, name);
    // The table lacks the members of other platforms, such as os.startfile.
    const bool exists = matters_to_effects(member) ||
                        (supplied ? is_one_of(name, *supplied)
                                  : exposed_by(module, name) || is_inspected_module(member) ||
                                        find_route(member) != nullptr);
    spend(id, member.size() / 64);
    if (exists || !supplied) add(id, {tree_.intern(member), Shape::named, exists, star.provenance});
  }
}

bool Flow::hold(std::pmr::vector<Referent>& held, Referent referent, bool& is_new) {
  is_new = std::ranges::find(held, referent) == held.end();
  if (is_new && held.size() >= kMaxReferents) {
    is_new = false;
    return false;
  }
  if (is_new) held.push_back(referent);
  return true;
}

void Flow::add(NodeId id, Referent referent) {
  spend(id);
  bool is_new = false;
  if (!hold(at_node_[id], referent, is_new)) escape(id, referent);
  if (is_new) pending_.push_back({id, referent});
}

// Few variables ever hold a module, so a variable's readers are sorted out only when it first does.
void Flow::index_readers(VariableId variable) {
  if (!indexed_variables_.insert(variable).second) return;
  for (const NodeId read : model_.bindings[variable].reads) {
    const Lookup& lookup = model_.bindings.lookup(read);
    if (lookup.variable == variable && lookup.only_target != kNone) {
      sole_readers_.add(lookup.only_target, read);
    } else {
      readers_.add(variable, read);
    }
  }
}

bool Flow::bind(NodeId target, Referent referent) {
  if (tree_.kind(target) != Kind::name) return false;
  bool is_new = false;
  if (!hold(at_target_[target], referent, is_new)) return false;
  const VariableId variable = model_.bindings.lookup(target).variable;
  const ScopeId home = model_.bindings[variable].scope;
  const auto pass_to = [&](NodeId read) { add(read, referent); };
  bool in_sight = true;
  if (is_new) {
    index_readers(variable);
    sole_readers_.for_each(target, pass_to);
    readers_by_key_.for_each(variable, pass_to);
    if (exposed_scopes_.contains(home)) escape(exposed_scopes_.at(home), referent);
    is_new = readers_.has_any(variable);
    in_sight = !is_new || hold(in_variable_[variable], referent, is_new);
  }
  if (is_new) readers_.for_each(variable, pass_to);
  // A variable of a class, or in a dict given to exec, can be read without its name.
  const bool in_dict = model_.scopes[model_.scopes.place(target).scope].kind == ScopeKind::text &&
                       tree_.unit_of(target).names >= Namespace::shared;
  return in_sight && !in_dict && model_.scopes[home].kind != ScopeKind::class_body;
}

void Flow::read_variable(VariableId variable, NodeId reader) {
  readers_by_key_.add(variable, reader);
  for (const Binding& binding : model_.bindings[variable].bindings) {
    spend(reader);
    for (const Referent& referent : entry_or_empty(at_target_, binding.target))
      add(reader, referent);
  }
}

void Flow::expose_scope(ScopeId scope, NodeId culprit) {
  if (!exposed_scopes_.try_emplace(scope, culprit).second) return;
  if (scope == kModuleScope) {
    for (const Referent& star : star_modules_) escape(culprit, star);
    guess_uses_of_builtins();
  }
  for (const VariableId variable : model_.bindings.variables_of(scope)) {
    for (const Binding& binding : model_.bindings[variable].bindings) {
      for (const Referent& referent : entry_or_empty(at_target_, binding.target)) {
        if (referent.shape != Shape::variables) escape(culprit, referent);
      }
    }
  }
}

void Flow::escape(NodeId id, Referent referent) {
  spend(id);
  uses_.push_back({id, referent, UseKind::escaped});
  if (referent.shape == Shape::variables) expose_scope(referent.name, id);
  if (is_module(referent) && escaped_modules_.insert(referent.name).second) guess_uses_of(referent);
}

void Flow::spend(NodeId id, std::size_t steps) {
  if (steps > steps_left_) tree_.too_complex(id, "too many names may stand for too many modules");
  steps_left_ -= steps;
}

}  // namespace importgate::python
