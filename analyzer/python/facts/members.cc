// Members of a module, and variables of the script, that are reached by a computed name.
#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "analyzer/python/facts/scan.h"
#include "analyzer/python/flow/import_requests.h"
#include "analyzer/python/limits.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

void add_route(Scan& scan, NodeId at, std::string_view via, const Referent& referent,
               Spelling spelling = Spelling::unknown) {
  const bool is_module = scan.flow.is_module(referent) || referent.shape == Shape::members;
  scan.add(at, {.kind = FactKind::route,
                .name = is_module && referent.imported ? scan.flow.name_of(referent) : "",
                .via = via,
                .spelling = spelling,
                .provenance = referent.provenance});
}

void add_keyed_route(Scan& scan, NodeId at, std::string_view via, const Referent& referent,
                     NodeId key) {
  const Spelling spelling = scan.model.constant_folder.strings(key).spelling;
  if (spelling != Spelling::literal) add_route(scan, at, via, referent, spelling);
}

void note_tampering(Tampering& tampering, ScopeKind kind, bool unbinds) {
  (kind == ScopeKind::function ? tampering.locals : tampering.globals) = true;
  tampering.unbinds = tampering.unbinds || (unbinds && kind != ScopeKind::function);
}

bool may_store(const Scan& scan, const KeyLookup& lookup) {
  return scan.model.scopes.place(lookup.result).role != Role::read ||
         scan.tree.text(scan.tree.child(lookup.result, 0)) == "setdefault";
}

// `name` gives the name of a global or built-in that is assigned to.
void note_rebinding(Scan& scan, NodeId name) {
  const Strings names = scan.model.constant_folder.strings(name);
  if (!names.known() || std::ranges::any_of(names.all, is_trusted_with_modules)) {
    scan.tampering.builtins = true;
  }
}

// Whether reading a global by this key can give nothing but a function, a class, or a name that
// `from` imports. No value that is folded can be changed through one of those.
bool names_only_definitions(Scan& scan, NodeId key) {
  const Bindings& bindings = scan.model.bindings;
  const auto is_definition = [&](const Binding& binding) {
    const NodeId parent = scan.tree.parent(binding.target);
    const Kind kind = scan.tree.kind(parent);
    if (kind == Kind::assign) return scan.tree.kind(scan.tree.child(parent, 1)) == Kind::lambda;
    return kind == Kind::function || kind == Kind::class_def || kind == Kind::member;
  };
  const Strings names = scan.model.constant_folder.strings(key);
  return names.known() && std::ranges::all_of(names.all, [&](std::string_view name) {
           const VariableId variable = bindings.find_global(name);
           return !name.starts_with("__") &&
                  (variable == kNone ||
                   std::ranges::all_of(bindings[variable].bindings, is_definition));
         });
}

void check_variables(Scan& scan, const Use& use) {
  const ScopeId scope = use.referent.name;
  const ScopeKind kind = scan.model.scopes[scope].kind;
  if (use.kind == UseKind::followed || use.kind == UseKind::inspected) return;
  if (use.kind != UseKind::indexed) {
    const NodeId parent = scan.tree.parent(use.node);
    const bool only_reads = scan.tree.kind(parent) == Kind::attribute &&
                            is_one_of(scan.tree.text(parent), "copy items values");
    Tampering& tampering = is_snapshot(scan.model, use.node) ? scan.passing : scan.tampering;
    note_tampering(tampering, kind, use.kind == UseKind::escaped && !only_reads);
    if (scope == kModuleScope && !only_reads) tampering.builtins = true;
    return;
  }
  const KeyLookup lookup = *scan.model.lookup_in(use.node);
  const bool writes = lookup.removes || may_store(scan, lookup);
  if (!writes && scope == kModuleScope && names_only_definitions(scan, lookup.key)) return;
  note_tampering(writes ? scan.tampering : scan.passing, kind, lookup.removes);
  if (scope == kModuleScope && may_store(scan, lookup)) note_rebinding(scan, lookup.key);
  // An unknown global may be `__builtins__`, but calling that is only an error.
  if (scope == kModuleScope && scan.model.scopes.place(lookup.result).role == Role::read &&
      !lookup.removes && !scan.model.is_called(lookup.result) &&
      !scan.model.constant_folder.strings(lookup.key).known()) {
    add_route(scan, lookup.result, "globals()[...]", use.referent);
  }
}

void check_members(Scan& scan, const Use& use) {
  if (!use.referent.imported) return;  // `__builtins__` is a route already
  const std::string via = fmt::format("{}.__dict__", scan.flow.name_of(use.referent));
  if (use.kind == UseKind::indexed) {
    const KeyLookup lookup = *scan.model.lookup_in(use.node);
    add_keyed_route(scan, lookup.result, via + "[...]", use.referent, lookup.key);
    if (scan.flow.name_of(use.referent) == "builtins" && may_store(scan, lookup)) {
      scan.tampering.globals = true;
      note_rebinding(scan, lookup.key);
    }
  } else if (use.kind == UseKind::escaped) {
    add_route(scan, use.node, via, use.referent);
  }
}

// setattr(module, "name", ...) is an assignment to `module.name`.
void add_assigned_members(Scan& scan, NodeId call, const Referent& module) {
  const Strings members = scan.model.constant_folder.strings(scan.tree.argument(call, 1));
  Provenance provenance = module.provenance;
  provenance.folded_name = provenance.folded_name || members.spelling == Spelling::folded;
  for (const std::string_view member : members.all) {
    const std::string name =
        member_name(scan.flow.name_of(module), member.substr(0, kMaxNameBytes));
    if (module.imported)
      scan.add(call, {.kind = FactKind::use, .name = name, .provenance = provenance});
  }
}

void check_attribute_call(Scan& scan, NodeId call, const Route& route) {
  for (const Referent& owner : scan.flow.referents(scan.tree.argument(call, 0, route.keyword))) {
    const std::string_view name = scan.flow.name_of(owner);
    if (!scan.flow.is_module(owner) && name != "__main__") continue;
    const std::string via = fmt::format("{}({}, ...)", display_name(route.name), name);
    if (route.kind == RouteKind::set_attribute) {
      add_assigned_members(scan, call, owner);
      scan.tampering.globals = scan.tampering.globals || name == "builtins";
      if (is_one_of(name, "__main__ builtins")) note_rebinding(scan, scan.tree.argument(call, 1));
    }
    if (name == "__main__" &&
        (route.kind != RouteKind::get_attribute || scan.model.is_called(call)))
      continue;
    if (route.kind == RouteKind::all_attributes) {
      add_route(scan, call, via, owner);
    } else {
      add_keyed_route(scan, call, via, owner, scan.tree.argument(call, 1));
    }
  }
}

// For a call that hands a module to a getter whose names are not followed.
void check_module_arguments(Scan& scan, NodeId call, std::string_view getter) {
  for (const NodeId argument : scan.tree.children(call).subspan(1)) {
    for (const Referent& referent : scan.flow.referents(argument)) {
      if (scan.flow.is_module(referent)) add_route(scan, call, getter, referent);
    }
  }
}

class MemberRules {
 public:
  explicit MemberRules(Scan& scan) : scan_(scan) {}

  void check_named(const Use& use) {
    const std::string_view name = scan_.flow.name_of(use.referent);
    const bool escaped = use.kind == UseKind::escaped;
    if (first_part(name) == "__main__") scan_.tampering.globals = scan_.tampering.unbinds = true;
    if (is_one_of(first_part(name), "__main__ builtins") && use.kind == UseKind::assigned) {
      scan_.tampering.globals = true;
      if (is_trusted_with_modules(last_part(name))) scan_.tampering.builtins = true;
    }
    if (escaped && use.referent.imported && (name == "sys.modules" || holds_routes(name))) {
      add_route(scan_, use.node, name, use.referent, Spelling::released);
    }
    if (is_one_of(last_part(name), "__getattr__ __getattribute__ __getstate__") &&
        scan_.flow.is_module(name.substr(0, name.rfind('.')))) {
      add_route(scan_, use.node, name, use.referent);
    }
    if (use.route != nullptr) check_route(use, *use.route);
  }

  void check_getter(NodeId getter, std::string_view name) {
    const NodeId call = scan_.tree.parent(getter);
    if (scan_.tree.kind(call) == Kind::call && checked_calls_.insert(call).second) {
      check_module_arguments(scan_, call, name);
    }
  }

 private:
  void check_route(const Use& use, const Route& route) {
    const std::string_view via = display_name(route.name);
    const bool in_sight = use.kind == UseKind::inspected || use.kind == UseKind::followed;
    if (route.kind == RouteKind::load_unseen && !in_sight) {
      add_route(scan_, use.node, via, use.referent);
    }
    if (route.kind < RouteKind::get_attribute) return;
    if (use.kind == UseKind::called && route.kind <= RouteKind::all_attributes) {
      check_attribute_call(scan_, scan_.tree.parent(use.node), route);
    } else if (use.kind == UseKind::escaped) {
      check_getter(use.node, via);
      if (route.name == "builtins.globals")
        add_route(scan_, use.node, via, use.referent, Spelling::released);
      if (route.kind >= RouteKind::global_variables)
        scan_.tampering.globals = scan_.tampering.locals = true;
    }
  }

  Scan& scan_;
  std::unordered_set<NodeId> checked_calls_;
};

}  // namespace

bool is_snapshot(const Model& model, NodeId variables) {
  const Tree& tree = model.tree;
  NodeId taken = variables;
  if (const NodeId method = tree.parent(variables); tree.kind(method) == Kind::attribute) {
    if (!model.is_called(method)) return false;
    if (!is_one_of(tree.text(method), "items values")) return tree.text(method) == "copy";
    taken = tree.parent(method);
  }
  const NodeId user = tree.parent(taken);
  if (tree.is_child(taken, Kind::for_clause, 1)) return tree.text(tree.parent(user)) != "(";
  return tree.is_child(taken, Kind::for_loop, 1) ||
         (tree.is_child(taken, Kind::call, 1) && !model.bindings.has_star_import() &&
          model.bindings.is_builtin(tree.child(user, 0), "dict list sorted tuple"));
}

void find_member_routes(Scan& scan) {
  MemberRules rules(scan);
  for (const Use& use : scan.flow.uses()) {
    switch (use.referent.shape) {
      case Shape::named:
        rules.check_named(use);
        break;
      case Shape::instance:
        if (find_route(scan.flow.name_of(use.referent)) != nullptr) {
          rules.check_getter(use.node, scan.flow.name_of(use.referent));
        }
        break;
      case Shape::client:
        break;
      case Shape::members:
        check_members(scan, use);
        break;
      case Shape::variables:
        check_variables(scan, use);
        break;
    }
  }
  if (!scan.tree.find_text("__getattribute__")) return;
  for (NodeId id = 0; id < scan.tree.size(); ++id) {
    if (scan.tree.kind(id) == Kind::attribute && scan.tree.text(id) == "__getattribute__") {
      rules.check_getter(id, "__getattribute__");
    }
  }
}

}  // namespace importgate::python
