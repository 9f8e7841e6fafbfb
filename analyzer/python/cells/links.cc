#include "analyzer/python/cells/links.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <tuple>

#include "analyzer/python/effect_table.h"
#include "analyzer/python/limits.h"
#include "analyzer/python/module_table.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

// The rules ask whether these appear anywhere at all.
constexpr std::string_view kWatchedWords = "Formatter __all__ __init_subclass__ __prepare__";

std::string fingerprint_of(const std::vector<Constant>& constants) {
  std::string print;
  for (const auto& [type, number, text, items] : constants) {
    print += fmt::format("({} {} {}:{}{})", static_cast<int>(type), number, text.size(), text,
                         fingerprint_of(items));
  }
  return print;
}

class LinkFinder {
 public:
  LinkFinder(const CellScan& scanned, const std::function<void(NodeId, Link)>& visit)
      : model_(scanned.scan.model),
        flow_(scanned.scan.flow),
        tree_(scanned.scan.tree),
        visit_(visit) {}

  void find() {
    // Writes come first, as the constants that they need count as folded.
    for (NodeId id = 0; id < tree_.size(); ++id) {
      if (tree_.kind(id) == Kind::name) find_write(id);
    }
    for (NodeId id = 0; id < tree_.size(); ++id) find_in_node(id);
    for (const auto& [lookup, key] : flow_.globals_read_by_key()) {
      add(lookup, Relation::reads, tree_.text_of(key));
    }
    for (const Use& use : flow_.uses()) {
      find_in_use(use);
      find_argument(use);
    }
  }

 private:
  void add(NodeId at, Relation relation, std::string_view name = {}, std::string variant = {}) {
    visit_(at, {relation, std::string(name), std::move(variant)});
  }

  void find_write(NodeId id) {
    const Place& place = model_.scopes.place(id);
    if (place.role == Role::read || place.role == Role::declare) return;
    const VariableId variable = model_.bindings.lookup(id).variable;
    if (model_.bindings[variable].scope != kModuleScope) return;
    const NodeId binder = tree_.parent(id);
    if (place.role == Role::remove || is_deleted_after_use(tree_, id)) {
      add(id, Relation::unbinds, tree_.text(id));
    }
    if (place.role == Role::remove) return;
    const Values constants = model_.constant_folder.left_by(std::span(&id, 1));
    add(id, Relation::writes, tree_.text(id),
        fmt::format("{} {} {}", static_cast<int>(tree_.kind(binder)),
                    python::fingerprint_of(stored_referents(flow_, flow_.bound_to(id))),
                    constants ? fingerprint_of(*constants) : "?"));
  }

  void find_in_node(NodeId id) {
    const Place& place = model_.scopes.place(id);
    const std::string_view text = tree_.text(id);
    switch (tree_.kind(id)) {
      case Kind::name:
        if ((place.role == Role::read || place.role == Role::update) && may_be_global(id)) {
          find_read(id);
        }
        break;
      case Kind::attribute:
        if (place.role != Role::read) add(id, Relation::stores_attribute, text);
        break;
      case Kind::string:
        if (place.in_annotation && text.find('(') != std::string_view::npos) {
          add(id, Relation::has_annotation_text);
        }
        break;
      case Kind::function:
        if (const std::string_view name = tree_.text(tree_.child(id, 0));
            is_route_unless_defined(name)) {
          add(id, Relation::affects_all, {}, std::string(name));
        }
        break;
      default:
        break;
    }
    if (tree_.kind(id) == Kind::call && model_.constant_folder.was_asked(id)) {
      add(id, Relation::trusts_globals);
    }
  }

  bool may_be_global(NodeId read) const {
    const VariableId variable = model_.bindings.lookup(read).variable;
    if (variable == kNone || tree_.in_script(read) != read) return true;
    const ScopeKind home = model_.scopes[model_.bindings[variable].scope].kind;
    return home != ScopeKind::function && home != ScopeKind::comprehension;
  }

  void find_read(NodeId id) {
    const std::string_view name = tree_.text(id);
    const bool is_folded = model_.constant_folder.was_asked(id);
    const bool keeps = !model_.is_called(id);
    const bool changes = !model_.constant_folder.leaves_unchanged(id);
    const ScopeId scope = model_.scopes.place(id).scope;
    const bool is_repeat = scope != kModuleScope &&
                           !reads_.emplace(scope, tree_[id].text, is_folded, keeps, changes).second;
    if (is_repeat) return;
    add(id, Relation::reads, name);
    if (is_folded) add(id, Relation::folds, name);
    if (is_folded || (is_watched_builtin(name) && is_bound_later(model_, id))) {
      add(id, Relation::trusts_globals);
    }
    if (keeps) add(id, Relation::shares, name, "keeps");
    if (changes) add(id, Relation::shares, name, "changes");
  }

  void find_in_use(const Use& use) {
    const std::string_view name = flow_.name_of(use.referent);
    if (use.referent.shape == Shape::variables) {
      const auto lookup = model_.lookup_in(use.node);
      add(use.node, Relation::affects_all, {},
          fmt::format("variables {} {} {:d}{:d}",
                      static_cast<int>(model_.scopes[use.referent.name].kind),
                      static_cast<int>(use.kind), is_snapshot(model_, use.node),
                      lookup && model_.constant_folder.strings(lookup->key).known()));
      return;
    }
    if (first_part(name) == "__main__") add(use.node, Relation::affects_all, {}, "__main__");
    if (!flow_.is_module(name)) add(use.node, Relation::refers_to, name);
    if (evaluates_annotations(use))
      add(use.node, Relation::affects_all, {}, std::string(kEvaluatesAnnotations));
  }

  // What Flow::follow_into_function would hand to a global function.
  void find_argument(const Use& use) {
    if (!flow_.is_followed_into_functions(use.referent)) return;
    const NodeId parent = tree_.parent(use.node);
    const NodeId argument = tree_.kind(parent) == Kind::keyword ? parent : use.node;
    const NodeId call = tree_.parent(argument);
    if (tree_.kind(call) != Kind::call || tree_[call].child_count > kLongestPairing) return;
    const NodeId callee = tree_.child(call, 0);
    if (callee == use.node || tree_.kind(callee) != Kind::name || !may_be_global(callee)) return;
    // The arguments before it decide which parameter gets it.
    std::string variant =
        python::fingerprint_of(stored_referents(flow_, std::span(&use.referent, 1)));
    for (const NodeId given : tree_.children(call).subspan(1)) {
      const Kind kind = tree_.kind(given);
      variant += kind == Kind::starred || kind == Kind::double_starred ? "*," : ",";
      if (kind == Kind::keyword) variant += tree_.text(given);
      if (given == argument) break;
    }
    add(callee, Relation::passes_to, tree_.text(callee), std::move(variant));
  }

  Model& model_;
  const Flow& flow_;
  const Tree& tree_;
  const std::function<void(NodeId, Link)>& visit_;
  std::set<std::tuple<ScopeId, TextId, bool, bool, bool>> reads_;
};

void add_stars(const CellScan& scanned, std::uint32_t finished, Environment& environment) {
  const Tree& tree = scanned.scan.tree;
  const Bindings& bindings = scanned.scan.model.bindings;
  // A star import that surely ran hides built-ins, until they are uncovered.
  bool may_hide = !scanned.scan.tampering.unbinds;
  for (const std::string_view builtin : kHideableBuiltins) {
    const VariableId variable = bindings.find_global(builtin);
    if (variable != kNone && bindings[variable].deleted_from != kNone) may_hide = false;
  }
  environment.stars.clear();
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree.kind(id) != Kind::wildcard) continue;
    const NodeId statement = tree.parent(id);
    environment.stars[std::string(tree.text(statement))] |=
        may_hide && tree[id].span.end <= finished &&
        tree.parent(statement) == tree.units().front().root;
  }
}

// What went out of sight may turn up in any later cell.
void add_escapes(const Scan& scan, Environment& environment) {
  for (const auto& [node, referent, kind, route] : scan.flow.uses()) {
    if (kind != UseKind::escaped) continue;
    const bool lasts = referent.shape == Shape::variables
                           ? referent.name == kModuleScope && !is_snapshot(scan.model, node)
                           : scan.flow.is_module(referent);
    if (!lasts) continue;
    const StoredReferent stored = stored_referents(scan.flow, std::span(&referent, 1)).front();
    const bool is_like_any_other = !stored.name.empty() && stored.name != "__main__" &&
                                   !is_inspected_module(first_part(stored.name)) &&
                                   routes_in(stored.name).empty();
    environment.escapes.try_emplace(
        is_like_any_other ? python::fingerprint_of({{.provenance = stored.provenance}})
                          : stored.name,
        stored);
  }
}

}  // namespace

std::vector<StoredReferent> stored_referents(const Flow& flow,
                                             std::span<const Referent> referents) {
  std::vector<StoredReferent> stored;
  for (const Referent& referent : referents) {
    if (referent.shape == Shape::variables && referent.name != kModuleScope) continue;
    stored.push_back({std::string(flow.name_of(referent)), referent.shape, referent.imported,
                      referent.provenance});
  }
  std::ranges::sort(stored);
  return stored;
}

void for_each_link(const CellScan& scanned, const std::function<void(NodeId, Link)>& visit) {
  LinkFinder(scanned, visit).find();
}

bool is_bound_later(const Model& model, NodeId read) {
  const Lookup& lookup = model.bindings.lookup(read);
  if (model.tree.kind(read) != Kind::name || lookup.variable == kNone ||
      !model.scopes[model.scopes.place(read).scope].deferred) {
    return false;
  }
  const Variable& variable = model.bindings[lookup.variable];
  const std::uint32_t script_end = model.tree[model.tree.units().front().root].span.end;
  const auto for_good = std::ranges::find(variable.bound, script_end, &Span::end);
  return variable.scope == kModuleScope && for_good != variable.bound.end() &&
         for_good->begin > model.tree[read].span.begin;
}

Environment environment_after(const CellScan& scanned, Environment earlier,
                              std::uint32_t finished) {
  const Scan& scan = scanned.scan;
  Environment environment = std::move(earlier);
  environment.tampering = scan.tampering;
  environment.exposed_builtins = environment.exposed_builtins || scan.flow.exposes_globals();
  environment.renames_package = !scan.model.absolute_name(".");
  add_stars(scanned, finished, environment);
  add_escapes(scan, environment);
  for (const Fact& fact : scan.facts.all()) {
    if (fact.kind == FactKind::import && has_methods_with_effects(first_part(fact.name))) {
      environment.libraries.emplace(first_part(fact.name));
    }
  }
  for (const std::string_view word : split(kWatchedWords)) {
    if (scan.tree.find_text(word)) environment.words.emplace(word);
  }
  return environment;
}

std::uint32_t sweep_of(const CellScan& scanned, const Archive& archive) {
  const Tampering tampering = scanned.scan.model.tampering;
  if (tampering == archive.resting_tampering) return 0;
  std::uint32_t sweep = 1;
  for (const bool bit :
       {tampering.globals, tampering.locals, tampering.unbinds, tampering.builtins}) {
    sweep = (2 * sweep) + (bit ? 1 : 0);
  }
  return sweep;
}

}  // namespace importgate::python
