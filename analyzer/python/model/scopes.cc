#include "analyzer/python/model/scopes.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/python/limits.h"

namespace importgate::python {
namespace {

bool is_private(std::string_view name) {
  return name.starts_with("__") && !name.ends_with("__");
}

}  // namespace

Scopes::Scopes(Tree& tree) : tree_(tree), places_(tree.size()), scopes_(1) {
  const std::vector<NodeId> parents =
      tree.select([](const Node& node) { return node.child_count != 0; });
  for (const Unit& unit : tree.units()) {
    if (unit.call != kNone) {
      enter(unit.root, open(ScopeKind::text, places_[unit.call].scope, unit.root));
    }
    const auto first = std::ranges::lower_bound(parents, unit.first);
    for (auto next = std::ranges::upper_bound(parents, unit.root); next != first;) {
      place_children(*--next);
    }
  }
  mangle_private_names();
}

ScopeId Scopes::outside_comprehensions(ScopeId id) const {
  while (scopes_[id].kind == ScopeKind::comprehension) id = scopes_[id].parent;
  return id;
}

ScopeId Scopes::open(ScopeKind kind, ScopeId parent, NodeId owner) {
  Scope scope = scopes_[parent];
  scope.kind = kind;
  scope.parent = parent;
  if (++scope.depth > kMaxNesting) {
    tree_.too_complex(owner, fmt::format("scopes are nested more than {} deep", kMaxNesting));
  }
  if (kind == ScopeKind::text) scope.class_name = 0;
  if (kind == ScopeKind::class_body) scope.class_name = tree_[tree_.child(owner, 0)].text;
  if (kind == ScopeKind::function) scope.deferred = true;
  if (scope.outermost == kNone && (kind == ScopeKind::function || kind == ScopeKind::class_body)) {
    scope.outermost = owner;
  }
  scopes_.push_back(scope);
  return static_cast<ScopeId>(scopes_.size() - 1);
}

void Scopes::enter(NodeId child, ScopeId scope) {
  places_[child] = {.scope = scope, .role = places_[child].role};
}

void Scopes::repeat(NodeId child, NodeId loop) {
  places_[child].loop = loop;
  if (++places_[child].loop_depth > kMaxNesting) {
    tree_.too_complex(loop, fmt::format("loops are nested more than {} deep", kMaxNesting));
  }
}

void Scopes::place_children(NodeId id) {
  Place place = places_[id];
  const Role role = std::exchange(place.role, Role::read);
  const auto children = tree_.children(id);
  for (const NodeId child : children) places_[child] = place;
  const auto give_all = [&](Role given) {
    for (const NodeId child : children) places_[child].role = given;
  };
  Role& first_role = places_[children[0]].role;
  switch (tree_.kind(id)) {
    case Kind::tuple:
    case Kind::list:
    case Kind::starred:
      give_all(role);
      break;
    case Kind::del:
      give_all(Role::remove);
      break;
    case Kind::global:
    case Kind::nonlocal:
      give_all(Role::declare);
      break;
    case Kind::declare:
      first_role = Role::declare;
      break;
    case Kind::augment:
      first_role = Role::update;
      break;
    case Kind::as:
      places_[children[1]].role = Role::store;
      break;
    case Kind::assign:
    case Kind::import:
    case Kind::import_as:
    case Kind::member:
    case Kind::capture:
      first_role = Role::store;
      break;
    case Kind::function:
      first_role = Role::store;
      [[fallthrough]];
    case Kind::lambda:
      enter(children.back(), open(ScopeKind::function, place.scope, id));
      break;
    case Kind::parameter:
      first_role = Role::store;
      enter(children[0], places_[tree_.children(tree_.parent(id)).back()].scope);
      break;
    case Kind::class_def:
      first_role = Role::store;
      enter(children.back(), open(ScopeKind::class_body, place.scope, id));
      break;
    case Kind::comprehension: {
      const ScopeId inner = open(ScopeKind::comprehension, place.scope, id);
      for (const NodeId child : children) enter(child, inner);
      break;
    }
    case Kind::for_clause:
      first_role = Role::store;
      // The first iterable is evaluated before the comprehension's scope exists.
      if (tree_.is_child(id, Kind::comprehension, 1)) {
        places_[children[1]] = places_[tree_.parent(id)];
      }
      break;
    case Kind::walrus:
      first_role = Role::store;
      places_[children[0]].scope = outside_comprehensions(place.scope);
      break;
    case Kind::for_loop:
      first_role = Role::store;
      repeat(children[0], id);
      repeat(children[2], id);
      break;
    case Kind::while_loop:
      repeat(children[0], id);
      repeat(children[1], id);
      break;
    case Kind::annotation:
      places_[children[0]].in_annotation = true;
      break;
    default:
      break;
  }
}

void Scopes::mangle_private_names() {
  TextId text = 0;
  while (text < tree_.text_count() && !is_private(tree_.text_of(text))) ++text;
  if (text == tree_.text_count()) return;
  for (const Kind kind : {Kind::name, Kind::attribute}) {
    for (const NodeId id : tree_.all_of_kind(kind)) mangle(id);
  }
}

void Scopes::mangle(NodeId id) {
  const TextId class_name = scopes_[places_[id].scope].class_name;
  if (class_name == 0) return;
  const std::string_view name = tree_.text(id);
  if (!is_private(name)) return;
  const std::string_view owner = tree_.text_of(class_name);
  if (owner.size() > kMaxNameBytes) {
    tree_.too_complex(id, fmt::format("a class name is longer than {} bytes", kMaxNameBytes));
  }
  const std::size_t start = owner.find_first_not_of('_');
  if (start == std::string_view::npos) return;
  tree_[id].text = tree_.intern(fmt::format("_{}{}", owner.substr(start), name));
}

}  // namespace importgate::python
