#include "analyzer/python/model/bindings.h"

#include <algorithm>

#include "analyzer/python/model/binding_order.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

std::uint64_t key_of(ScopeId scope, TextId name) {
  return std::uint64_t{scope} << 32 | name;
}

bool contains(Span span, std::uint32_t offset) {
  return span.begin <= offset && offset < span.end;
}

bool is_in_declaration(const Tree& tree, NodeId name) {
  const Kind parent = tree.kind(tree.parent(name));
  return parent == Kind::global || parent == Kind::nonlocal;
}

}  // namespace

bool is_deleted_after_use(const Tree& tree, NodeId target) {
  const NodeId parent = tree.parent(target);
  return tree.kind(parent) == Kind::as && tree.kind(tree.parent(parent)) != Kind::with;
}

Bindings::Bindings(const Tree& tree, const Scopes& scopes, Tampering tampering)
    : tree_(tree),
      scopes_(scopes),
      tampering_(tampering),
      lookups_(tree.size()),
      by_scope_(scopes.size(), &arena_) {
  std::vector<NodeId> declared;
  std::vector<NodeId> targets;
  for (const NodeId id : tree.all_of_kind(Kind::wildcard)) {
    const bool runs_once = scopes.place(id).loop == kNone && id < tree.units().front().root;
    last_star_ = std::max(last_star_, runs_once ? tree[id].span.end : kNone);
  }
  const std::vector<NodeId> names = tree.all_of_kind(Kind::name);
  reads_.reserve(names.size());
  for (const NodeId id : names) {
    const Role role = scopes.place(id).role;
    if (role != Role::read) (is_in_declaration(tree, id) ? declared : targets).push_back(id);
    if (role == Role::read || role == Role::update) reads_.push_back(id);
  }

  // A `nonlocal` name refers to a variable further out, so outer scopes go first, and in each scope
  // the `global` and `nonlocal` statements.
  declared.insert(declared.end(), targets.begin(), targets.end());
  std::vector<std::pair<std::uint32_t, NodeId>> ranked;
  ranked.reserve(declared.size());
  for (const NodeId id : declared) {
    const std::uint32_t depth = scopes[scopes.place(id).scope].depth;
    ranked.emplace_back((2 * depth) + (is_in_declaration(tree, id) ? 0 : 1), id);
  }
  std::ranges::sort(ranked, {}, [](const auto& each) { return each.first; });
  names_.reserve(ranked.size());
  variables_.reserve(ranked.size());
  for (const auto& [rank, id] : ranked) declare(id);

  for (const NodeId id : targets) bind(id);
  for (Variable& variable : variables_) put_in_order(tree, variable);
  for (const NodeId id : reads_) resolve(id);
  if (!tampering.globals && !tampering.unbinds) settle_late_globals();
}

VariableId Bindings::find(ScopeId scope, TextId name) const {
  const auto found = names_.find(key_of(scope, name));
  return found == names_.end() ? kNone : found->second;
}

VariableId Bindings::find_global(std::string_view name) const {
  const auto text = tree_.find_text(name);
  return text ? find(kModuleScope, *text) : kNone;
}

VariableId Bindings::obtain(ScopeId scope, TextId name) {
  const auto [entry, added] = names_.try_emplace(key_of(scope, name), variables_.size());
  if (added) {
    variables_.push_back({.scope = scope,
                          .bindings = std::pmr::vector<Binding>(&arena_),
                          .reads = std::pmr::vector<NodeId>(&arena_),
                          .bound = std::pmr::vector<Span>(&arena_)});
    by_scope_[scope].push_back(entry->second);
  }
  return entry->second;
}

void Bindings::declare(NodeId name) {
  const ScopeId scope = scopes_.place(name).scope;
  const TextId text = tree_[name].text;
  const Kind parent = tree_.kind(tree_.parent(name));
  // Wherever exec puts a name, the script or a later text may find it again as a global.
  if (parent == Kind::global || scopes_[scope].kind == ScopeKind::text) {
    const VariableId global = obtain(kModuleScope, text);
    names_.try_emplace(key_of(scope, text), global);
  } else if (parent == Kind::nonlocal && scope != kModuleScope) {
    const VariableId outer = find_visible(scopes_[scope].parent, text);
    if (outer != kNone) names_.try_emplace(key_of(scope, text), outer);
  }
  lookups_[name].variable = obtain(scope, text);
}

void Bindings::bind(NodeId target) {
  const Place& place = scopes_.place(target);
  Variable& variable = variables_[lookups_[target].variable];
  const bool foreign = variable.scope != place.scope;
  if (place.role == Role::remove || is_deleted_after_use(tree_, target)) {
    const bool in_order = !foreign && place.loop == kNone;
    variable.deleted_from = std::min(variable.deleted_from, in_order ? tree_[target].span.end : 0);
  }
  if (place.role == Role::remove || place.role == Role::declare) return;
  variable.bindings.push_back(describe_binding(tree_, target));
  variable.unordered = variable.unordered || foreign;
}

// What a function inside `scope` would see: class bodies are invisible to it.
VariableId Bindings::find_visible(ScopeId scope, TextId name) const {
  for (; scope != kNone; scope = scopes_[scope].parent) {
    const ScopeKind kind = scopes_[scope].kind;
    if (kind == ScopeKind::class_body) continue;
    const VariableId found = find(kind == ScopeKind::text ? kModuleScope : scope, name);
    if (found != kNone || kind == ScopeKind::text) return found;
  }
  return kNone;
}

void Bindings::resolve(NodeId read) {
  const ScopeId scope = scopes_.place(read).scope;
  const TextId name = tree_[read].text;
  Lookup& lookup = lookups_[read];
  lookup.variable = find(scope, name);
  if (lookup.variable == kNone) lookup.variable = find_visible(scope, name);

  if (lookup.variable != kNone) {
    const Variable& variable = variables_[lookup.variable];
    const ScopeKind home = scopes_[variable.scope].kind;
    const bool falls_back = home == ScopeKind::module || home == ScopeKind::class_body;
    lookup.may_be_unbound = falls_back && !is_bound(variable, read);
    lookup.only_target = only_target(variable, read);
    if (home == ScopeKind::class_body && lookup.may_be_unbound) {
      lookup.fallback = find(kModuleScope, name);
      lookup.may_be_unbound = lookup.fallback == kNone || read > tree_.units().front().root ||
                              !is_bound(variables_[lookup.fallback], read);
    }
  }
  if (read > tree_.units().front().root) resolve_in_text(read, tree_.unit_of(read));
  for (const VariableId id : {lookup.variable, lookup.fallback}) {
    if (id != kNone) variables_[id].reads.push_back(read);
  }
}

// A name that is global within text given to exec may also be a variable of the caller.
void Bindings::resolve_in_text(NodeId read, const Unit& unit) {
  Lookup& lookup = lookups_[read];
  if (lookup.variable != kNone && variables_[lookup.variable].scope != kModuleScope) return;
  const TextId name = tree_[read].text;
  const ScopeId caller = scopes_.place(unit.call).scope;
  const bool at_top = scopes_[scopes_.place(read).scope].kind == ScopeKind::text;
  const bool one_namespace = unit.names == Namespace::caller ? caller == kModuleScope
                                                             : unit.names == Namespace::sealed ||
                                                                   unit.names == Namespace::shared;
  // With two namespaces, a function in the text cannot see what the text binds.
  if (!at_top && !one_namespace) lookup.may_be_unbound = true;

  VariableId local = kNone;
  for (ScopeId scope = caller; scope != kNone && local == kNone; scope = scopes_[scope].parent) {
    const VariableId found = find(scope, name);
    if (found != kNone && variables_[found].scope != kModuleScope) local = found;
  }
  if (local != kNone) (lookup.variable == kNone ? lookup.variable : lookup.fallback) = local;

  if (lookup.variable == kNone || unit.names != Namespace::caller || unit.depth > 1) return;
  const Variable& variable = variables_[lookup.variable];
  const bool visible = variable.scope == kModuleScope || (variable.scope == caller && at_top);
  if (visible && is_bound(variable, unit.call)) lookup.may_be_unbound = false;
}

bool Bindings::is_bound(const Variable& variable, NodeId read) const {
  const std::uint32_t offset = tree_[read].span.begin;
  const Place& place = scopes_.place(read);
  const bool in_order = place.scope == variable.scope && !place.in_annotation;
  if (tampering_.unbinds || variable.deleted_from <= (in_order ? offset : kNone - 1)) return false;
  const auto next = std::ranges::upper_bound(variable.bound, offset, {}, &Span::begin);
  return next != variable.bound.begin() && contains(*std::prev(next), offset);
}

NodeId Bindings::only_target(const Variable& variable, NodeId read) const {
  const Place& place = scopes_.place(read);
  if (variable.unordered || place.scope != variable.scope || place.in_annotation) return kNone;
  const std::uint32_t offset = tree_[read].span.begin;
  const auto next = std::ranges::upper_bound(variable.bindings, offset, {},
                                             [](const Binding& b) { return b.after.begin; });
  if (next == variable.bindings.begin()) return kNone;
  const Binding& latest = *std::prev(next);
  if (!contains(latest.after, offset)) return kNone;
  if (next == variable.bindings.end()) return latest.target;

  if (contains({tree_[next->target].span.end, next->targets_end}, offset)) return kNone;
  // A later binding comes round again in any loop that holds the read but not the latest.
  for (NodeId loop = place.loop; loop != kNone; loop = scopes_.place(loop).loop) {
    if (contains(tree_[loop].span, tree_[latest.target].span.begin)) break;
    if (next->after.begin <= tree_[loop].span.end) return kNone;
  }
  return latest.target;
}

// A function may read a global that is bound further down, as long as nothing calls it sooner.
void Bindings::settle_late_globals() {
  const NodeId script = tree_.units().front().root;
  const auto first_calls = first_possible_calls(tree_, scopes_, *this);
  for (const VariableId id : by_scope_[kModuleScope]) {
    const Variable& variable = variables_[id];
    const auto for_good = std::ranges::find(variable.bound, tree_[script].span.end, &Span::end);
    if (variable.deleted_from != kNone || for_good == variable.bound.end()) continue;
    for (const NodeId read : variable.reads) {
      const Scope& scope = scopes_[scopes_.place(read).scope];
      if (read > script || !scope.deferred) continue;
      const auto first_call = first_calls.find(scope.outermost);
      if (first_call == first_calls.end() || first_call->second >= for_good->begin) {
        lookups_[read].may_be_unbound = false;
      }
    }
  }
}

bool Bindings::is_builtin(NodeId id, std::string_view names) const {
  return tree_.kind(id) == Kind::name && lookups_[id].variable == kNone &&
         is_one_of(tree_.text(id), names);
}

NodeId Bindings::definition(NodeId id) const {
  if (tree_.kind(id) != Kind::name || lookups_[id].may_be_unbound) return kNone;
  const Lookup& lookup = lookups_[id];
  if (lookup.only_target != kNone) return tree_.parent(lookup.only_target);
  const Variable& variable = variables_[lookup.variable];
  const bool single = lookup.fallback == kNone && variable.bindings.size() == 1;
  return single ? tree_.parent(variable.bindings.front().target) : kNone;
}

bool Bindings::star_may_replace(NodeId id) const {
  const Lookup& lookup = lookups_[id];
  if (last_star_ == 0 || lookup.variable == kNone) return false;
  const bool falls_back =
      lookup.fallback != kNone && variables_[lookup.fallback].scope == kModuleScope;
  const Variable& variable = variables_[falls_back ? lookup.fallback : lookup.variable];
  if (variable.scope != kModuleScope || variable.bindings.empty()) return false;
  const NodeId first = lookup.only_target != kNone && !falls_back
                           ? lookup.only_target
                           : variable.bindings.front().target;
  return last_star_ > tree_[first].span.begin;
}

}  // namespace importgate::python
