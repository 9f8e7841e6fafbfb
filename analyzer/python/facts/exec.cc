// exec, eval, compile and their kin.
#include <utility>

#include "analyzer/python/facts/scan.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

using Type = Constant::Type;

bool is_given(const Tree& tree, NodeId argument) {
  return argument != kNone &&
         !(tree.kind(argument) == Kind::singleton && tree.text(argument) == "None");
}

Namespace namespace_of(const Scan& scan, NodeId call, const Route& route) {
  const Tree& tree = scan.tree;
  // The text of `compile` is scanned again where it is run, if that is in sight.
  if (route.kind != RouteKind::exec) return Namespace::elsewhere;
  const NodeId globals = tree.argument(call, 1, "globals");
  if (is_given(tree, tree.argument(call, 2, "locals"))) return Namespace::split;
  if (!is_given(tree, globals)) return Namespace::caller;
  const bool own_globals = tree.kind(globals) == Kind::call &&
                           scan.model.bindings.is_builtin(tree.child(globals, 0), "globals");
  return own_globals || tree.kind(globals) == Kind::dict ? Namespace::sealed : Namespace::shared;
}

void add_exec(Scan& scan, NodeId at, const Referent& function, Spelling spelling) {
  scan.add(at, {.kind = FactKind::exec,
                .via = display_name(scan.flow.name_of(function)),
                .spelling = spelling,
                .provenance = function.provenance});
}

void add_unknown(Scan& scan, NodeId at, const Referent& function, Spelling spelling) {
  add_exec(scan, at, function, spelling);
  // Unseen code may rebind any global, and change any list that it can name.
  if (scan.flow.route_of(function)->kind == RouteKind::exec)
    scan.tampering.globals = scan.tampering.locals = true;
}

// Whether all the values are text, within what is left of the budget for it.
bool take_texts(Scan& scan, const std::vector<Constant>& values) {
  for (const Constant& value : values) {
    const bool is_text =
        value.type == Type::string || value.type == Type::bytes || value.type == Type::code;
    if (!is_text || value.text.size() >= scan.text_bytes_left) return false;
    scan.text_bytes_left -= value.text.size() + 1;
  }
  return true;
}

void check_text(Scan& scan, NodeId call, NodeId argument, const Referent& function) {
  const Route& route = *scan.flow.route_of(function);
  if (argument == kNone) return;
  const Values values = scan.model.constant_folder.values(argument);
  if (!values || !take_texts(scan, *values)) {
    // timeit takes text or a callable, and an unknown value is most often the latter.
    if (route.kind != RouteKind::time_text || looks_like_text(scan.model, argument)) {
      add_unknown(scan, call, function, Spelling::unknown);
    }
    return;
  }
  const bool literal =
      scan.tree.kind(argument) == Kind::string || scan.tree.kind(argument) == Kind::bytes;
  add_exec(scan, call, function, literal ? Spelling::literal : Spelling::folded);
  for (const Constant& value : *values) {
    scan.texts.push_back({call, value.text, value.type == Type::bytes,
                          namespace_of(scan, call, route), display_name(route.name),
                          function.provenance});
  }
}

// Only a string with a call in it can do anything when it is evaluated as a type.
void check_annotations(Scan& scan, const Referent& function) {
  for (NodeId id = 0; id < scan.tree.size(); ++id) {
    if (scan.tree.kind(id) != Kind::string || !scan.model.scopes.place(id).in_annotation) continue;
    const std::string_view text = scan.tree.text(id);
    if (text.find('(') == std::string_view::npos) continue;
    add_exec(scan, id, function, Spelling::literal);
    scan.texts.push_back(
        {id, std::string(text), false, Namespace::elsewhere, "eval", function.provenance, true});
  }
}

void check_use(Scan& scan, const Use& use, const Route& route) {
  if (use.kind == UseKind::escaped) {
    // A variable that is merely named `compile` is common, and compiling alone runs nothing.
    const bool may_be_variable = scan.tree.kind(use.node) == Kind::name && !use.referent.imported &&
                                 scan.tree.text(use.node) == "compile" &&
                                 scan.model.bindings.lookup(use.node).variable != kNone;
    if (route.kind <= RouteKind::compile && !may_be_variable) {
      add_unknown(scan, use.node, use.referent, Spelling::released);
    }
  }
  if (use.kind != UseKind::called) return;
  const NodeId call = scan.tree.parent(use.node);
  if (route.kind == RouteKind::run_unseen) {
    add_unknown(scan, call, use.referent, Spelling::unknown);
    return;
  }
  check_text(scan, call, scan.tree.argument(call, 0, route.keyword), use.referent);
  if (route.kind == RouteKind::time_text) {
    check_text(scan, call, scan.tree.argument(call, 1, "setup"), use.referent);
  }
}

}  // namespace

bool looks_like_text(const Model& model, NodeId value) {
  const Tree& tree = model.tree;
  const NodeId definition = model.bindings.definition(value);
  if (tree.kind(definition) == Kind::assign) value = tree.child(definition, 1);
  if (tree.kind(value) == Kind::inherited) return model.inherited.values.at(value).is_text;
  if (tree.kind(value) == Kind::call) {
    return is_one_of(tree.text(tree.child(value, 0)),
                     "decode dedent format input join read read_text readline replace str strip");
  }
  const Kind kind = tree.kind(value);
  return kind == Kind::joined || kind == Kind::binary || kind == Kind::string;
}

bool evaluates_annotations(const Use& use) {
  return use.route != nullptr && use.route->kind == RouteKind::run_annotations;
}

void find_exec(Scan& scan) {
  bool annotations_checked = false;
  for (const Use& use : scan.flow.uses()) {
    const Route* route = use.route;
    if (route == nullptr || !runs_code(route->kind)) continue;
    if (route->kind != RouteKind::run_annotations) {
      check_use(scan, use, *route);
    } else if (!std::exchange(annotations_checked, true)) {
      check_annotations(scan, use.referent);
    }
  }
}

}  // namespace importgate::python
