#include "analyzer/javascript/flow.h"

#include <algorithm>
#include <utility>

#include "analyzer/words.h"

namespace importgate::javascript {

Flow::Flow(const Tree& tree, const CheckContext& context, bool has_unknown_eval)
    : tree_(tree),
      context_(context),
      scopes_(tree),
      constant_folder_(tree, scopes_, has_unknown_eval),
      steps_left_(kMaxFlowSteps + std::size_t{2} * tree.size()),
      may_rename_own_file_(has_unknown_eval) {}

Findings Flow::run() && {
  for (NodeId id = 0; id < tree_.size(); ++id) {
    may_rename_own_file_ |= renames_own_file(id);
    seed(id);
  }
  while (!pending_.empty()) {
    const auto [node, stage, value] = pending_.back();
    pending_.pop_back();
    if (stage == Stage::computed) {
      move_up(node, value);
    } else if (stage == Stage::stored) {
      store(node, value);
    } else {
      for (const NodeId call : plain_calls_of(node)) send(call, Stage::computed, value);
    }
  }
  // Last, so that folding URLs takes nothing from the budget of the other rules.
  if (!requests_.empty())
    find_requests(tree_, scopes_, constant_folder_, requests_, findings_.facts);
  return std::move(findings_);
}

void Flow::seed(NodeId id) {
  switch (tree_[id].kind) {
    case Kind::identifier:
      return seed_name(id);
    case Kind::this_value:
      return seed_this(id);
    case Kind::import_function:
      return send(id, Stage::computed, {kImport});
    case Kind::import_statement:
    case Kind::export_statement:
      return seed_statement(id);
    case Kind::member:
    case Kind::subscript:
      // The hook is handed stack frames, which give out their functions and receivers.
      if (tree_[tree_.child(id, Field::key)].text == "prepareStackTrace") {
        add(id, {.kind = FactKind::route, .via = "prepareStackTrace"}, {});
      }
      if (scopes_.is_read(id)) seed_member(tree_.child(id, Field::object), selection_in(id));
      return;
    case Kind::object_pattern: {
      const NodeId owner =
          tree_.parent(id).kind == Kind::declarator ? scopes_.value_written(id) : kNoNode;
      for (const NodeId entry : tree_.children(id)) seed_member(owner, selection_in(entry));
      return;
    }
    case Kind::call:
      return seed_reflection(id);
    case Kind::with_statement:
      // Any name inside it may be a member of the object.
      return add(tree_.first_child(id), {.kind = FactKind::route, .via = "with"}, {});
    default:
      return;
  }
}

void Flow::seed_name(NodeId id) {
  const std::string_view name = scopes_.global_name(id);
  if (name.empty() || !scopes_.is_read(id)) return;
  if (name != "arguments") return send(id, Stage::computed, {name_of_global(name)});
  // At the top of CommonJS it holds `require` and `module`.
  if (!tree_.is_function(scopes_.scope_of(id).this_owner)) send(id, Stage::computed, {kArguments});
}

void Flow::seed_this(NodeId id) {
  const Scope& scope = scopes_.scope_of(id);
  const NodeId owner = scope.this_owner;
  const Unit& unit = tree_.unit_of(owner);
  // What `Function` makes is the only statement of its unit.
  if (unit.setting == Setting::global && (owner == unit.root || owner == unit.root + 2)) {
    return send(id, Stage::computed, {kGlobal});
  }
  if (scope.is_strict || !tree_.is_function(owner)) return;
  const auto [entry, is_new] = is_called_plainly_.try_emplace(owner);
  if (is_new) entry->second = !plain_calls_of(owner).empty();
  if (entry->second) send(id, Stage::computed, {kThis});
}

// The calls that give a function no receiver, so that in sloppy code `this` is the global object.
std::vector<NodeId> Flow::plain_calls_of(NodeId function) const {
  std::vector<NodeId> uses{function};
  const NodeId parent = tree_[function].parent;
  const NodeId name = tree_[function].kind == Kind::function_declaration
                          ? tree_.child(function, Field::name)
                      : tree_[parent].kind == Kind::declarator ? tree_.first_child(parent)
                                                               : kNoNode;
  // Only for the first of its values, or a name with many would take quadratic time.
  if (const Variable* variable = scopes_.variable_of(name);
      variable != nullptr && variable->writes.front() == name) {
    uses = variable->reads;
  }
  std::vector<NodeId> calls;
  for (const NodeId use : uses) {
    NodeId call = tree_.call_of(use);
    if (is_one_of(tree_.property_of(tree_[use].parent), "call apply")) {
      call = tree_.call_of(tree_[use].parent);
      const NodeId receiver = tree_.first_child(tree_.child(call, Field::arguments));
      if (receiver != kNoNode && !is_one_of(tree_[receiver].text, "null undefined")) continue;
    }
    if (call != kNoNode) calls.push_back(call);
  }
  return calls;
}

void Flow::send(NodeId id, Stage stage, Value value) {
  if (value.name.empty() || id == kNoNode) return;
  spend_steps(id, 1);
  const auto next_number = static_cast<std::uint32_t>(value_numbers_.size());
  const std::uint64_t number = value_numbers_.try_emplace(value, next_number).first->second;
  const std::uint64_t key = (number << 34) | (static_cast<std::uint64_t>(stage) << 32) | id;
  if (arrived_.insert(key).second) pending_.push_back({id, stage, value});
}

void Flow::spend_steps(NodeId id, std::size_t steps) {
  if (steps > steps_left_) {
    throw TooComplex(tree_[id].span,
                     "modules and code are passed between too many names to be followed");
  }
  steps_left_ -= steps;
}

// Whatever is not listed here takes the value out of sight.
void Flow::move_up(NodeId id, Value value) {
  const NodeId parent = tree_[id].parent;
  const Field field = tree_[id].field;
  if (field == Field::condition) return;
  switch (tree_[parent].kind) {
    case Kind::member:
    case Kind::subscript:
      if (field != Field::object) return;
      return value.is_promised ? select_from_promise(value, parent)
                               : select(value, selection_in(parent));
    case Kind::call:
    case Kind::construction:
      return invoke({parent, tree_.arguments_of(parent)}, value);
    case Kind::arguments:
      return pass(id, value);
    case Kind::declarator:
      return send(tree_.first_child(parent), Stage::stored, value);
    case Kind::default_pattern:
      return send(tree_.child(parent, Field::left), Stage::stored, value);
    case Kind::assignment:
    case Kind::unary:
    case Kind::binary:
    case Kind::ternary:
    case Kind::sequence:
      return move_through_operator(id, value);
    case Kind::expression_statement:
    case Kind::return_statement:
    case Kind::arrow:
      return move_out_of_statement(id, value);
    case Kind::for_each:
      if (tree_[parent].text == "in" && field == Field::right) return;
      break;
    case Kind::substitution:
      // Only a tag gets the value itself.
      if (tree_.parent(parent).field != Field::arguments) return;
      break;
    case Kind::control:
    case Kind::switch_case:
    case Kind::for_loop:
    case Kind::computed_key:
      return;
    default:
      break;
  }
  release(id, value);
}

void Flow::move_through_operator(NodeId id, Value value) {
  const NodeId parent = tree_[id].parent;
  const Node& operation = tree_[parent];
  const bool is_last = tree_.next_sibling(id) == kNoNode;
  if (operation.kind == Kind::assignment) {
    if (!operation.text.empty() && !is_one_of(operation.text, "||= &&= ?\?=")) return;
    if (is_last) send(tree_.first_child(parent), Stage::stored, value);
  } else if (operation.text == "await") {
    value.is_promised = false;
  } else if (operation.text == "instanceof") {
    // A class of the script's own is handed the value, in Symbol.hasInstance.
    if (!is_last && scopes_.global_name(tree_.next_sibling(id)).empty()) release(id, value);
    return;
  } else if (operation.kind == Kind::sequence || operation.text == "&&") {
    if (!is_last) return;
  } else if (operation.kind != Kind::ternary && !is_one_of(operation.text, "|| ??")) {
    return;
  }
  send(parent, Stage::computed, value);
}

void Flow::move_out_of_statement(NodeId id, Value value) {
  const NodeId function = scopes_.scope_of(id).function;
  if (tree_.parent(id).kind != Kind::expression_statement) {
    // A guess would be lost without a word, so it is followed to the function's calls.
    const bool is_guess = role_of(value.name) == Role::guess;
    return is_guess ? send(function, Stage::returned, value) : release(id, value);
  }
  // `eval` gives the value of the last statement that it ran.
  const Unit& unit = tree_.unit_of(id);
  if (function != unit.root || unit.call == kNoNode) return;
  if (scopes_.global_name(tree_.child(unit.call, Field::callee)) != "eval")
    return release(id, value);
  send(unit.call, Stage::computed, value);
}

void Flow::store(NodeId id, Value value) {
  const Kind kind = tree_[id].kind;
  if (kind == Kind::identifier) return store_in_variable(id, value);
  if (kind == Kind::default_pattern) return send(tree_.first_child(id), Stage::stored, value);
  if (kind != Kind::object_pattern || value.is_promised) return release(id, value);
  for (const NodeId entry : tree_.children(id)) {
    if (tree_[entry].kind == Kind::rest_pattern) {
      release(entry, value);
    } else {
      select(value, selection_in(entry));
    }
  }
}

void Flow::store_in_variable(NodeId id, Value value) {
  const Variable* variable = scopes_.variable_of(id);
  if (variable == nullptr || variable->is_exposed) release(id, value);
  if (variable == nullptr) return;
  std::vector<Value>& held = held_[variable];
  if (std::ranges::find(held, value) != held.end()) return;
  // A guess is lost without a word if it is released, and there are only a few.
  if (held.size() >= kMaxReferents && role_of(value.name) != Role::guess) {
    return release(id, value);
  }
  held.push_back(value);
  for (const NodeId read : variable->reads) send(read, Stage::computed, value);
}

void Flow::store_in_parameter(NodeId function, std::size_t index, NodeId from, Value value) {
  if (!tree_.is_function(function) || scopes_.uses_arguments(function)) return release(from, value);
  NodeId parameter = tree_.child(function, Field::parameters);
  if (tree_[parameter].kind == Kind::parameters) {
    parameter = tree_.first_child(parameter);
    for (; index > 0 && tree_[parameter].kind != Kind::rest_pattern; --index) {
      parameter = tree_.next_sibling(parameter);
    }
  } else if (index > 0) {
    return;
  }
  send(parameter, Stage::stored, value);
}

// An argument is followed into a function that is called where it is written.
void Flow::pass(NodeId argument, Value value) {
  constexpr std::size_t kMaxPosition = 16;
  const NodeId list = tree_[argument].parent;
  NodeId item = tree_.first_child(list);
  std::size_t index = 0;
  for (; item != argument && tree_[item].kind != Kind::spread && index < kMaxPosition; ++index) {
    item = tree_.next_sibling(item);
  }
  if (item != argument) return release(argument, value);
  store_in_parameter(tree_.child(tree_[list].parent, Field::callee), index, argument, value);
}

void Flow::release(NodeId id, Value value) {
  if (value.is_listed) add(id, {.kind = FactKind::release, .name = value.name}, value);
  note_effects(id, value, kNoNode);
  const std::string via = display_name(value.name);
  Fact fact{.via = via, .spelling = Spelling::released};
  switch (role_of(value.name)) {
    case Role::plain:
    case Role::guess:
    case Role::route:
      return;
    case Role::holder:
      fact.kind = FactKind::route;
      if (value.is_listed) fact.name = value.name;
      break;
    case Role::importer:
    case Role::require_maker:
    case Role::worker:
      fact.kind = FactKind::import;
      break;
    case Role::evaluator:
    case Role::function_maker:
      fact.kind = FactKind::exec;
  }
  add(id, fact, value);
}

void Flow::add(NodeId id, Fact fact, Value value) {
  spend_steps(id, 1);
  // A member is judged at its key, so that a refused owner comes first and silences it.
  const bool at_key =
      tree_.is_access(id) && (fact.kind == FactKind::use || fact.kind == FactKind::release);
  fact.span = tree_[at_key ? tree_.child(id, Field::key) : id].span;
  fact.provenance = tree_.unit_of(id).provenance | Provenance{.folded_name = value.is_folded};
  findings_.facts.add(fact);
}

std::string_view Flow::keep(std::string name) {
  return *names_.insert(std::move(name)).first;
}

}  // namespace importgate::javascript
