// Once `random` is out of sight, any `x._os` in the script may be `random._os`.
#include <algorithm>

#include "analyzer/python/flow/flow.h"
#include "analyzer/python/module_table.h"
#include "analyzer/python/words.h"

namespace importgate::python {
namespace {

// Everyday names of attributes, which prove nothing by themselves.
constexpr std::string_view kEverydayAttributes =
    "array calendar code copy datetime errors keyword locale logging numbers operator path "
    "platform queue random re repeat resource run select signal stat string text time token types "
    "warnings";

}  // namespace

void Flow::index_attributes() {
  attributes_indexed_ = true;
  for (NodeId id = 0; id < tree_.size(); ++id) {
    const Kind kind = tree_.kind(id);
    if (kind == Kind::attribute && model_.scopes.place(id).role != Role::read) {
      stored_attributes_.insert(tree_[id].text);
    } else if (kind == Kind::attribute) {
      attribute_reads_.add(tree_[id].text, id);
    } else if (kind == Kind::call && model_.bindings.is_builtin(tree_.child(id, 0), "getattr")) {
      for (const std::string_view name : model_.constant_folder.strings(tree_.child(id, 2)).all) {
        attribute_reads_.add(tree_.intern(name), id);
      }
    }
  }
}

void Flow::guess_uses_of(const Referent& module) {
  const std::string_view name = name_of(module);
  std::vector<Exposure> exposures = exposures_of(name);
  std::erase_if(exposures, [&](const Exposure& exposure) {
    return first_part(exposure.target) == first_part(name);
  });
  if (name == "sys") exposures.push_back({"modules", "sys.modules"});
  if (!holds_routes(name)) {
    for (const std::string_view route : routes_in(name)) {
      exposures.push_back({last_part(route), route});
    }
  }
  for (const auto& [attribute, target] : exposures) {
    if (is_one_of(attribute, kEverydayAttributes)) continue;
    guess(attribute, {.name = tree_.intern(target), .provenance = module.provenance});
  }
}

// Every module has `__builtins__` among its variables.
void Flow::guess_uses_of_builtins() {
  for (const std::string_view name : {"builtins.eval", "builtins.exec"}) {
    guess(last_part(name), {.name = tree_.intern(name), .imported = false});
  }
}

void Flow::guess(std::string_view attribute, const Referent& referent) {
  if (!attributes_indexed_) index_attributes();
  const TextId text = tree_.find_text(attribute).value_or(kNone);
  if (!attribute_reads_.has_any(text)) return;
  guessed_attributes_.insert(text);
  if (stored_attributes_.contains(text) && !attribute.starts_with('_')) return;
  attribute_reads_.for_each(text, [&](NodeId read) {
    spend(read);
    // `model.modules()` is a method, which `sys.modules` is not.
    if (model_.is_called(read) && name_of(referent) == "sys.modules") return;
    guesses_.push_back({read, referent});
  });
}

// An object that may be one known module, but also something else, is not known.
bool Flow::has_known_owner(NodeId read) const {
  const NodeId owner = tree_.child(read, tree_.kind(read) == Kind::call ? 1 : 0);
  const bool may_be_known = std::ranges::any_of(referents(owner), [&](const Referent& referent) {
    return referent.imported && name_of(referent) != "__main__";
  });
  if (!may_be_known) return false;
  if (tree_.kind(owner) == Kind::attribute) return true;
  const Kind binder = tree_.kind(model_.bindings.definition(owner));
  return binder == Kind::import || binder == Kind::import_as || binder == Kind::member;
}

}  // namespace importgate::python
