#include "analyzer/python/cells/sliced_scan.h"

#include <algorithm>
#include <span>

#include "analyzer/python/cells/links.h"
#include "analyzer/python/tree/lower.h"

namespace importgate::python {
namespace {

// A slice that is still growing after so many scans becomes the whole archive.
constexpr int kMostScans = 8;

bool are_equal(const Values& one, const Values& other) {
  if (one == other) return true;
  return one && other && std::ranges::is_permutation(*one, *other);
}

bool is_import(Kind kind) {
  return kind == Kind::import || kind == Kind::import_as || kind == Kind::member;
}

// Adds to a slice whatever a scan with it shows to be missing.
class Widener {
 public:
  Widener(Slice& slice, const CellScan& scanned)
      : slice_(slice),
        archive_(slice.archive()),
        scanned_(scanned),
        model_(scanned.scan.model),
        flow_(scanned.scan.flow),
        tree_(scanned.scan.tree) {}

  void add_names_read() {
    for_each_link(scanned_, [&](NodeId /*at*/, const Link& link) {
      if (link.relation == Relation::reads) slice_.add_summary(link.name);
    });
  }

  void add_all_that_the_cell_affects() {
    if (environment_after(scanned_, archive_.environment, scanned_.cell.end) !=
        archive_.environment) {
      slice_.add_since(0);
    }
    if (const std::uint32_t sweep = sweep_of(scanned_, archive_); sweep != 0) {
      const auto swept = archive_.swept_versions.find(sweep);
      slice_.add_since(swept == archive_.swept_versions.end() ? 0 : swept->second);
      add_all(Relation::trusts_globals);
    }
    for_each_link(scanned_, [&](NodeId at, const Link& link) { follow(at, link); });
    for (const VariableId variable : model_.bindings.variables_of(kModuleScope)) {
      follow_constants(model_.bindings[variable]);
    }
    for (const TextId module : flow_.imported_modules()) {
      const std::string_view name = tree_.text_of(module);
      if (!archive_.modules().contains(name)) add_all(Relation::refers_to, name);
    }
    for (const TextId attribute : flow_.guessed_attributes()) {
      add_one_of_each(Relation::stores_attribute, tree_.text_of(attribute));
    }
    follow_uses();
    follow_star_import();
  }

 private:
  // True the first time.
  bool is_new(Relation relation, std::string_view name) {
    return followed_.emplace(relation, name).second;
  }
  void add_all(Relation relation, std::string_view name = {}) {
    if (is_new(relation, name)) slice_.add_code(archive_.all(relation, name));
  }
  void add_one_of_each(Relation relation, std::string_view name) {
    if (is_new(relation, name)) slice_.add_code(archive_.one_of_each_variant(relation, name));
  }

  // Whether the node is in the cell or in stored code, and not in a statement that gives a value.
  bool is_in_code(NodeId id) const {
    return scanned_.holds(id) ||
           scanned_.survivor_at(tree_[tree_.in_script(id)].span.begin) != kNone;
  }

  void follow(NodeId at, const Link& link) {
    if (!is_in_code(at)) return;
    const std::string& name = link.name;
    const bool in_cell = scanned_.holds(at);
    switch (link.relation) {
      case Relation::reads:
        slice_.add_summary(name);
        if (in_cell) add_all(Relation::has_unjudged, name);
        if (archive_.matters_if_unbound(name)) follow_late_binding(at);
        break;
      case Relation::folds:
        follow_late_binding(at);
        break;
      case Relation::shares:
        if (!model_.is_called(at)) follow_kept_function(name);
        break;
      case Relation::passes_to:
        // The function has been judged with what stored code passes to it.
        if (!archive_.has(link) && archive_.has(Relation::defines, name)) slice_.open(name);
        break;
      case Relation::unbinds:
        slice_.open(name);
        if (in_cell || !archive_.has(link)) add_readers(name);
        break;
      case Relation::writes:
        follow_write(at, name, in_cell);
        break;
      default:
        break;
    }
  }

  void add_readers(std::string_view name) {
    add_all(Relation::reads, name);
    add_all(Relation::has_unjudged, name);
  }

  // Whether such a read finds the global bound depends on all that may call its function.
  void follow_late_binding(NodeId read) {
    if (!is_bound_later(model_, read)) return;
    const NodeId target =
        target_of(tree_, model_.scopes[model_.scopes.place(read).scope].outermost);
    if (target != kNone) slice_.add_callers(tree_.text(target));
  }

  void follow_kept_function(std::string_view name) {
    if (!is_new(Relation::defines, name)) return;
    for (const CodeId id : archive_.all(Relation::defines, name)) {
      if (!archive_.code(id).escaped) return slice_.open(name);
    }
  }

  void follow_write(NodeId target, std::string_view name, bool in_cell) {
    slice_.open(name);
    const NodeId binder = tree_.parent(target);
    const std::uint32_t survivor = scanned_.survivor_at(tree_[target].span.begin);
    if (survivor != kNone && scanned_.prelude.survivors[survivor].root == binder) return;
    add_one_of_each(Relation::shares, name);
    if (tree_.kind(binder) == Kind::function) add_one_of_each(Relation::passes_to, name);

    static const StoredGlobal kDefinition;
    const StoredGlobal* before = archive_.global(name);
    if (before == nullptr && archive_.has(Relation::defines, name)) before = &kDefinition;
    if (before == nullptr) return add_readers(name);
    const std::vector<StoredReferent> referents = stored_referents(flow_, flow_.bound_to(target));
    if (!in_cell) {
      if (!std::ranges::includes(before->value.referents, referents)) add_readers(name);
      return;
    }
    add_all(Relation::has_unjudged, name);
    if (before->doubtful || before->under_star || referents != before->value.referents ||
        is_import(tree_.kind(binder)) != before->import.has_value()) {
      return add_readers(name);
    }
    if (!archive_.has(Relation::folds, name)) return;
    const bool becomes_text = !before->value.is_text && !before->value.constants &&
                              tree_.is_child(target, Kind::assign, 0) &&
                              looks_like_text(model_, tree_.child(binder, 1));
    if (becomes_text || !are_equal(model_.constant_folder.left_by(std::span(&target, 1)),
                                   before->value.constants)) {
      add_all(Relation::folds, name);
    }
  }

  // Constants are also lost without a write, as when a list is appended to.
  void follow_constants(const Variable& variable) {
    if (variable.bindings.empty()) return;
    const std::string_view name = tree_.text(variable.bindings.front().target);
    const StoredGlobal* before = archive_.global(name);
    if (before == nullptr || !before->value.constants) return;
    std::vector<NodeId> targets;
    targets.reserve(variable.bindings.size());
    for (const Binding& binding : variable.bindings) targets.push_back(binding.target);
    if (are_equal(model_.constant_folder.left_by(targets), before->value.constants)) return;
    slice_.open(name);
    add_all(Relation::folds, name);
  }

  // A star import in the cell may replace any global.
  void follow_star_import() {
    for (NodeId id = scanned_.prelude.tree.size(); id < tree_.size(); ++id) {
      if (tree_.kind(id) != Kind::wildcard || !scanned_.holds(id)) continue;
      for (const std::string& name : archive_.globals_not_under_star()) {
        slice_.open(name);
        add_readers(name);
      }
      return;
    }
  }

  void follow_uses() {
    if (flow_.exposes_globals()) {
      for (const std::string& name : archive_.holders()) slice_.add_summary(name);
    }
    if (archive_.has({Relation::affects_all, {}, std::string(kEvaluatesAnnotations)})) return;
    if (std::ranges::any_of(flow_.uses(),
                            [&](const Use& use) { return evaluates_annotations(use); })) {
      add_all(Relation::has_annotation_text);
    }
  }

  Slice& slice_;
  const Archive& archive_;
  const CellScan& scanned_;
  Model& model_;
  const Flow& flow_;
  const Tree& tree_;
  std::set<std::pair<Relation, std::string>> followed_;
};

// Saves most cells a scan.
void add_names_written_in(std::string_view text, const ParseTree& syntax, Slice& slice) {
  if (slice.archive().version() == 0) return;
  Tree tree;
  lower(syntax, text, 0, tree);
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree.kind(id) == Kind::name) slice.add_summary(tree.text(id));
  }
}

void find_facts_at_rest(Prelude& prelude) {
  if (prelude.statements.empty()) return;
  scan_cell(prelude, "", nullptr, [&](const CellScan& scanned) {
    for (const Fact& fact : scanned.scan.facts.all()) {
      FactKey key(fact);
      if (!prelude.judged.contains(key)) prelude.at_rest.insert(std::move(key));
    }
  });
}

}  // namespace

void scan_with_slice(Slice& slice, std::string_view text, const ParseTree* syntax,
                     const std::function<void(const CellScan&)>& finish) {
  if (syntax != nullptr) add_names_written_in(text, *syntax, slice);
  bool is_finished = false;
  for (int scans = 0; !is_finished; ++scans) {
    if (scans == kMostScans) slice.add_since(0);
    const std::size_t size_before = slice.size();
    const std::unique_ptr<Prelude> prelude = slice.prelude();
    scan_cell(*prelude, text, syntax, [&](const CellScan& scanned) {
      Widener widener(slice, scanned);
      if (syntax == nullptr) {
        widener.add_names_read();
      } else {
        widener.add_all_that_the_cell_affects();
      }
      is_finished = slice.size() == size_before;
      if (!is_finished) return;
      if (syntax != nullptr) find_facts_at_rest(*prelude);
      finish(scanned);
    });
  }
}

}  // namespace importgate::python
