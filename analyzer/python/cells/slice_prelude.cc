// Writes a slice as the short script that prelude.h describes.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analyzer/python/cells/slice.h"
#include "analyzer/python/limits.h"

namespace importgate::python {
namespace {

class PreludeWriter {
 public:
  PreludeWriter(const Slice& slice, Prelude& prelude)
      : slice_(slice),
        archive_(slice.archive()),
        prelude_(prelude),
        tree_(prelude.tree),
        writer_(prelude.tree, prelude.inherited, prelude.statements, prelude.end) {}

  void write() {
    write_globals(true);
    for (const auto& [module, sure] : archive_.environment.stars) {
      writer_.append(
          writer_.parent(Kind::import_from, {writer_.leaf(Kind::wildcard)}, tree_.intern(module)),
          sure);
    }
    write_globals(false);
    write_environment();
    std::set<CodeId> ids = slice_.code();
    for (const std::string& name : slice_.names()) {
      for (const CodeId id : archive_.all(Relation::defines, name)) ids.insert(id);
    }
    for (const CodeId id : ids) {
      const StoredCode& code = archive_.code(id);
      if (slice_.code().contains(id)) {
        write_code(id, code);
      } else {
        writer_.append(writer_.assignment(tree_.intern(code.label), {}), code.is_sure);
      }
    }
  }

 private:
  InheritedValue restore(const StoredValue& stored) {
    InheritedValue value{.constants = stored.constants, .is_text = stored.is_text};
    for (const auto& [name, shape, imported, provenance] : stored.referents) {
      value.referents.push_back({shape == Shape::variables ? kModuleScope : tree_.intern(name),
                                 shape, imported, provenance});
    }
    return value;
  }

  void write_globals(bool under_star) {
    for (const std::string& name : slice_.names()) {
      const StoredGlobal* global = archive_.global(name);
      if (global == nullptr || global->under_star != under_star) continue;
      const TextId text = tree_.intern(name);
      if (global->doubtful) prelude_.doubtful.push_back({text, global->value.constants});
      write_global(text, *global, !global->doubtful);
      // In place of the code that writes it, so that it does not seem to have one binding alone.
      if (!slice_.open_names().contains(name) && archive_.has(Relation::writes, name)) {
        write_global(text, *global, false);
      }
    }
  }

  void write_global(TextId name, const StoredGlobal& global, bool sure) {
    if (global.import) {
      const auto& [kind, imported, from] = *global.import;
      const NodeId import =
          writer_.parent(kind, {writer_.leaf(Kind::name, name)}, tree_.intern(imported));
      const Kind statement = kind == Kind::member ? Kind::import_from : Kind::discard;
      writer_.append(writer_.parent(statement, {import}, tree_.intern(from)), sure);
      return;
    }
    // No node holds more referents than the limit.
    const InheritedValue whole = restore(global.value);
    std::span<const Referent> rest = whole.referents;
    for (bool is_first = true; is_first || !rest.empty(); is_first = false) {
      const auto some = rest.first(std::min(rest.size(), kMaxReferents));
      rest = rest.subspan(some.size());
      const InheritedValue part{{some.begin(), some.end()}, whole.constants, whole.is_text};
      writer_.append(writer_.assignment(name, part), is_first && sure);
    }
  }

  void write_environment() {
    const Environment& environment = archive_.environment;
    for (const auto& [key, referent] : environment.escapes) {
      writer_.append(
          writer_.parent(Kind::other, {writer_.value(restore({.referents = {referent}}))}));
    }
    if (environment.renames_package) {
      writer_.append(writer_.assignment(tree_.intern("__package__"), {}));
    }
    for (const std::string& word : environment.words) tree_.intern(word);
    Inherited& inherited = prelude_.inherited;
    for (const std::string& name : environment.libraries) {
      inherited.libraries.push_back(tree_.intern(name));
    }
    inherited.modules = &archive_.modules();
    inherited.tampering = environment.tampering;
    inherited.exposed_builtins = environment.exposed_builtins;
    inherited.finds_requests = archive_.finds_requests;
    prelude_.bytes = archive_.bytes();
  }

  void write_code(CodeId id, const StoredCode& code) {
    const std::uint32_t begin = writer_.reserve(code.nodes.back().span.end);
    const auto moved = [&](Span span) { return Span{span.begin + begin, span.end + begin}; };
    const NodeId first = tree_.size();
    auto next_child = code.children.begin();
    auto next_value = code.values.begin();
    std::vector<NodeId> children;
    for (const StoredCode::Node& node : code.nodes) {
      children.resize(node.child_count);
      for (NodeId& child : children) child = first + *next_child++;
      const NodeId added =
          tree_.add(node.kind, moved(node.span), children, tree_.intern(code.texts[node.text]));
      if (node.kind == Kind::inherited) prelude_.inherited.values[added] = restore(*next_value++);
    }
    const NodeId root = tree_.size() - 1;
    if (const NodeId target = target_of(tree_, root); target != kNone && !code.is_named) {
      tree_[target].text = tree_.intern(fmt::format("{}{}", kNameless, id));
    }
    for (FactKey key : code.judged) {
      key.span = moved(key.span);
      prelude_.judged.insert(std::move(key));
    }
    prelude_.survivors.push_back({root, tree_.intern(code.label), code.escaped, code.provenance});
    prelude_.code_ids.push_back(id);
    writer_.append(code.is_named ? root : writer_.parent(Kind::other, {root}),
                   !code.is_named || code.is_sure);
  }

  const Slice& slice_;
  const Archive& archive_;
  Prelude& prelude_;
  Tree& tree_;
  StatementWriter writer_;
};

}  // namespace

std::unique_ptr<Prelude> Slice::prelude() const {
  auto written = std::make_unique<Prelude>();
  PreludeWriter(*this, *written).write();
  return written;
}

}  // namespace importgate::python
