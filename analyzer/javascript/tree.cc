#include "analyzer/javascript/tree.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "analyzer/javascript/lexer.h"
#include "analyzer/javascript/parser.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

constexpr std::pair<Kind, std::string_view> kKinds[] = {
    {Kind::program, "program"},
    {Kind::block, "statement_block"},
    {Kind::expression_statement, "expression_statement"},
    {Kind::return_statement, "return_statement"},
    {Kind::control,
     "if_statement else_clause while_statement do_statement switch_statement labeled_statement"},
    {Kind::switch_body, "switch_body"},
    {Kind::switch_case, "switch_case"},
    {Kind::for_loop, "for_statement"},
    {Kind::for_each, "for_in_statement"},
    {Kind::catch_clause, "catch_clause"},
    {Kind::with_statement, "with_statement"},
    {Kind::var_declaration, "variable_declaration"},
    {Kind::lexical_declaration, "lexical_declaration using_declaration"},
    {Kind::declarator, "variable_declarator"},
    {Kind::function_declaration, "function_declaration generator_function_declaration"},
    {Kind::function_expression, "function_expression generator_function"},
    {Kind::arrow, "arrow_function"},
    {Kind::method, "method_definition"},
    {Kind::parameters, "formal_parameters"},
    {Kind::class_declaration, "class_declaration"},
    {Kind::class_expression, "class"},
    {Kind::class_body, "class_body"},
    {Kind::static_block, "class_static_block"},
    {Kind::import_statement, "import_statement"},
    {Kind::import_clause, "import_clause"},
    {Kind::namespace_import, "namespace_import"},
    {Kind::named_imports, "named_imports"},
    {Kind::export_statement, "export_statement"},
    {Kind::namespace_export, "namespace_export"},
    {Kind::export_clause, "export_clause"},
    {Kind::specifier, "import_specifier export_specifier"},
    {Kind::identifier,
     "identifier shorthand_property_identifier shorthand_property_identifier_pattern"},
    {Kind::property, "property_identifier"},
    {Kind::this_value, "this"},
    {Kind::import_function, "import"},
    {Kind::meta_property, "meta_property"},
    {Kind::string, "string string_fragment"},
    {Kind::number, "number"},
    {Kind::regex, "regex"},
    {Kind::template_string, "template_string"},
    {Kind::substitution, "template_substitution"},
    {Kind::array, "array"},
    {Kind::object, "object"},
    {Kind::pair, "pair"},
    {Kind::computed_key, "computed_property_name"},
    {Kind::spread, "spread_element"},
    {Kind::object_pattern, "object_pattern"},
    {Kind::array_pattern, "array_pattern"},
    {Kind::pair_pattern, "pair_pattern"},
    {Kind::default_pattern, "assignment_pattern object_assignment_pattern"},
    {Kind::rest_pattern, "rest_pattern"},
    {Kind::member, "member_expression"},
    {Kind::subscript, "subscript_expression"},
    {Kind::call, "call_expression"},
    {Kind::construction, "new_expression"},
    {Kind::arguments, "arguments"},
    {Kind::unary, "unary_expression await_expression"},
    {Kind::update, "update_expression"},
    {Kind::binary, "binary_expression"},
    {Kind::ternary, "ternary_expression"},
    {Kind::sequence, "sequence_expression"},
    {Kind::assignment, "assignment_expression augmented_assignment_expression"},
    {Kind::parentheses, "parenthesized_expression"},
    {Kind::boolean, "true false null"},
    {Kind::foreign, "jsx_element jsx_self_closing_element comment html_comment"},
};

constexpr std::pair<Field, std::string_view> kFields[] = {
    {Field::alias, "alias"},
    {Field::arguments, "arguments"},
    {Field::body, "body"},
    {Field::callee, "function constructor"},
    {Field::condition, "condition"},
    {Field::key, "key property index"},
    {Field::keyword, "kind"},
    {Field::left, "left"},
    {Field::name, "name"},
    {Field::object, "object"},
    {Field::operation, "operator"},
    {Field::optional_chain, "optional_chain"},
    {Field::parameters, "parameters parameter"},
    {Field::right, "right"},
    {Field::source, "source"},
    {Field::value, "value"},
};

// Remembers what each of the grammar's numbers means, as its names are slow to compare.
template <typename Meaning, std::size_t kSize>
Meaning translate(std::vector<std::optional<Meaning>>& known, std::size_t number, const char* name,
                  const std::pair<Meaning, std::string_view> (&table)[kSize]) {
  if (known.size() <= number) known.resize(number + 1);
  if (!known[number]) {
    known[number] = Meaning{};
    for (const auto& [meaning, names] : table) {
      if (name != nullptr && is_one_of(name, names)) known[number] = meaning;
    }
  }
  return *known[number];
}

Span span_of(TSNode syntax) {
  return {ts_node_start_byte(syntax), ts_node_end_byte(syntax)};
}

[[noreturn]] void reject(Span span, const std::string& cause) {
  throw SyntaxFault(span.begin, span.end, "invalid syntax: " + cause);
}

}  // namespace

// Copies the grammar's tree, and rejects it wherever Node would read the text in another way.
class Lowering {
 public:
  Lowering(Tree& tree, std::string_view text)
      : tree_(tree),
        nodes_(tree.nodes_),
        text_(text),
        parse_(parse(text)),
        cursor_(ts_tree_cursor_new(ts_tree_root_node(parse_.tree.get()))) {}
  Lowering(const Lowering&) = delete;
  Lowering& operator=(const Lowering&) = delete;
  ~Lowering() { ts_tree_cursor_delete(&cursor_); }

  void run(Unit& unit) {
    while (true) {
      if (enter(unit) && ts_tree_cursor_goto_first_child(&cursor_)) continue;
      for (leave(); !ts_tree_cursor_goto_next_sibling(&cursor_); leave()) {
        if (!ts_tree_cursor_goto_parent(&cursor_)) return finish(unit);
      }
    }
  }

 private:
  // For each level of the cursor. Parentheses lend their place to what is inside them.
  struct Level {
    NodeId node;
    bool is_own;
    Field field = Field::none;
  };

  std::string_view written(Span span) const {
    return text_.substr(span.begin, span.end - span.begin);
  }
  std::string_view keep(std::string word) { return *tree_.words_.insert(std::move(word)).first; }

  // Says whether the node's children matter.
  bool enter(Unit& unit) {
    const TSNode syntax = ts_tree_cursor_current_node(&cursor_);
    const Level above = levels_.empty() ? Level{kNoNode, true} : levels_.back();
    Node node{.parent = above.node, .span = span_of(syntax)};
    const TSFieldId field = ts_tree_cursor_current_field_id(&cursor_);
    node.field = translate(fields_, field,
                           ts_language_field_name_for_id(ts_node_language(syntax), field), kFields);
    if (ts_node_is_named(syntax)) {
      node.kind = translate(kinds_, ts_node_symbol(syntax), ts_node_type(syntax), kKinds);
      if (!above.is_own) node.field = above.field;
      if (above.is_own) check_place(node);
      after_separator_ = false;
    } else if (!read_mark(node)) {
      levels_.push_back({above.node, false});
      return false;
    }
    if (node.kind == Kind::parentheses) {
      levels_.push_back({above.node, false, node.field});
      return true;
    }
    const bool is_leaf = read_leaf(node);
    unit.is_module |= node.kind == Kind::import_statement || node.kind == Kind::export_statement ||
                      (node.kind == Kind::meta_property && node.text == "import");
    if (unit.call != kNoNode) node.span = nodes_[unit.call].span;
    levels_.push_back({tree_.size(), true});
    nodes_.push_back(node);
    return !is_leaf;
  }

  void leave() {
    if (levels_.back().is_own) nodes_[levels_.back().node].end = tree_.size();
    levels_.pop_back();
  }

  // Says whether an unnamed token needs a node.
  bool read_mark(Node& node) {
    const std::string_view mark = written(node.span);
    Node& parent = nodes_[node.parent];
    if (parent.kind == Kind::array && mark == "," && after_separator_) parent.text = ",";
    after_separator_ = mark == "," || mark == "[";
    // `void` stands for `await`, which is one letter longer.
    if (parent.kind == Kind::unary && mark.starts_with("awai")) {
      parent.text = "await";
    } else if (node.field == Field::operation) {
      parent.text = keep(std::string(mark));
    } else if (node.field == Field::keyword || node.field == Field::name) {
      node.kind = node.field == Field::name ? Kind::property : Kind::keyword;
      return true;
    }
    return false;
  }

  bool read_leaf(Node& node) {
    std::string_view raw = written(node.span);
    switch (node.kind) {
      case Kind::regex:
        check_regex(node.span);
        return true;
      case Kind::meta_property:
        node.text = raw.starts_with("import") ? "import" : "new";
        return true;
      case Kind::string:
        if (nodes_[node.parent].kind != Kind::template_string) raw = raw.substr(1, raw.size() - 2);
        break;
      case Kind::identifier:
      case Kind::property:
      case Kind::number:
      case Kind::keyword:
      case Kind::boolean:
        break;
      default:
        return false;
    }
    std::optional<std::string> value = unescape(raw);
    if (!value) node.kind = Kind::other;
    node.text = keep(std::move(value).value_or(""));
    // The grammar takes a later `await(x)` for the operator, and would hide the call.
    if (node.kind == Kind::identifier && is_one_of(node.text, "await yield")) {
      reject(node.span, "a variable cannot be named `await` or `yield`");
    }
    return true;
  }

  void check_regex(Span span) {
    const std::vector<std::uint32_t>& expected = parse_.regexes;
    if (regexes_ < expected.size() && expected[regexes_] == span.begin) {
      ++regexes_;
      return;
    }
    reject_slash(regexes_ < expected.size() ? std::min(span.begin, expected[regexes_])
                                            : span.begin);
  }

  [[noreturn]] static void reject_slash(std::uint32_t offset) {
    reject({offset, offset + 1},
           "this `/` can be read in two ways: add parentheses or a semicolon");
  }

  void check_place(const Node& node) const {
    const Kind parent = tree_[node.parent].kind;
    if (node.kind == Kind::foreign) reject(node.span, "Node reads neither JSX nor HTML");
    const bool wants_block =
        node.kind == Kind::expression_statement ||
        (parent == Kind::arrow && node.field == Field::body && node.kind != Kind::block);
    if (wants_block && text_[node.span.begin] == '{') {
      reject(node.span,
             "this `{` can be read as a block or an object: add parentheses or a semicolon");
    }
    const bool is_lone_statement =
        parent == Kind::control ||
        (node.field == Field::body &&
         (parent == Kind::for_loop || parent == Kind::for_each || parent == Kind::with_statement));
    if (node.kind == Kind::lexical_declaration && is_lone_statement) {
      reject(node.span, "this declaration needs braces around it");
    }
  }

  void finish(const Unit& unit) const {
    if (regexes_ < parse_.regexes.size()) reject_slash(parse_.regexes[regexes_]);
    if (const auto offset = parse_.html_comment; offset && unit.is_module) {
      reject({*offset, *offset + 1}, "a module cannot have an HTML-like comment; write //");
    }
  }

  Tree& tree_;
  std::vector<Node>& nodes_;
  std::string_view text_;
  Parse parse_;
  TSTreeCursor cursor_;
  std::vector<Level> levels_;
  std::vector<std::optional<Kind>> kinds_;
  std::vector<std::optional<Field>> fields_;
  std::size_t regexes_ = 0;
  bool after_separator_ = false;
};

void Tree::append(std::string_view text, Unit unit) {
  unit.root = size();
  try {
    Lowering(*this, text).run(unit);
  } catch (const SyntaxFault&) {
    nodes_.resize(unit.root);
    throw;
  }
  units_.push_back(unit);
}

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
