// The rules turn what the model and the flow know into facts. Each family has a file of its own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/facts.h"
#include "analyzer/python/flow/flow.h"
#include "analyzer/python/model/model.h"

namespace importgate::python {

// Text that a call is known to run.
struct ExecText {
  NodeId call = kNone;
  std::string text;
  bool is_bytes = false;
  Namespace names = Namespace::caller;
  std::string_view via;
  Provenance provenance;
  bool may_be_prose = false;  // so text that does not parse is no fault
};

// One pass of the rules over a model.
struct Scan {
  Model& model;
  const Flow& flow;
  const Tree& tree = model.tree;

  Facts facts;
  // These three make the front end build the model again, if they hold anything new.
  Tampering tampering;
  Tampering passing;  // by code that only reads variables, so it ends with its cell
  std::vector<ExecText> texts;
  std::size_t text_bytes_left = kMaxExecBytes;

  // Fills in the fact's span, and the provenance that its place gives it.
  void add(NodeId at, Fact fact) {
    fact.span = tree[tree.in_script(at)].span;
    fact.provenance = fact.provenance | model.provenance_at(at);
    facts.add(fact);
  }
};

// A function's name as a user would write it: a built-in has no module.
inline std::string_view display_name(std::string_view name) {
  constexpr std::string_view kBuiltins = "builtins.";
  return name.starts_with(kBuiltins) ? name.substr(kBuiltins.size()) : name;
}

// Whether the code around a dict of variables takes its values at once, and lets the dict go.
bool is_snapshot(const Model& model, NodeId variables);
// Whether a value that constants do not prove is probably a string.
bool looks_like_text(const Model& model, NodeId value);
// Whether the use is of a function such as `typing.get_type_hints`.
bool evaluates_annotations(const Use& use);
// Whether an attribute of this name leads to modules, unless the script defines such a function.
bool is_route_unless_defined(std::string_view name);

void find_imports(Scan& scan);
void find_reach(Scan& scan);
void find_member_routes(Scan& scan);
void find_introspection(Scan& scan);
void find_exec(Scan& scan);
void find_effects(Scan& scan);
void find_requests(Scan& scan);

}  // namespace importgate::python
