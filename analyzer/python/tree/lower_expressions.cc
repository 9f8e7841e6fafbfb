#include <algorithm>
#include <array>

#include "analyzer/python/syntax/tokens.h"
#include "analyzer/python/syntax/words.h"
#include "analyzer/python/tree/node_builder.h"

namespace importgate::python {
namespace {

template <Kind kKind>
NodeId build_infix(NodeBuilder& b) {
  return b.make(kKind, b.parts.size() == 3 ? b.tree.intern(b.parts[1].type) : 0);
}

template <Kind kKind>
NodeId build_token(NodeBuilder& b) {
  return b.make(kKind, b.tree.intern(b.source(b.span)));
}

// For a node whose first token says what it is.
template <Kind kKind>
NodeId build_prefixed(NodeBuilder& b) {
  return b.make(kKind, b.tree.intern(b.parts.front().type));
}

NodeId build_name(NodeBuilder& b) {
  const std::string_view written = b.source(b.span);
  const bool is_normal = b.has_only_ascii_names || std::ranges::all_of(written, is_ascii);
  return b.make(Kind::name,
                is_normal ? b.tree.intern(written) : b.tree.intern(python_name(written)));
}

NodeId build_inner(NodeBuilder& b) {
  if (b.nodes.empty()) return build_name(b);  // a name that the grammar gave another type
  return b.nodes.size() == 1 ? b.nodes.front() : b.make(Kind::other);
}

NodeId build_attribute(NodeBuilder& b) {
  const TextId name = b.take_text(b.nodes.back());
  b.nodes.pop_back();
  return b.make(Kind::attribute, name);
}

NodeId build_subscript(NodeBuilder& b) {
  if (b.nodes.size() != 2 || b.has_token(",")) {
    const NodeId index = b.tree.add(Kind::tuple, b.span, std::span(b.nodes).subspan(1));
    b.nodes = {b.nodes.front(), index};
  }
  return b.make(Kind::subscript);
}

NodeId build_generic_type(NodeBuilder& b) {
  b.splice_all("type_parameter");
  return build_subscript(b);
}

NodeId build_slice(NodeBuilder& b) {
  std::array<NodeId, 3> bounds{kNone, kNone, kNone};
  std::size_t index = 0;
  for (const Part& part : b.parts) {
    if (part.node == kNone) {
      ++index;
    } else {
      bounds.at(index) = part.node;
    }
  }
  for (NodeId& bound : bounds) {
    if (bound == kNone) bound = b.absent();
  }
  return b.tree.add(Kind::slice, b.span, bounds);
}

NodeId build_call(NodeBuilder& b) {
  b.splice_all("argument_list");
  return b.make(Kind::call);
}

NodeId build_keyword(NodeBuilder& b) {
  return b.make(Kind::keyword, {b.nodes.back()}, b.take_text(b.nodes.front()));
}

NodeId build_for_clause(NodeBuilder& b) {
  if (b.nodes.size() == 2 && !b.has_token(",")) return b.make(Kind::for_clause);
  const NodeId items = b.tree.add(Kind::other, b.span, std::span(b.nodes).subspan(1));
  return b.make(Kind::for_clause, {b.nodes.front(), items});
}

NodeId build_lambda(NodeBuilder& b) {
  b.splice_all("lambda_parameters");
  return b.make(Kind::lambda);
}

constexpr auto kRules = std::to_array<NamedRule>({
    {"identifier", build_name},
    {"integer", build_token<Kind::integer>},
    {"none", build_token<Kind::singleton>},
    {"true", build_token<Kind::singleton>},
    {"false", build_token<Kind::singleton>},
    {"parenthesized_expression", build_inner},
    {"parenthesized_list_splat", build_inner},
    {"as_pattern_target", build_inner},
    {"with_item", build_inner},
    {"type", build_inner},
    {"attribute", build_attribute},
    {"subscript", build_subscript},
    {"generic_type", build_generic_type},
    {"slice", build_slice},
    {"call", build_call},
    {"keyword_argument", build_keyword},
    {"list_splat", build_plain<Kind::starred>},
    {"list_splat_pattern", build_plain<Kind::starred>},
    {"dictionary_splat", build_plain<Kind::double_starred>},
    {"dictionary_splat_pattern", build_plain<Kind::double_starred>},
    {"unary_operator", build_prefixed<Kind::unary>},
    {"not_operator", build_plain<Kind::discard>},
    {"if_clause", build_plain<Kind::discard>},
    {"binary_operator", build_infix<Kind::binary>},
    {"boolean_operator", build_infix<Kind::boolean>},
    {"comparison_operator", build_infix<Kind::compare>},
    {"conditional_expression", build_infix<Kind::conditional>},
    {"named_expression", build_plain<Kind::walrus>},
    {"tuple", build_plain<Kind::tuple>},
    {"expression_list", build_plain<Kind::tuple>},
    {"pattern_list", build_plain<Kind::tuple>},
    {"tuple_pattern", build_plain<Kind::tuple>},
    {"list", build_plain<Kind::list>},
    {"list_pattern", build_plain<Kind::list>},
    {"set", build_plain<Kind::set>},
    {"dictionary", build_plain<Kind::dict>},
    {"pair", build_plain<Kind::pair>},
    {"yield", build_prefixed<Kind::other>},
    {"list_comprehension", build_prefixed<Kind::comprehension>},
    {"set_comprehension", build_prefixed<Kind::comprehension>},
    {"dictionary_comprehension", build_prefixed<Kind::comprehension>},
    {"generator_expression", build_prefixed<Kind::comprehension>},
    {"for_in_clause", build_for_clause},
    {"lambda", build_lambda},
});

}  // namespace

std::span<const NamedRule> expression_rules() {
  return kRules;
}

}  // namespace importgate::python
