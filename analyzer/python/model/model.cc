#include "analyzer/python/model/model.h"

#include <algorithm>

#include "analyzer/python/module_table.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

constexpr std::string_view kTypingModules = "typing typing_extensions";

// Relative imports start from the module's `__package__` or `__spec__`.
bool may_rename_package(const Tree& tree, const Scopes& scopes, Tampering tampering) {
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree.text(id) != "__package__" && tree.text(id) != "__spec__") continue;
    const Kind kind = tree.kind(id);
    const bool by_key = kind == Kind::string || kind == Kind::keyword;
    const bool is_target = scopes.place(id).role != Role::read;
    if (kind == Kind::name ? is_target : tampering.globals && (by_key || is_target)) return true;
  }
  return false;
}

}  // namespace

Model::Model(Tree& script, std::string_view own_package, Tampering assumed,
             const Inherited& earlier)
    : tree(script),
      package(own_package),
      tampering(assumed),
      inherited(earlier),
      scopes(script),
      bindings(script, scopes, tampering),
      constant_folder(script, scopes, bindings, tampering, earlier) {
  has_quoted_types_ = tree.find_text(kQuoted).has_value();
  if (tree.find_text("TYPE_CHECKING") || tree.find_text("MYPY")) find_type_checking_blocks();
  if (bindings.has_star_import() && !tampering.unbinds) find_hidden_builtins();
  if (tree.find_text("__package__") || tree.find_text("__spec__")) {
    renames_package_ = may_rename_package(tree, scopes, tampering);
  }
}

bool Model::is_type_checking_flag(NodeId test) const {
  if (tree.kind(test) == Kind::attribute && tree.text(test) == "TYPE_CHECKING") {
    const NodeId import = bindings.definition(tree.child(test, 0));
    const bool is_import =
        tree.kind(import) == Kind::import || tree.kind(import) == Kind::import_as;
    return is_import && is_one_of(tree.text(import), kTypingModules);
  }
  const NodeId definition = bindings.definition(test);
  if (tree.kind(definition) == Kind::member) {
    return tree.text(definition) == "TYPE_CHECKING" &&
           is_one_of(tree.text(tree.parent(definition)), kTypingModules);
  }
  if (tree.kind(definition) != Kind::assign || !is_one_of(tree.text(test), "MYPY TYPE_CHECKING"))
    return false;
  const NodeId value = tree.child(definition, 1);
  return tree.kind(value) == Kind::singleton && tree.text(value) == "False";
}

bool Model::needs_type_checking(NodeId test) const {
  for (; tree.kind(test) == Kind::boolean && tree.text(test) == "and"; test = tree.child(test, 0)) {
    if (is_type_checking_flag(tree.child(test, 1))) return true;
  }
  return is_type_checking_flag(test);
}

void Model::find_type_checking_blocks() {
  std::vector<Span> blocks;
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree.kind(id) != Kind::branch) continue;
    const auto parts = tree.children(id);
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
      const NodeId test = parts[i];
      if (needs_type_checking(test)) blocks.push_back(tree[parts[i + 1]].span);
      if (tree.kind(test) == Kind::discard && is_type_checking_flag(tree.child(test, 0))) {
        blocks.push_back({tree[parts[i + 1]].span.end, tree[id].span.end});
      }
    }
  }
  std::ranges::sort(blocks);
  for (const Span block : blocks) {
    if (type_checking_blocks_.empty() || block.begin >= type_checking_blocks_.back().end) {
      type_checking_blocks_.push_back(block);
    }
  }
}

void Model::find_hidden_builtins() {
  for (const NodeId statement : tree.children(tree.units().front().root)) {
    if (tree.kind(statement) != Kind::import_from) continue;
    if (tree.kind(tree.child(statement, 0)) != Kind::wildcard) continue;
    for (const std::string_view builtin : kHideableBuiltins) {
      const VariableId variable = bindings.find_global(builtin);
      const bool deleted = variable != kNone && bindings[variable].deleted_from != kNone;
      if (!deleted && star_import_hides(tree.text(statement), builtin)) {
        hidden_after_.try_emplace(builtin, tree[statement].span.end);
      }
    }
  }
}

bool Model::is_hidden_by_star(NodeId id) const {
  const auto found = hidden_after_.find(tree.text(id));
  return found != hidden_after_.end() && tree.in_script(id) == id &&
         tree[id].span.begin >= found->second;
}

std::optional<std::string_view> Model::names_from_star(std::string_view module) const {
  // The script may add to a module's `__all__`.
  return tree.find_text("__all__") ? std::nullopt : starred_names(module);
}

Provenance Model::provenance_at(NodeId id) const {
  const NodeId written = tree.in_script(id);
  const std::uint32_t offset = tree[written].span.begin;
  const auto next = std::ranges::upper_bound(type_checking_blocks_, offset, {}, &Span::begin);
  NodeId above = id;
  while (scopes.place(id).in_annotation && has_quoted_types_ &&
         (tree.kind(above) == Kind::name || tree.kind(above) == Kind::attribute) &&
         tree[above].span == tree[id].span) {
    above = tree.parent(above);
  }
  const bool is_quoted = tree.kind(above) == Kind::annotation && tree.text(above) == kQuoted;
  return {.executed_text = written != id,
          .type_checking =
              is_quoted || (next != type_checking_blocks_.begin() && offset < std::prev(next)->end),
          .quoted = is_quoted};
}

std::optional<std::string> Model::absolute_name(std::string_view name) const {
  if (name.starts_with('.') && renames_package_) return std::nullopt;
  const std::size_t dots = std::min(name.find_first_not_of('.'), name.size());
  const bool climbs_out = !inherited.enclosing_package.empty() && dots > split(package, '.').size();
  if (!climbs_out) return resolve_relative(name, package);
  return resolve_relative(name,
                          std::string(inherited.enclosing_package).append(".").append(package));
}

std::optional<KeyLookup> Model::lookup_in(NodeId container) const {
  const NodeId parent = tree.parent(container);
  if (tree.is_child(container, Kind::subscript, 0)) {
    return KeyLookup{parent, tree.child(parent, 1), scopes.place(parent).role == Role::remove};
  }
  if (tree.kind(parent) != Kind::attribute || !is_called(parent) ||
      !is_one_of(tree.text(parent), "get pop setdefault __getitem__")) {
    return std::nullopt;
  }
  const NodeId call = tree.parent(parent);
  return KeyLookup{call, tree.argument(call, 0), tree.text(parent) == "pop"};
}

NodeId Model::call_that_returns(NodeId id) const {
  const NodeId statement = tree.parent(id);
  if (tree.kind(statement) != Kind::discard) return kNone;
  const Unit& unit = tree.unit_of(id);
  return tree.parent(statement) == unit.root && unit.names != Namespace::elsewhere ? unit.call
                                                                                   : kNone;
}

std::string resolve_relative(std::string_view name, std::string_view package) {
  if (!name.starts_with('.')) return std::string(name);
  for (name.remove_prefix(1); name.starts_with('.'); name.remove_prefix(1)) {
    const std::size_t dot = package.rfind('.');
    package = package.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  std::string result(package);
  if (!package.empty() && !name.empty()) result += '.';
  return result.append(name);
}

}  // namespace importgate::python
