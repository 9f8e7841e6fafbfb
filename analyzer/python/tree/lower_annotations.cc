// An annotation, with the dotted names in its strings as nodes of their own.
#include <re2/re2.h>

#include <array>

#include "analyzer/python/limits.h"
#include "analyzer/python/tree/node_builder.h"
#include "analyzer/words.h"

namespace importgate::python {
namespace {

// The strings that stand for types, which those of `Literal` and the notes of `Annotated` do not.
std::vector<NodeId> quoted_types_in(const Tree& tree, NodeId annotation) {
  std::vector<NodeId> strings;
  for (std::vector<NodeId> pending{annotation}; !pending.empty();) {
    const NodeId id = pending.back();
    pending.pop_back();
    const Kind kind = tree.kind(id);
    if (kind == Kind::string) strings.push_back(id);
    if (kind == Kind::subscript) {
      const std::string_view generic = tree.text(tree.child(id, 0));
      const NodeId index = tree.child(id, 1);
      const bool has_notes = generic == "Annotated" && tree.kind(index) == Kind::tuple;
      if (generic != "Literal") pending.push_back(has_notes ? tree.child(index, 0) : index);
    } else if (kind == Kind::tuple || kind == Kind::list || kind == Kind::binary) {
      pending.insert(pending.end(), tree.children(id).begin(), tree.children(id).end());
    }
  }
  return strings;
}

// A name without a dot was judged where it was imported.
void add_dotted_names(Tree& tree, NodeId string, std::vector<NodeId>& children) {
  // Inner strings are matched only to be passed over.
  static const RE2 kPart(R"('[^']*'|"[^"]*"|([A-Za-z_\x80-\xff][\w\x80-\xff]*)"
                         R"((?:\.[A-Za-z_\x80-\xff][\w\x80-\xff]*)+))",
                         RE2::Latin1);
  const std::string text(tree.text(string));
  if (text.size() > kMaxNameBytes || text.find('.') == std::string::npos) return;
  const Span span = tree[string].span;
  re2::StringPiece rest(text);
  for (std::string dotted; RE2::FindAndConsume(&rest, kPart, &dotted);) {
    NodeId chain = kNone;
    for (const std::string_view part : split(dotted, '.')) {
      chain = chain == kNone
                  ? tree.add(Kind::name, span, {}, tree.intern(part))
                  : tree.add(Kind::attribute, span, std::array{chain}, tree.intern(part));
    }
    if (chain == kNone) continue;
    children.push_back(tree.add(Kind::annotation, span, std::array{chain}, tree.intern(kQuoted)));
  }
}

}  // namespace

NodeId make_annotation(Tree& tree, NodeId value) {
  if (tree.kind(value) == Kind::name)
    return tree.add(Kind::annotation, tree[value].span, std::array{value});
  std::vector<NodeId> children{value};
  for (const NodeId string : quoted_types_in(tree, value)) add_dotted_names(tree, string, children);
  return tree.add(Kind::annotation, tree[value].span, children);
}

}  // namespace importgate::python
