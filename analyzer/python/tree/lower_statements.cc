#include <algorithm>
#include <array>

#include "analyzer/python/tree/node_builder.h"

namespace importgate::python {
namespace {

NodeId wrap(NodeBuilder& b, Kind kind, NodeId inner) {
  return b.tree.add(kind, b.tree[inner].span, std::array{inner});
}

NodeId make_name(NodeBuilder& b, std::string_view name, Span span) {
  return b.tree.add(Kind::name, span, {}, b.tree.intern(name));
}

NodeId build_expression_statement(NodeBuilder& b) {
  const std::string_view type = b.parts.front().type;
  const bool assigns = type == "assignment" || type == "augmented_assignment";
  return assigns ? b.nodes.front() : b.make(Kind::discard);
}

// `a = b = c` is an assignment whose value is the assignment `b = c`.
NodeId build_assignment(NodeBuilder& b) {
  if (!b.has_token(":")) return b.make(Kind::assign);
  const NodeId target = b.nodes.front();
  const NodeId annotation = make_annotation(b.tree, b.nodes[1]);
  if (b.nodes.size() > 2) return b.make(Kind::assign, {target, b.nodes[2], annotation});
  // Only a name without brackets becomes local by being annotated.
  const bool declares = b.parts.front().type == "identifier";
  return b.make(declares ? Kind::declare : Kind::discard, {target, annotation});
}

NodeId build_augment(NodeBuilder& b) {
  std::string_view operation = b.parts[1].type;
  operation.remove_suffix(1);
  return b.make(Kind::augment, b.tree.intern(operation));
}

// Type parameters are read as part of the value: a name that they hide is then still judged.
NodeId build_type_alias(NodeBuilder& b) {
  const NodeId value = make_annotation(b.tree, b.nodes.back());
  if (b.tree.kind(b.nodes[0]) != Kind::subscript) return b.make(Kind::assign, {b.nodes[0], value});
  b.splice(0);
  return b.make(Kind::assign, {b.nodes[0], value, make_annotation(b.tree, b.nodes[1])});
}

std::string take_dotted(NodeBuilder& b, NodeId dotted) {
  std::string text;
  for (const NodeId part : b.tree.children(dotted)) {
    if (!text.empty()) text += '.';
    text += b.tree.text(part);
    b.take_text(part);
  }
  b.take_text(dotted);
  return text;
}

NodeId build_relative_import(NodeBuilder& b) {
  const auto dots = std::ranges::count(b.source(b.parts.front().span), '.');
  std::string text(static_cast<std::size_t>(dots), '.');
  if (!b.nodes.empty()) text += take_dotted(b, b.nodes.front());
  return b.make(Kind::absent, {}, b.tree.intern(text));
}

NodeId make_imported(NodeBuilder& b, const Part& part, Kind plain, Kind aliased) {
  const bool has_alias = part.type == "aliased_import";
  const NodeId dotted = has_alias ? b.tree.child(part.node, 0) : part.node;
  const NodeId alias = has_alias ? b.tree.child(part.node, 1) : kNone;
  const Span span = b.tree[dotted].span;
  const std::string name = take_dotted(b, dotted);
  b.take_text(part.node);
  const NodeId target = has_alias ? alias : make_name(b, name.substr(0, name.find('.')), span);
  return b.tree.add(has_alias ? aliased : plain, span, std::array{target}, b.tree.intern(name));
}

NodeId build_import(NodeBuilder& b) {
  b.nodes.clear();
  for (const Part& part : b.parts) {
    if (part.node != kNone)
      b.nodes.push_back(make_imported(b, part, Kind::import, Kind::import_as));
  }
  return b.make(Kind::discard);
}

NodeId build_import_from(NodeBuilder& b) {
  TextId module = b.tree.intern("__future__");
  bool past_module = false;
  b.nodes.clear();
  for (const Part& part : b.parts) {
    if (part.node == kNone) {
      past_module = past_module || part.type == "import";
    } else if (!past_module) {
      module = part.type == "relative_import" ? b.tree[part.node].text
                                              : b.tree.intern(take_dotted(b, part.node));
    } else if (part.type == "wildcard_import") {
      b.nodes.push_back(part.node);
    } else {
      b.nodes.push_back(make_imported(b, part, Kind::member, Kind::member));
    }
  }
  return b.make(Kind::import_from, module);
}

NodeId build_if(NodeBuilder& b) {
  b.splice_all("elif_clause");
  return b.make(Kind::branch);
}

NodeId build_clause(NodeBuilder& b) {
  return b.nodes.back();
}

NodeId build_handler(NodeBuilder& b) {
  if (!b.has_token("as")) return b.make(Kind::handler);
  const Span span{b.tree[b.nodes[0]].span.begin, b.tree[b.nodes[1]].span.end};
  const NodeId caught = b.tree.add(Kind::as, span, std::span(b.nodes).first(2));
  return b.make(Kind::handler, {caught, b.nodes.back()});
}

NodeId build_with(NodeBuilder& b) {
  b.splice_all("with_clause");
  if (b.tree.kind(b.nodes.front()) == Kind::tuple) b.splice(0);
  return b.make(Kind::with);
}

// `target` may be a name, a starred name, or a parameter that was built already.
NodeId make_parameter(NodeBuilder& b, NodeId target, NodeId fallback, NodeId annotation) {
  const Kind kind = b.tree.kind(target);
  if (kind == Kind::parameter) return target;
  TextId stars = 0;
  if (kind == Kind::starred || kind == Kind::double_starred) {
    stars = b.tree.intern("*");
    const NodeId name = b.tree.child(target, 0);
    b.take_text(target);
    target = name == kNone ? b.absent() : name;
  }
  const std::array children{target, fallback == kNone ? b.absent() : fallback,
                            annotation == kNone ? b.absent() : make_annotation(b.tree, annotation)};
  return b.tree.add(Kind::parameter, b.tree[target].span, children, stars);
}

NodeId build_parameter(NodeBuilder& b) {
  return make_parameter(b, b.nodes.front(), b.has_token("=") ? b.nodes.back() : kNone,
                        b.has_token(":") ? b.nodes[1] : kNone);
}

NodeId build_parameters(NodeBuilder& b) {
  for (NodeId& node : b.nodes) node = make_parameter(b, node, kNone, kNone);
  return b.make(Kind::other);
}

template <Kind kKind>
NodeId build_definition(NodeBuilder& b) {
  b.nodes.clear();
  for (const Part& part : b.parts) {
    if (part.node == kNone) continue;
    const bool annotates = part.type == "type" || part.type == "type_parameter";
    b.nodes.push_back(annotates ? make_annotation(b.tree, part.node) : part.node);
    if (part.type == "parameters" || part.type == "argument_list") b.splice(b.nodes.size() - 1);
  }
  return b.make(kKind, b.has_token("async") ? b.tree.intern("async") : 0);
}

NodeId build_decorated(NodeBuilder& b) {
  const Kind kind = b.tree.kind(b.nodes.back());
  const TextId text = b.tree[b.nodes.back()].text;
  const auto decorators = static_cast<std::ptrdiff_t>(b.nodes.size() - 1);
  b.splice(b.nodes.size() - 1);
  std::rotate(b.nodes.begin(), b.nodes.begin() + decorators, b.nodes.begin() + decorators + 1);
  return b.make(kind, text);
}

// A dotted name in a pattern is an attribute chain, or with no dot a name to bind.
NodeId make_pattern(NodeBuilder& b, const Part& part, bool may_capture) {
  if (part.type != "dotted_name") return part.node;
  const auto view = b.tree.children(part.node);
  const std::vector<NodeId> names(view.begin(), view.end());
  b.take_text(part.node);
  if (names.size() == 1 && may_capture) return wrap(b, Kind::capture, names.front());
  NodeId chain = names.front();
  for (const NodeId name : std::span(names).subspan(1)) {
    const Span span{part.span.begin, b.tree[name].span.end};
    chain = b.tree.add(Kind::attribute, span, std::array{chain}, b.take_text(name));
  }
  return chain;
}

template <bool kMayCapture>
NodeId build_pattern(NodeBuilder& b) {
  b.nodes.clear();
  for (const Part& part : b.parts) {
    if (part.node != kNone) b.nodes.push_back(make_pattern(b, part, kMayCapture));
  }
  return b.make(Kind::other);
}

// `case C(name=pattern)` reads the attribute `name` of the subject.
NodeId build_keyword_pattern(NodeBuilder& b) {
  const TextId name = b.take_text(b.nodes.front());
  b.nodes.front() = b.tree.add(Kind::attribute, b.parts.front().span, std::array{b.absent()}, name);
  if (b.nodes.size() > 1) b.nodes.back() = make_pattern(b, b.parts.back(), true);
  return b.make(Kind::other);
}

NodeId build_splat_pattern(NodeBuilder& b) {
  return b.make(b.nodes.empty() ? Kind::other : Kind::capture);
}

NodeId build_as(NodeBuilder& b) {
  if (b.parts.front().type != "case_pattern") return b.make(Kind::as);
  return b.make(Kind::other, {b.nodes.front(), wrap(b, Kind::capture, b.nodes.back())});
}

constexpr auto kRules = std::to_array<NamedRule>({
    {"module", build_plain<Kind::block>},
    {"block", build_plain<Kind::block>},
    {"expression_statement", build_expression_statement},
    {"assignment", build_assignment},
    {"augmented_assignment", build_augment},
    {"type_alias_statement", build_type_alias},
    {"delete_statement", build_plain<Kind::del>},
    {"global_statement", build_plain<Kind::global>},
    {"nonlocal_statement", build_plain<Kind::nonlocal>},
    {"relative_import", build_relative_import},
    {"wildcard_import", build_plain<Kind::wildcard>},
    {"import_statement", build_import},
    {"import_from_statement", build_import_from},
    {"future_import_statement", build_import_from},
    {"if_statement", build_if},
    {"else_clause", build_clause},
    {"finally_clause", build_clause},
    {"for_statement", build_plain<Kind::for_loop>},
    {"while_statement", build_plain<Kind::while_loop>},
    {"try_statement", build_plain<Kind::attempt>},
    {"except_clause", build_handler},
    {"with_statement", build_with},
    {"as_pattern", build_as},
    {"default_parameter", build_parameter},
    {"typed_parameter", build_parameter},
    {"typed_default_parameter", build_parameter},
    {"keyword_separator", build_plain<Kind::starred>},
    {"parameters", build_parameters},
    {"lambda_parameters", build_parameters},
    {"function_definition", build_definition<Kind::function>},
    {"class_definition", build_definition<Kind::class_def>},
    {"decorator", build_plain<Kind::decorator>},
    {"decorated_definition", build_decorated},
    {"case_clause", build_plain<Kind::match_case>},
    {"case_pattern", build_pattern<true>},
    {"union_pattern", build_pattern<true>},
    {"dict_pattern", build_pattern<false>},
    {"class_pattern", build_pattern<false>},
    {"keyword_pattern", build_keyword_pattern},
    {"splat_pattern", build_splat_pattern},
});

}  // namespace

std::span<const NamedRule> statement_rules() {
  return kRules;
}

}  // namespace importgate::python
