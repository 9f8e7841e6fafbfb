#include "analyzer/javascript/scopes.h"

#include <fmt/format.h>

#include "analyzer/javascript/limits.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

Access access_of_keyword(std::string_view keyword) {
  if (keyword.empty()) return Access::assign;
  if (keyword == "var") return Access::var;
  return keyword == "let" ? Access::lexical : Access::constant;
}

}  // namespace

Scopes::Scopes(const Tree& tree)
    : tree_(tree),
      scope_of_(tree.size()),
      scope_inside_(tree.size()),
      access_(tree.size()),
      variable_of_(tree.size()) {
  for (NodeId id = 0; id < tree.size(); ++id) {
    scope_of_[id] = enclosing_scope(id);
    scope_inside_[id] = open_scope(id);
    if (scope_of_[id] == nullptr) scope_of_[id] = scope_inside_[id];
    access_[id] = access_by_place(id);
    if (tree[id].kind == Kind::export_statement) export_end_ = tree[id].end;
    if (tree[id].kind != Kind::identifier) continue;
    if (access_[id] >= Access::var) declare(id);
    if (tree[id].text == "arguments") uses_arguments_.insert(scope_of_[id]->this_owner);
  }
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree[id].kind == Kind::identifier && access_[id] != Access::none) resolve(id);
  }
}

bool Scopes::is_read(NodeId id) const {
  if (access_[id] != Access::assign) return access_[id] == Access::read;
  // `a ||= b` may give the value that `a` had.
  return tree_.parent(id).kind == Kind::assignment && !tree_.parent(id).text.empty();
}

std::string_view Scopes::global_name(NodeId id) const {
  return tree_[id].kind == Kind::identifier && variable_of_[id] == nullptr ? tree_[id].text : "";
}

NodeId Scopes::value_written(NodeId write) const {
  const NodeId parent = tree_[write].parent;
  switch (tree_[parent].kind) {
    case Kind::declarator:
      return tree_.child(parent, Field::value);
    case Kind::assignment:
      return tree_[parent].text.empty() ? tree_.child(parent, Field::right) : kNoNode;
    case Kind::function_declaration:
    case Kind::function_expression:
    case Kind::class_declaration:
    case Kind::class_expression:
      return parent;
    default:
      return kNoNode;
  }
}

const Scope* Scopes::enclosing_scope(NodeId id) const {
  const Node& node = tree_[id];
  if (node.parent == kNoNode) {
    const Unit& unit = tree_.unit_of(id);
    return unit.setting == Setting::direct_eval ? scope_of_[unit.call] : nullptr;
  }
  const Kind parent = tree_[node.parent].kind;
  const bool outside = (node.field == Field::name &&
                        (parent == Kind::method || parent == Kind::function_declaration)) ||
                       (node.field == Field::object && parent == Kind::with_statement);
  return outside ? scope_of_[node.parent] : scope_inside_[node.parent];
}

const Scope* Scopes::open_scope(NodeId id) {
  const Scope* outer = scope_of_[id];
  const Node& node = tree_[id];
  Scope scope = outer != nullptr ? *outer : Scope{.this_owner = id};
  scope.holds_vars = false;
  switch (node.kind) {
    case Kind::program:
      scope.function = id;
      scope.holds_vars = true;
      scope.is_strict |= tree_.unit_of(id).is_module || has_strict_directive(id);
      break;
    case Kind::function_declaration:
    case Kind::function_expression:
    case Kind::method:
      scope.this_owner = id;
      [[fallthrough]];
    case Kind::arrow:
      scope.function = id;
      scope.is_strict |= has_strict_directive(tree_.child(id, Field::body));
      break;
    case Kind::block:
      // A body is a scope apart from the parameters, whose defaults do not see its names.
      scope.holds_vars =
          tree_.is_function(node.parent) || tree_.parent(id).kind == Kind::static_block;
      break;
    case Kind::class_body:
      scope.is_strict = true;
      break;
    case Kind::with_statement:
      scope.in_with = true;
      break;
    case Kind::class_expression:
    case Kind::switch_body:
    case Kind::for_loop:
    case Kind::for_each:
    case Kind::catch_clause:
      break;
    default:
      return outer;
  }
  scope.parent = outer;
  scope.node = id;
  if (++scope.depth > kMaxScopeDepth) {
    throw TooComplex(node.span, fmt::format("scopes are nested more than {} deep", kMaxScopeDepth));
  }
  return &scopes_.emplace_back(scope);
}

bool Scopes::has_strict_directive(NodeId body) const {
  const NodeId statement = tree_.first_child(body);
  const Node& first = tree_[tree_.first_child(statement)];
  // The same span rules out parentheses, and the length rules out escapes.
  return tree_[statement].kind == Kind::expression_statement && first.kind == Kind::string &&
         first.text == "use strict" && first.span.begin == tree_[statement].span.begin &&
         first.span.end - first.span.begin == first.text.size() + 2;
}

Access Scopes::access_by_place(NodeId id) const {
  const NodeId parent = tree_[id].parent;
  const Field field = tree_[id].field;
  const auto only_if = [](bool holds, Access access) { return holds ? access : Access::read; };
  switch (tree_[parent].kind) {
    case Kind::declarator: {
      const NodeId declaration = tree_[parent].parent;
      if (field != Field::name) return Access::read;
      if (tree_[declaration].kind == Kind::var_declaration) return Access::var;
      return access_of_keyword(tree_[tree_.first_child(declaration)].text);
    }
    case Kind::for_each:
      return only_if(field == Field::left,
                     access_of_keyword(tree_[tree_.child(parent, Field::keyword)].text));
    case Kind::assignment:
      return only_if(field == Field::left, Access::assign);
    case Kind::update:
      return Access::assign;
    case Kind::parameters:
      return Access::parameter;
    case Kind::arrow:
      return only_if(field == Field::parameters, Access::parameter);
    case Kind::catch_clause:
      return only_if(field == Field::parameters, Access::lexical);
    case Kind::function_declaration:
      return only_if(field == Field::name, Access::var);
    case Kind::function_expression:
    case Kind::class_declaration:
    case Kind::class_expression:
      return only_if(field == Field::name, Access::lexical);
    case Kind::object_pattern:
    case Kind::array_pattern:
    case Kind::rest_pattern:
      return access_[parent];
    case Kind::pair_pattern:
      return only_if(field == Field::value, access_[parent]);
    case Kind::default_pattern:
      return only_if(field == Field::left, access_[parent]);
    case Kind::import_statement:  // `import a = require("m")`
    case Kind::import_clause:
    case Kind::namespace_import:
      return Access::constant;
    case Kind::specifier:
      return specifier_access(id);
    case Kind::namespace_export:
      return Access::none;
    default:
      return Access::read;
  }
}

Access Scopes::specifier_access(NodeId id) const {
  const NodeId list = tree_.parent(id).parent;
  if (tree_[list].kind == Kind::named_imports) {
    return tree_.next_sibling(id) == kNoNode ? Access::constant : Access::none;
  }
  const bool is_local = tree_[id].field == Field::name && tree_.next_sibling(list) == kNoNode;
  return is_local ? Access::read : Access::none;
}

void Scopes::declare(NodeId id) {
  const Scope* scope = access_[id] == Access::var ? scope_for_var(id) : scope_of_[id];
  if (scope == nullptr) return;
  auto& declarations = by_name_[tree_[id].text];
  // `var a` in a body starts with the value of the parameter `a`.
  if (access_[id] == Access::var && scope->holds_vars && scope->parent != nullptr &&
      scope->parent->node == scope->function && declarations.contains(scope->parent)) {
    return;
  }
  Variable*& variable = declarations[scope];
  if (variable == nullptr) variable = &variables_.emplace_back(Variable{scope, access_[id]});
  variable->is_exposed |= scope->parent == nullptr && id < export_end_;
  // A function in a block is also copied to a `var`, and the names of a `vm` script outlive it.
  variable->is_exposed |=
      (access_[id] == Access::var && !scope->holds_vars) ||
      (scope->parent == nullptr && tree_.unit_of(id).setting == Setting::global);
}

// Null where the declaration may only assign to a name that exists already.
const Scope* Scopes::scope_for_var(NodeId id) {
  const std::string_view name = tree_[id].text;
  const Scope* scope = scope_of_[id];
  const NodeId parent = tree_[id].parent;
  if (tree_[parent].kind == Kind::function_declaration) {
    // As in `if (a) function f() {}`.
    const bool lone = tree_.parent(parent).kind == Kind::control;
    if (lone || (!scope->holds_vars && !scope->is_strict)) hoisted_late_.insert(name);
    if (lone) return nullptr;
    if (!scope->holds_vars) return scope;
  }
  while (!scope->holds_vars) scope = scope->parent;
  if (tree_[scope->node].kind != Kind::program) return scope;
  const Unit& unit = tree_.unit_of(id);
  if (unit.setting != Setting::file) {
    hoisted_late_.insert(name);
    return nullptr;
  }
  // Node runs CommonJS as the body of a function that has these parameters.
  const bool is_wrapper_parameter = !unit.is_module &&
                                    tree_[parent].kind != Kind::function_declaration &&
                                    is_one_of(name, "require module arguments");
  return is_wrapper_parameter ? nullptr : scope;
}

void Scopes::resolve(NodeId id) {
  const auto declarations = by_name_.find(tree_[id].text);
  if (declarations == by_name_.end()) return;
  for (const Scope* scope = scope_of_[id]; scope != nullptr; scope = scope->parent) {
    const auto found = declarations->second.find(scope);
    if (found == declarations->second.end()) continue;
    Variable& variable = *found->second;
    variable_of_[id] = &variable;
    if (is_read(id)) variable.reads.push_back(id);
    if (access_[id] == Access::read) return;
    variable.writes.push_back(id);
    variable.is_exposed |= access_[id] == Access::parameter && !scope->is_strict &&
                           uses_arguments_.contains(scope->node);
    return;
  }
}

}  // namespace importgate::javascript
