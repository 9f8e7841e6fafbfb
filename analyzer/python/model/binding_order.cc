#include "analyzer/python/model/binding_order.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "analyzer/python/limits.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

// The construct that binds `target`, outside any brackets of unpacking.
NodeId binder_of(const Tree& tree, NodeId target) {
  NodeId owner = tree.parent(target);
  for (std::size_t depth = 0; depth < kMaxNesting; ++depth, owner = tree.parent(owner)) {
    const Kind kind = tree.kind(owner);
    if (kind != Kind::tuple && kind != Kind::list && kind != Kind::starred) return owner;
  }
  tree.too_complex(target, "a target is nested too deeply");
}

// The ancestor that is a statement of a block, or kNone if it is too far up to be worth finding.
NodeId statement_of(const Tree& tree, NodeId id) {
  constexpr int kFarthest = 16;
  for (int step = 0; step < kFarthest && id != kNone; ++step, id = tree.parent(id)) {
    if (tree.kind(tree.parent(id)) == Kind::block) return id;
  }
  return kNone;
}

Span rest_of_block(const Tree& tree, NodeId statement) {
  return {tree[statement].span.end, tree[tree.parent(statement)].span.end};
}

// The `if` or `try` of which `block` is one of several ways through, and how many there are.
std::pair<NodeId, std::size_t> choice_around(const Tree& tree, NodeId block) {
  NodeId owner = tree.parent(block);
  if (tree.kind(owner) == Kind::branch && tree[owner].child_count % 2 == 1) {
    return {owner, (tree[owner].child_count + 1) / 2};
  }
  if (tree.kind(owner) == Kind::handler) {
    owner = tree.parent(owner);
  } else if (!tree.is_child(block, Kind::attempt, 0)) {
    return {kNone, 0};
  }
  auto ways = tree.children(owner);
  while (ways.size() > 1 && tree.kind(ways.back()) == Kind::block)
    ways = ways.first(ways.size() - 1);
  return {owner, ways.size()};
}

// A name that every way through an `if` or `try` binds is bound after it.
void add_spans_after_choices(const Tree& tree, Variable& variable) {
  boost::unordered_flat_set<NodeId> binding_blocks;
  boost::unordered_flat_map<NodeId, std::size_t> ways_that_bind;
  for (const Binding& binding : variable.bindings) {
    NodeId statement = statement_of(tree, binding.target);
    if (statement == kNone || binding.after != rest_of_block(tree, statement)) continue;
    while (binding_blocks.insert(tree.parent(statement)).second) {
      const auto [choice, ways] = choice_around(tree, tree.parent(statement));
      if (choice == kNone || ++ways_that_bind[choice] < ways) break;
      statement = choice;
      variable.bound.push_back(rest_of_block(tree, statement));
    }
  }
}

void merge(std::pmr::vector<Span>& spans) {
  std::ranges::sort(spans);
  std::size_t kept = 0;
  for (const Span span : spans) {
    if (kept > 0 && span.begin <= spans[kept - 1].end) {
      spans[kept - 1].end = std::max(spans[kept - 1].end, span.end);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

// Whether defining something can already call into it.
bool may_run_definition(const Tree& tree, NodeId id) {
  if (tree.kind(id) == Kind::keyword) return tree.kind(tree.parent(id)) == Kind::class_def;
  if (tree.kind(id) == Kind::class_def) return tree.find_text("__init_subclass__").has_value();
  if (tree.kind(id) != Kind::decorator) return tree.kind(id) == Kind::lambda;
  NodeId decorator = tree.child(id, 0);
  if (tree.kind(decorator) == Kind::call) decorator = tree.child(decorator, 0);
  return !is_one_of(tree.text(decorator),
                    "abstractmethod cache cached_property classmethod contextmanager dataclass "
                    "lru_cache overload override property setter staticmethod total_ordering");
}

// Definitions lead to the variables that they read, and variables to the definitions bound to them.
class CallGraph {
 public:
  CallGraph(const Tree& tree, const Scopes& scopes, const Bindings& bindings)
      : tree_(tree), scopes_(scopes), bindings_(bindings) {}

  void add_read(NodeId definition, VariableId variable) { reads_[definition].push_back(variable); }

  // Call these in the order of their offsets.
  void reach_definition(NodeId definition, std::uint32_t offset) {
    pending_.push_back(definition);
    while (!pending_.empty()) {
      const NodeId next = pending_.back();
      pending_.pop_back();
      if (next == kNone || !first_calls.try_emplace(next, offset).second) continue;
      for (const VariableId variable : reads_[next]) push_definitions(variable);
    }
  }
  void reach_variable(VariableId variable, std::uint32_t offset) {
    push_definitions(variable);
    reach_definition(kNone, offset);
  }

  // The top-level definition that is, or holds, `id`.
  NodeId outermost(NodeId id) const {
    const NodeId holder = scopes_[scopes_.place(id).scope].outermost;
    return holder == kNone ? id : holder;
  }

  std::unordered_map<NodeId, std::uint32_t> first_calls;

 private:
  void push_definitions(VariableId variable) {
    if (!reached_.insert(variable).second) return;
    for (const Binding& binding : bindings_[variable].bindings) {
      const NodeId owner = tree_.parent(binding.target);
      if (tree_.kind(owner) == Kind::function || tree_.kind(owner) == Kind::class_def) {
        pending_.push_back(outermost(owner));
      }
    }
  }

  const Tree& tree_;
  const Scopes& scopes_;
  const Bindings& bindings_;
  boost::unordered_flat_map<NodeId, std::vector<VariableId>> reads_;
  boost::unordered_flat_set<VariableId> reached_;
  std::vector<NodeId> pending_;
};

}  // namespace

Binding describe_binding(const Tree& tree, NodeId target) {
  const NodeId owner = binder_of(tree, target);
  const NodeId statement = statement_of(tree, owner);
  const Span nowhere{tree[target].span.end, tree[target].span.end};
  const Span after_statement = statement == kNone ? nowhere : rest_of_block(tree, statement);
  switch (tree.kind(owner)) {
    case Kind::assign: {
      const NodeId value = tree.child(owner, 1);
      const bool chained = tree.kind(value) == Kind::assign;
      return {target, after_statement, chained ? tree[value].span.end : tree[value].span.begin};
    }
    case Kind::augment:
    case Kind::import:
    case Kind::import_as:
    case Kind::member:
    case Kind::function:
    case Kind::class_def:
      return {target, after_statement};
    case Kind::for_loop:
      return {target, tree[tree.child(owner, 2)].span, tree[tree.child(owner, 1)].span.begin};
    case Kind::parameter:
      return {target, tree[tree.children(tree.parent(owner)).back()].span};
    case Kind::as: {
      const NodeId holder = tree.parent(owner);
      if (tree.kind(holder) != Kind::with) return {target, nowhere};
      return {target, {tree[owner].span.end, tree[holder].span.end}, tree[owner].span.end};
    }
    default:
      return {target, nowhere};
  }
}

void put_in_order(const Tree& tree, Variable& variable) {
  std::ranges::sort(variable.bindings, {}, [](const Binding& b) { return b.after.begin; });
  std::uint32_t previous = kNone;
  for (const Binding& binding : variable.bindings) {
    const Kind binder = tree.kind(tree.parent(binding.target));
    if (binder == Kind::walrus || binding.after.begin == previous) variable.unordered = true;
    previous = binding.after.begin;
    variable.bound.push_back(binding.after);
  }
  if (variable.bindings.size() < 2) return;
  add_spans_after_choices(tree, variable);
  merge(variable.bound);
}

std::unordered_map<NodeId, std::uint32_t> first_possible_calls(const Tree& tree,
                                                               const Scopes& scopes,
                                                               const Bindings& bindings) {
  CallGraph graph(tree, scopes, bindings);
  std::vector<std::pair<std::uint32_t, NodeId>> starts;
  const auto start_at = [&](NodeId id) {
    starts.emplace_back(tree[tree.in_script(id)].span.begin, id);
  };
  for (const NodeId id : bindings.reads()) {
    const VariableId variable = bindings.lookup(id).variable;
    if (variable == kNone) continue;
    const Scope& scope = scopes[scopes.place(id).scope];
    if (!scope.deferred) {
      start_at(id);
    } else if (bindings[variable].scope == kModuleScope) {
      graph.add_read(scope.outermost, variable);
    }
  }
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (may_run_definition(tree, id) && !scopes[scopes.place(id).scope].deferred) start_at(id);
  }
  std::ranges::sort(starts);
  for (const auto& [offset, id] : starts) {
    const Kind kind = tree.kind(id);
    if (kind == Kind::name) {
      graph.reach_variable(bindings.lookup(id).variable, offset);
    } else {
      const bool is_part = kind == Kind::decorator || kind == Kind::keyword;
      graph.reach_definition(graph.outermost(is_part ? tree.parent(id) : id), offset);
    }
  }
  return std::move(graph.first_calls);
}

}  // namespace importgate::python
