#include "analyzer/python/cells/survivors.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace importgate::python {
namespace {

// Whether a generator or a key function goes straight to a built-in that keeps neither.
bool is_used_up(const Model& model, NodeId id) {
  const Tree& tree = model.tree;
  if (model.tampering.globals || model.bindings.has_star_import()) return false;
  const NodeId user = tree.parent(id);
  if (tree.kind(id) == Kind::lambda) {
    return tree.kind(user) == Kind::keyword && tree.text(user) == "key" &&
           model.bindings.is_builtin(tree.child(tree.parent(user), 0), "max min sorted");
  }
  if (!tree.is_child(id, Kind::call, 1)) return false;
  const NodeId callee = tree.child(user, 0);
  if (tree.kind(callee) == Kind::attribute) {
    return tree.text(callee) == "join" && tree.kind(tree.child(callee, 0)) == Kind::string;
  }
  return model.bindings.is_builtin(callee, "all any dict frozenset list set sorted sum tuple") ||
         (model.bindings.is_builtin(callee, "max min") &&
          tree.kind(tree.child(user, 2)) == Kind::absent);
}

// Whether `parent` puts off running its child `id`. An annotation is evaluated late in Python 3.14.
bool defers(const Model& model, NodeId parent, NodeId id) {
  const Tree& tree = model.tree;
  switch (tree.kind(parent)) {
    case Kind::annotation:
      return true;
    case Kind::function:
      return tree.children(parent).back() == id;
    case Kind::lambda:
      return tree.children(parent).back() == id && !is_used_up(model, parent);
    case Kind::comprehension:
      return tree.text(parent) == "(" && !is_used_up(model, parent);
    default:
      return false;
  }
}

bool may_hold_late_code(Kind kind) {
  return kind == Kind::function || kind == Kind::class_def || kind == Kind::lambda ||
         kind == Kind::comprehension || kind == Kind::annotation;
}

class Finder {
 public:
  explicit Finder(const CellScan& scanned)
      : scanned_(scanned),
        model_(scanned.scan.model),
        tree_(scanned.scan.tree),
        is_late_(tree_.size()),
        holders_(tree_.size(), kNone) {}

  LateCode find() {
    for (const Unit& unit : tree_.units()) {
      for (NodeId id = unit.root + 1; id-- > unit.first;) {
        place(id, id == unit.root ? unit.call : tree_.parent(id));
      }
    }
    for (const Use& use : scanned_.scan.flow.uses()) {
      // The dict of a function's variables may be kept in a global.
      if (use.referent.shape == Shape::variables) leaky_.insert(holders_[use.node]);
    }
    std::vector<Survivor> survivors;
    survivors.reserve(roots_.size());
    for (const NodeId root : roots_) survivors.push_back(describe(root));
    return {std::move(is_late_), std::move(survivors)};
  }

 private:
  void place(NodeId id, NodeId parent) {
    const Kind kind = tree_.kind(id);
    if (parent != kNone) {
      holders_[id] = holders_[parent];
      const bool deferred = defers(model_, parent, id);
      is_late_[id] = is_late_[parent] || deferred;
      if (deferred) roots_.insert(holders_[id]);
      // What a call of the function gives back may run more of it.
      const bool is_inner = parent != holders_[id] && tree_.kind(parent) != Kind::annotation;
      if ((deferred && is_inner) || kind == Kind::decorator ||
          (kind == Kind::other && tree_.text(id) == "yield")) {
        leaky_.insert(holders_[id]);
      }
    }
    if (holders_[id] == kNone && may_hold_late_code(kind)) holders_[id] = id;
    if (kind == Kind::name) note_read(id);
  }

  // Anything but a call may keep a function.
  void note_read(NodeId id) {
    if (model_.scopes.place(id).role != Role::read || model_.is_called(id)) return;
    const Lookup& lookup = model_.bindings.lookup(id);
    if (lookup.only_target != kNone) {
      kept_targets_.insert(lookup.only_target);
    } else {
      kept_variables_.insert(lookup.variable);
    }
    kept_variables_.insert(lookup.fallback);
  }

  Survivor describe(NodeId root) const {
    const Kind kind = tree_.kind(root);
    Survivor survivor{.root = root, .escaped = true, .provenance = model_.provenance_at(root)};
    if (kind == Kind::function || kind == Kind::class_def) {
      const NodeId target = tree_.child(root, 0);
      survivor.label = tree_[target].text;
      survivor.escaped = kind == Kind::class_def || tree_.text(root) == "async" ||
                         model_.tampering.globals || survivor.provenance.executed_text ||
                         leaky_.contains(root) || kept_targets_.contains(target) ||
                         kept_variables_.contains(model_.bindings.lookup(target).variable);
    }
    const std::uint32_t index = scanned_.survivor_at(tree_[tree_.in_script(root)].span.begin);
    if (index != kNone) {
      const Survivor& before = scanned_.prelude.survivors[index];
      survivor.label = before.label;
      survivor.escaped = survivor.escaped || before.escaped;
      survivor.provenance = survivor.provenance | before.provenance;
    }
    return survivor;
  }

  const CellScan& scanned_;
  const Model& model_;
  const Tree& tree_;
  std::vector<bool> is_late_;
  std::vector<NodeId> holders_;  // the outermost node that may hold late code
  std::set<NodeId> roots_;
  std::unordered_set<NodeId> leaky_;
  std::unordered_set<NodeId> kept_targets_;
  std::unordered_set<VariableId> kept_variables_;
};

}  // namespace

LateCode find_late_code(const CellScan& scanned) {
  return Finder(scanned).find();
}

std::vector<NodeId> subtree(const Tree& tree, NodeId root) {
  std::vector<NodeId> nodes{root};
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    for (const NodeId child : tree.children(nodes[next])) nodes.push_back(child);
  }
  std::ranges::sort(nodes);
  return nodes;
}

}  // namespace importgate::python
