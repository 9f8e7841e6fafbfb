// Import statements, calls of import functions, and look-ups in sys.modules.
#include <optional>
#include <string>
#include <utility>

#include "analyzer/python/facts/scan.h"
#include "analyzer/python/flow/import_requests.h"
#include "analyzer/python/module_table.h"

namespace importgate::python {
namespace {

void add_request(Scan& scan, NodeId at, const ImportRequest& request, Fact fact) {
  fact.spelling = request.spelling;
  for (const std::string& name : request.imported) {
    fact.name = name;
    if (!name.empty()) scan.add(at, fact);
  }
  fact.provenance.folded_name = fact.provenance.folded_name || request.spelling == Spelling::folded;
  for (const std::string& name : request.mentioned) {
    scan.add(at, {.kind = FactKind::mention, .name = name, .provenance = fact.provenance});
  }
  // In text that is run, a star import may fill a dict, whose keys are not followed.
  const bool followed = scan.tree.kind(at) == Kind::wildcard && scan.tree.in_script(at) == at;
  for (const std::string& name : request.starred) {
    for (const std::string_view submodule : starred_submodules(name)) {
      const std::string loaded = name + "." + std::string(submodule);
      scan.add(at, {.kind = FactKind::hold, .name = loaded, .provenance = fact.provenance});
    }
    if (followed && scan.model.names_from_star(name)) continue;
    // Through its `__all__`, a package that was not inspected may load any of its submodules.
    const bool is_known = followed && is_inspected_module(name);
    scan.add(at, {.kind = is_known ? FactKind::spread : FactKind::release,
                  .name = name,
                  .via = "*",
                  .provenance = fact.provenance});
  }
  if (request.incomplete || request.folded_members) {
    scan.add(at, {.kind = request.incomplete ? FactKind::import : FactKind::route,
                  .via = fact.via,
                  .spelling = request.incomplete ? Spelling::unknown : Spelling::folded,
                  .provenance = fact.provenance});
  }
}

void add_stated_import(Scan& scan, NodeId id) {
  const Tree& tree = scan.tree;
  const NodeId statement = tree.parent(id);
  const std::string_view written =
      tree.text(tree.kind(statement) == Kind::import_from ? statement : id);
  std::optional<std::string> module = scan.model.absolute_name(written);
  if (!module) return;
  Import import{.module = std::move(*module),
                .member = std::string(tree.kind(id) == Kind::member ? tree.text(id) : ""),
                .is_local = written.starts_with('.'),
                .is_unconditional = tree.parent(statement) == tree.units().front().root &&
                                    !tree[statement].is_lazy};
  if (import.module.empty()) std::swap(import.module, import.member);
  if (!import.module.empty())
    scan.facts.add_import({tree[tree.in_script(id)].span, std::move(import)});
}

void add_statement(Scan& scan, NodeId id) {
  const bool from = scan.tree.kind(scan.tree.parent(id)) == Kind::import_from;
  const bool directive = from && scan.tree.text(scan.tree.parent(id)) == "__future__";
  const ImportRequest request = request_of_statement(scan.model, id);
  add_request(scan, id, request,
              {.via = request.incomplete ? "from . import" : "", .directive = directive});
  add_stated_import(scan, id);
}

void add_use(Scan& scan, const Use& use) {
  const std::string_view name = scan.flow.name_of(use.referent);
  const Fact base{.via = display_name(name), .provenance = use.referent.provenance};
  if (name == "sys.modules" && use.kind == UseKind::indexed) {
    const KeyLookup lookup = *scan.model.lookup_in(use.node);
    add_request(scan, lookup.result, request_of_key(scan.model, lookup.key), base);
  }
  const Route* route = use.route;
  if (route == nullptr || !imports_by_name(route->kind)) return;
  if (use.kind == UseKind::called) {
    const NodeId call = scan.tree.parent(use.node);
    add_request(scan, call, request_of_call(scan.model, call, *route), base);
  } else if (use.kind == UseKind::escaped && route->kind != RouteKind::describe) {
    scan.add(use.node,
             {.via = base.via, .spelling = Spelling::released, .provenance = base.provenance});
  }
}

}  // namespace

void find_imports(Scan& scan) {
  for (NodeId id = 0; id < scan.tree.size(); ++id) {
    const Kind kind = scan.tree.kind(id);
    if (kind == Kind::import || kind == Kind::import_as || kind == Kind::member ||
        kind == Kind::wildcard) {
      add_statement(scan, id);
    }
  }
  for (const Use& use : scan.flow.uses()) add_use(scan, use);
}

}  // namespace importgate::python
