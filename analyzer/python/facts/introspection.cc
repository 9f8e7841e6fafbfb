// Attributes that lead from any object to any module, such as `__globals__`.
#include <algorithm>
#include <unordered_set>

#include "analyzer/python/facts/scan.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

constexpr std::string_view kLoaderMethods = "create_module exec_module load_module";

// True of every word that a rule below looks for, and of few others.
bool may_matter(std::string_view word) {
  return word.starts_with("__") || word.starts_with("f_") || word.starts_with("co_") ||
         word.ends_with("_module") || word == "cell_contents" || word == "get_field" ||
         word == "get" || word == "pop" || word == "setdefault";
}

class IntrospectionRules {
 public:
  explicit IntrospectionRules(Scan& scan) : scan_(scan), tree_(scan.tree) {
    is_watched_.reserve(tree_.text_count());
    for (TextId text = 0; text < tree_.text_count(); ++text) {
      is_watched_.push_back(may_matter(tree_.text_of(text)) ? 1 : 0);
    }
  }

  void check_nodes() {
    for (const NodeId id : tree_.all_of_kind(Kind::function)) {
      if (is_watched(tree_.child(id, 0))) defined_.insert(tree_.text(tree_.child(id, 0)));
    }
    for (NodeId id = 0; id < tree_.size(); ++id) {
      const Kind kind = tree_.kind(id);
      if (kind == Kind::subscript) check_key(tree_.child(id, 0));
      if (!is_watched(id)) continue;
      if (kind == Kind::attribute) check_key(tree_.child(id, 0));
      check_node(id);
    }
  }

  void check_node(NodeId id) {
    const Role role = scan_.model.scopes.place(id).role;
    const bool reads = role == Role::read || role == Role::update;
    switch (tree_.kind(id)) {
      case Kind::name:
        if (reads) check_name(id);
        break;
      case Kind::attribute:
        if (reads) check_attribute(id, tree_.text(id), tree_.child(id, 0));
        if (!reads && tree_.text(id) == "__code__") add(id, "__code__");
        if (tree_.text(id) == "cell_contents") scan_.tampering.locals = true;
        if ((tree_.text(id) == "__getattr__" || tree_.text(id) == "__getattribute__") &&
            scan_.model.is_called(id)) {
          check_names_given(tree_.parent(id), tree_.children(tree_.parent(id)).subspan(1));
        }
        break;
      case Kind::keyword:
        // `code.replace(co_names=...)` makes code that no text stands for.
        if (is_one_of(tree_.text(id), "co_code co_consts co_names")) add(id, tree_.text(id));
        break;
      case Kind::member:
        if (tree_.text(id) != "__import__") check_attribute(id, tree_.text(id), kNone);
        break;
      default:
        break;
    }
  }

  void check_call(const Use& use) {
    const Route* route = use.route;
    if (route == nullptr || use.kind != UseKind::called) return;
    const NodeId call = tree_.parent(use.node);
    const auto arguments = tree_.children(call).subspan(1);
    if (route->kind == RouteKind::attribute_getter) check_names_given(call, arguments);
    if (route->kind == RouteKind::get_attribute && arguments.size() > 1) {
      for (const std::string_view name : names_in(arguments[1])) {
        check_attribute(call, name, arguments[0]);
      }
    }
  }

 private:
  bool is_watched(NodeId id) const { return is_watched_[tree_[id].text] != 0; }

  void add(NodeId at, std::string_view via) {
    scan_.add(at, {.kind = FactKind::route, .via = via, .spelling = Spelling::unknown});
    if (is_one_of(via, "__globals__ f_globals")) scan_.tampering.globals = true;
    if (via == "f_locals") scan_.tampering.globals = scan_.tampering.locals = true;
  }

  // An unknown name passes, as ordinary code needs that, but spending the budget must hide none.
  std::vector<std::string_view> names_in(NodeId id) {
    if (id == kNone) return {};
    Strings names = scan_.model.constant_folder.strings(id);
    if (!names.known() && scan_.model.constant_folder.exhausted())
      add(id, "a name past the folding limit");
    return std::move(names.all);
  }

  // Whether the value is only tested, or asked for its name.
  bool is_only_inspected(NodeId id) const {
    const NodeId parent = tree_.parent(id);
    switch (tree_.kind(parent)) {
      case Kind::attribute:
        return is_one_of(tree_.text(parent),
                         "__name__ has_location name origin parent submodule_search_locations");
      case Kind::compare:
        return tree_.text(parent).starts_with("is");
      case Kind::call:
        return tree_.child(parent, 1) == id &&
               scan_.model.bindings.is_builtin(tree_.child(parent, 0), "dir hasattr isinstance");
      default:
        return tree_.kind(parent) == Kind::branch;
    }
  }

  void check_name(NodeId id) {
    const std::string_view name = tree_.text(id);
    if ((name == "__builtins__" || name == "__spec__") &&
        scan_.model.bindings.lookup(id).may_be_unbound && !is_only_inspected(id)) {
      add(id, name);
    }
  }

  // The flow follows `importlib.__import__` itself.
  bool is_followed(NodeId id) const {
    return std::ranges::any_of(scan_.flow.referents(id), [&](const Referent& referent) {
      return scan_.flow.route_of(referent) != nullptr;
    });
  }

  void check_attribute(NodeId id, std::string_view name, NodeId owner) {
    bool leads_out = false;
    if (name == "__self__" || name == "__spec__") {
      // The `__self__` of a built-in function is its module, and any attribute may hold such a
      // function.
      leads_out = !is_only_inspected(id);
    } else if (name == "get_field") {
      // string.Formatter follows any chain of attributes, and returns the object at its end.
      leads_out = tree_.find_text("Formatter") && !defined_.contains(name);
    } else if (name.ends_with("_module")) {
      leads_out = is_one_of(name, kLoaderMethods) && !defined_.contains(name) &&
                  tree_.kind(id) != Kind::member && scan_.flow.referents(owner).empty();
    } else {
      leads_out = is_route_attribute(name) && !is_followed(id);
    }
    if (leads_out) add(id, name);
  }

  void check_names_given(NodeId call, std::span<const NodeId> arguments) {
    for (const NodeId argument : arguments) {
      for (const std::string_view dotted : names_in(argument)) {
        for (const std::string_view name : split(dotted, '.')) check_attribute(call, name, kNone);
      }
    }
  }

  // `anything["__builtins__"]`. Only a dict of attributes or variables is worth folding a key for.
  void check_key(NodeId container) {
    const auto lookup = scan_.model.lookup_in(container);
    if (!lookup || scan_.model.scopes.place(lookup->result).role != Role::read) return;
    const bool is_namespace =
        !scan_.flow.referents(container).empty() || tree_.text(container) == "__dict__" ||
        (tree_.kind(container) == Kind::call && tree_.text(tree_.child(container, 0)) == "vars");
    if (!is_namespace && tree_.kind(lookup->key) != Kind::string) return;
    for (const std::string_view key : names_in(lookup->key)) {
      const bool leads_out = is_route_attribute(key) || (is_namespace && key == "__spec__");
      if (leads_out && !is_followed(lookup->result) && tree_.text(container) != "__builtins__") {
        add(lookup->result, key);
      }
    }
  }

  Scan& scan_;
  const Tree& tree_;
  // By text.
  std::vector<std::uint8_t> is_watched_;
  std::unordered_set<std::string_view> defined_;
};

}  // namespace

bool is_route_unless_defined(std::string_view name) {
  return name == "get_field" || is_one_of(name, kLoaderMethods);
}

void find_introspection(Scan& scan) {
  IntrospectionRules rules(scan);
  rules.check_nodes();
  for (const Use& use : scan.flow.uses()) rules.check_call(use);
}

}  // namespace importgate::python
