#include <fmt/format.h>

#include <algorithm>

#include "analyzer/python/effect_table.h"
#include "analyzer/python/flow/flow.h"
#include "analyzer/python/http_clients.h"
#include "analyzer/python/limits.h"
#include "analyzer/python/module_table.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

// Attributes that are plain text, or a list of it.
constexpr std::string_view kLabels =
    "__all__ __doc__ __file__ __module__ __name__ __package__ __qualname__ __version__";

UseKind followed_if(bool in_sight) {
  return in_sight ? UseKind::followed : UseKind::escaped;
}

bool is_plain_sequence(const Tree& tree, NodeId id) {
  if (tree.kind(id) != Kind::tuple && tree.kind(id) != Kind::list) return false;
  return tree[id].child_count <= kLongestPairing &&
         std::ranges::none_of(tree.children(id),
                              [&](NodeId item) { return tree.kind(item) == Kind::starred; });
}

bool is_iterated(const Tree& tree, NodeId id) {
  return tree.is_child(id, Kind::for_loop, 1) || tree.is_child(id, Kind::for_clause, 1);
}

// The `B` of `isinstance(a, B)` or `isinstance(a, (B, C))`.
bool is_tested_type(const Model& model, NodeId id) {
  const Tree& tree = model.tree;
  if (tree.kind(tree.parent(id)) == Kind::tuple) id = tree.parent(id);
  return tree.is_child(id, Kind::call, 2) && !model.tampering.builtins &&
         model.bindings.is_builtin(tree.child(tree.parent(id), 0), "isinstance issubclass");
}

bool is_string_method(const Tree& tree, NodeId callee, std::string_view methods) {
  return tree.kind(callee) == Kind::attribute && is_one_of(tree.text(callee), methods) &&
         tree.kind(tree.child(callee, 0)) == Kind::string;
}

// Whether the code around a path, or a collection of paths, makes another.
bool yields_path(const Model& model, NodeId id) {
  const Tree& tree = model.tree;
  const NodeId parent = tree.parent(id);
  if (tree.kind(parent) == Kind::binary) return tree.text(parent) == "/";
  return tree.is_child(id, Kind::subscript, 0) ||
         (tree.is_child(id, Kind::call, 1) &&
          model.bindings.is_builtin(tree.child(parent, 0), "list max min next sorted tuple"));
}

// Whether the code around a dict only asks which keys it has, or formats its values.
bool only_lists_keys(const Model& model, NodeId id) {
  const Tree& tree = model.tree;
  const NodeId parent = tree.parent(id);
  switch (tree.kind(parent)) {
    case Kind::compare:
      return (tree.text(parent) == "in" || tree.text(parent) == "not in") &&
             tree.child(parent, 1) == id;
    case Kind::attribute:
      return tree.text(parent) == "keys" && model.is_called(parent);
    case Kind::binary:
      return tree.text(parent) == "%" && tree.kind(tree.child(parent, 0)) == Kind::string;
    case Kind::double_starred:
      return tree.kind(tree.parent(parent)) == Kind::call &&
             is_string_method(tree, tree.child(tree.parent(parent), 0), "format");
    case Kind::call:
      return is_string_method(tree, tree.child(parent, 0), "format_map") ||
             model.bindings.is_builtin(tree.child(parent, 0), "len list print set sorted tuple");
    case Kind::discard:
      return true;
    default:
      return is_iterated(tree, id);
  }
}

}  // namespace

UseKind Flow::follow(NodeId id, const Referent& referent) {
  const Kind kind = tree_.kind(id);
  const NodeId parent = tree_.parent(id);
  if (first_part(name_of(referent)) == "__main__") expose_scope(kModuleScope, id);
  if (kind == Kind::import || kind == Kind::import_as || kind == Kind::member) {
    return followed_if(bind(tree_.child(id, 0), referent));
  }
  if (kind != Kind::name && model_.scopes.place(id).role != Role::read) return UseKind::assigned;
  if (const NodeId call = model_.call_that_returns(id); call != kNone) {
    if (tree_[parent].child_count > 1) return UseKind::escaped;
    Referent result = referent;
    result.provenance.executed_text = true;
    add(call, result);
    return UseKind::followed;
  }
  if (referent.shape == Shape::instance) return follow_instance(id, referent);
  if (referent.shape == Shape::client) return follow_client(id, referent);
  if (referent.shape != Shape::named || name_of(referent) == "sys.modules") {
    return follow_container(id, referent);
  }
  return follow_value(id, parent, referent);
}

UseKind Flow::follow_value(NodeId id, NodeId parent, const Referent& referent) {
  if (is_tested_type(model_, id)) return UseKind::inspected;
  switch (tree_.kind(parent)) {
    case Kind::attribute:
      if (is_one_of(tree_.text(parent), kLabels)) return UseKind::inspected;
      return step(parent, referent, tree_.text(parent)) ? UseKind::extended : UseKind::escaped;
    case Kind::call:
      if (!model_.is_called(id)) return follow_argument(id, referent);
      follow_call(parent, referent);
      return UseKind::called;
    case Kind::keyword:
      return follow_argument(id, referent);
    case Kind::assign:
    case Kind::walrus:
      if (tree_.kind(tree_.parent(parent)) != Kind::block) add(parent, referent);
      return followed_if(bind(tree_.child(parent, 0), referent));
    case Kind::conditional:
      if (tree_.child(parent, 1) == id) return UseKind::inspected;
      [[fallthrough]];
    case Kind::boolean:
      add(parent, referent);
      return UseKind::followed;
    case Kind::tuple:
    case Kind::list:
      return follow_item(id, referent);
    case Kind::parameter:
      bind(tree_.child(parent, 0), referent);
      return UseKind::escaped;
    case Kind::annotation:
      if (tree_.kind(tree_.parent(parent)) == Kind::parameter && name_of(referent) == kPathClass) {
        bind(tree_.child(tree_.parent(parent), 0), {referent.name, Shape::instance, false});
      }
      return UseKind::escaped;
    case Kind::compare:
      return tree_.text(parent).starts_with("is") ? UseKind::inspected : UseKind::escaped;
    case Kind::field:
      return tree_.kind(tree_.parent(parent)) == Kind::joined ? UseKind::inspected
                                                              : UseKind::escaped;
    case Kind::branch:
    case Kind::discard:
    case Kind::while_loop:
      return UseKind::inspected;
    default:
      return UseKind::escaped;
  }
}

UseKind Flow::follow_container(NodeId id, const Referent& referent) {
  const NodeId parent = tree_.parent(id);
  if (const auto lookup = model_.lookup_in(id)) {
    follow_key(*lookup, referent);
    return UseKind::indexed;
  }
  if (only_lists_keys(model_, id)) return UseKind::inspected;
  if (tree_.kind(parent) == Kind::assign && tree_.kind(tree_.parent(parent)) == Kind::block &&
      bind(tree_.child(parent, 0), referent)) {
    return UseKind::followed;
  }
  if (referent.shape != Shape::variables) return UseKind::escaped;
  // The text that these run is scanned with the same variables in mind.
  if (tree_.kind(parent) == Kind::call &&
      model_.bindings.is_builtin(tree_.child(parent, 0), "__import__ eval exec")) {
    const bool own_variables = referent.name == kModuleScope || tree_.kind(id) == Kind::call;
    if (own_variables) return UseKind::inspected;
  }
  // `globals().update(...)` puts values in, and takes none out.
  const bool only_writes = tree_.kind(parent) == Kind::attribute && model_.is_called(parent) &&
                           tree_.text(parent) == "update";
  return only_writes ? UseKind::assigned : UseKind::escaped;
}

void Flow::follow_key(const KeyLookup& lookup, const Referent& container) {
  const bool reads = model_.scopes.place(lookup.result).role == Role::read;
  if (container.shape == Shape::named) {
    for (const Referent& module :
         results_of(request_of_key(model_, lookup.key), container.provenance)) {
      if (reads) add(lookup.result, module);
    }
    return;
  }
  const Strings keys = model_.constant_folder.strings(lookup.key);
  if (container.shape == Shape::members) {
    Referent module{container.name, Shape::named, container.imported, container.provenance};
    module.provenance.folded_name =
        module.provenance.folded_name || keys.spelling == Spelling::folded;
    for (const std::string_view key : keys.all) step(lookup.result, module, key);
  } else if (reads) {
    if (!keys.known()) expose_scope(container.name, lookup.result);
    for (const std::string_view key : keys.all) {
      const VariableId variable = model_.bindings.find(container.name, tree_.intern(key));
      if (variable != kNone) read_variable(variable, lookup.result);
      if (container.name != kModuleScope) continue;
      globals_read_by_key_.emplace_back(lookup.result, tree_.intern(key));
      seed_from_stars(lookup.result, key);
    }
  }
}

// Instances are followed only to find effects, so losing one is no escape. A collection of paths
// counts as a path.
UseKind Flow::follow_instance(NodeId id, const Referent& referent) {
  const NodeId parent = tree_.parent(id);
  const Kind around = tree_.kind(parent);
  const bool is_path = name_of(referent) == kPathClass;
  if (around == Kind::call && model_.is_called(id)) return UseKind::called;
  if (tree_.is_child(id, Kind::as, 0)) {
    bind(tree_.child(parent, 1), referent);
  } else if (is_path && (is_iterated(tree_, id) || around == Kind::augment)) {
    bind(tree_.child(parent, 0), referent);
  } else if (is_path && yields_path(model_, id)) {
    add(parent, referent);
  } else if (around != Kind::annotation) {
    follow_value(id, parent, referent);
  }
  return UseKind::followed;
}

// A client is followed only from name to name. Its members get no names for the lists to judge.
UseKind Flow::follow_client(NodeId id, const Referent& referent) {
  const NodeId parent = tree_.parent(id);
  if (tree_.is_child(id, Kind::as, 0)) {
    bind(tree_.child(parent, 1), referent);
  } else if (tree_.kind(parent) != Kind::attribute && !model_.is_called(id)) {
    follow_value(id, parent, referent);
  }
  return UseKind::followed;
}

// `a, b = os, sys` and `for m in (os, sys)` only give modules other names.
UseKind Flow::follow_item(NodeId id, const Referent& referent) {
  const NodeId sequence = tree_.parent(id);
  const NodeId user = tree_.parent(sequence);
  if (is_iterated(tree_, sequence)) return followed_if(bind(tree_.child(user, 0), referent));
  if (tree_.kind(user) != Kind::assign || tree_.kind(tree_.parent(user)) != Kind::block) {
    return UseKind::escaped;
  }
  const NodeId targets = tree_.child(user, 0);
  if (!is_plain_sequence(tree_, sequence) || !is_plain_sequence(tree_, targets))
    return UseKind::escaped;
  const auto items = tree_.children(sequence);
  const auto position = static_cast<std::size_t>(std::ranges::find(items, id) - items.begin());
  return followed_if(bind(tree_.child(targets, position), referent));
}

UseKind Flow::follow_argument(NodeId id, const Referent& referent) {
  const NodeId argument = tree_.kind(tree_.parent(id)) == Kind::keyword ? tree_.parent(id) : id;
  const NodeId call = tree_.parent(argument);
  if (tree_.kind(call) != Kind::call) return UseKind::escaped;
  const NodeId callee = tree_.child(call, 0);
  if (is_followed_into_functions(referent)) follow_into_function(call, argument, referent);
  if (tree_.child(call, 1) != id) return UseKind::escaped;

  const std::vector<Referent> callees(referents(callee).begin(), referents(callee).end());
  for (const Referent& function : callees) {
    if (const Route* route = route_of(function)) follow_attribute_call(call, *route, referent);
  }
  // Only a name that nothing rebinds is surely the built-in.
  if (model_.tampering.builtins) return UseKind::escaped;
  if (model_.bindings.is_builtin(callee, "callable dir hasattr")) return UseKind::inspected;
  const bool names_member = model_.bindings.is_builtin(callee, "delattr getattr setattr vars");
  if (!names_member) return UseKind::escaped;
  if (is_module(referent)) return UseKind::inspected;
  return model_.constant_folder.strings(tree_.child(call, 2)).known() ? UseKind::inspected
                                                                      : UseKind::escaped;
}

void Flow::follow_into_function(NodeId call, NodeId argument, const Referent& referent) {
  const NodeId function = model_.bindings.definition(tree_.child(call, 0));
  if (tree_.kind(function) != Kind::function || tree_[function].child_count > kLongestPairing ||
      tree_[call].child_count > kLongestPairing) {
    return;
  }
  const NodeId value = tree_.kind(argument) == Kind::keyword ? tree_.child(argument, 0) : argument;
  std::size_t position = 0;
  for (const NodeId parameter : tree_.children(function)) {
    if (tree_.kind(parameter) != Kind::parameter) continue;
    const NodeId target = tree_.child(parameter, 0);
    if (!tree_.text(parameter).empty()) {
      position = kLongestPairing;
    } else if (tree_.argument(call, position++, tree_.text(target)) == value) {
      bind(target, referent);
    }
  }
}

void Flow::follow_call(NodeId call, const Referent& callee) {
  if (const auto made = class_of_result(name_of(callee))) {
    add(call, {tree_.intern(*made), Shape::instance, false, callee.provenance});
  }
  if (model_.inherited.finds_requests && makes_http_client(name_of(callee)) &&
      !is_diverted(tree_, call)) {
    add(call, {callee.name, Shape::client, false, callee.provenance});
  }
  const Route* route = route_of(callee);
  if (route == nullptr) return;
  const NodeId first = tree_.child(call, 1);
  if (imports_by_name(route->kind)) {
    const Provenance provenance = callee.provenance | model_.provenance_at(call);
    const ImportRequest request = request_of_call(model_, call, *route);
    spend(call, request.imported.size());
    for (const Referent& result : results_of(request, provenance)) {
      if (route->kind != RouteKind::resolve_name) imported_modules_.insert(result.name);
      add(call, result);
    }
  } else if (route->kind == RouteKind::attribute_getter) {
    add(call, {callee.name, Shape::instance, false, callee.provenance});
  } else if (first == kNone && route->kind >= RouteKind::global_variables) {
    ScopeId scope = model_.scopes.outside_comprehensions(model_.scopes.place(call).scope);
    while (route->kind == RouteKind::local_variables &&
           model_.scopes[scope].kind == ScopeKind::text) {
      add(call, {kModuleScope, Shape::variables, false});
      scope = model_.scopes.outside_comprehensions(model_.scopes[scope].parent);
    }
    add(call, {route->kind == RouteKind::local_variables ? scope : kModuleScope, Shape::variables,
               false});
  } else {
    const std::vector<Referent> owners(referents(first).begin(), referents(first).end());
    for (const Referent& owner : owners) follow_attribute_call(call, *route, owner);
  }
}

void Flow::follow_attribute_call(NodeId call, const Route& route, const Referent& owner) {
  if (owner.shape != Shape::named && owner.shape != Shape::instance) return;
  if (route.kind == RouteKind::local_variables && is_module(owner)) step(call, owner, "__dict__");
  if (route.kind != RouteKind::get_attribute) return;
  const Strings names = model_.constant_folder.strings(tree_.argument(call, 1));
  Referent named = owner;
  if (names.spelling == Spelling::folded && is_module(owner)) named.provenance.folded_name = true;
  for (const std::string_view name : names.all) {
    if (!is_one_of(name, kLabels) && !step(call, named, name)) escape(call, owner);
  }
}

// Makes `result` the attribute of `owner`, and says whether that keeps `owner` in sight.
bool Flow::step(NodeId result, Referent owner, std::string_view attribute) {
  const std::string_view name = name_of(owner);
  if (name.size() + attribute.size() >= kMaxNameBytes) return false;
  spend(result, (name.size() + attribute.size()) / 64);
  const Route* route = route_of(owner);
  const bool is_path = name == kPathClass && owner.shape == Shape::instance;
  if (is_path ? is_one_of(attribute, "parent parents") : attribute == "__call__") {
    add(result, owner);
  } else if (attribute == "__dict__" && is_module(owner)) {
    add(result, {owner.name, Shape::members, owner.imported, owner.provenance});
  } else if (route != nullptr && attribute.starts_with("__")) {
    return false;
  } else {
    const auto exposed = exposed_by(name, attribute);
    const TextId member =
        exposed ? tree_.intern(*exposed) : tree_.intern(fmt::format("{}.{}", name, attribute));
    add(result, {member, Shape::named, owner.imported || exposed, owner.provenance});
  }
  return true;
}

}  // namespace importgate::python
