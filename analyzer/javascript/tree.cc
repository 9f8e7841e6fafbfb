#include "analyzer/javascript/tree.h"

#include <algorithm>

namespace importgate::javascript {

const Unit& Tree::unit_of(NodeId id) const {
  return *(std::ranges::upper_bound(units_, id, {}, &Unit::root) - 1);
}

NodeId Tree::child(NodeId id, Field field) const {
  NodeId item = first_child(id);
  while (item != kNoNode && nodes_[item].field != field) item = next_sibling(item);
  return item;
}

std::vector<NodeId> Tree::arguments_of(NodeId call) const {
  const NodeId list = child(call, Field::arguments);
  // What a tagged template passes is no constant, so the call stands for it.
  return (*this)[list].kind == Kind::template_string ? std::vector{call} : children(list);
}

NodeId Tree::call_of(NodeId id) const {
  const bool called = (*this)[id].field == Field::callee && parent(id).kind == Kind::call;
  return called ? nodes_[id].parent : kNoNode;
}

std::vector<NodeId> Tree::children(NodeId id) const {
  std::vector<NodeId> all;
  for (NodeId item = first_child(id); item != kNoNode; item = next_sibling(item))
    all.push_back(item);
  return all;
}

bool Tree::is_access(NodeId id) const {
  return (*this)[id].kind == Kind::member || (*this)[id].kind == Kind::subscript;
}

bool Tree::is_function(NodeId id) const {
  const Kind kind = (*this)[id].kind;
  return kind == Kind::function_declaration || kind == Kind::function_expression ||
         kind == Kind::arrow || kind == Kind::method;
}

std::string_view Tree::property_of(NodeId id) const {
  return (*this)[id].kind == Kind::member ? (*this)[child(id, Field::key)].text : "";
}

}  // namespace importgate::javascript
