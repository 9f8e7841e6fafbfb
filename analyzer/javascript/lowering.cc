#include <algorithm>
#include <optional>
#include <utility>

#include "analyzer/javascript/dialect_parser.h"
#include "analyzer/javascript/lexer.h"
#include "analyzer/javascript/node_names.h"
#include "analyzer/javascript/parser.h"
#include "analyzer/javascript/tree.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

[[noreturn]] void reject(Span span, const std::string& cause) {
  throw SyntaxFault(span.begin, span.end, "invalid syntax: " + cause);
}

}  // namespace

// Copies the grammar's tree, less its types. For Node's own dialect, rejects the tree wherever Node
// would read the text in another way.
class Lowering {
 public:
  Lowering(Tree& tree, std::string_view text, Dialect dialect)
      : tree_(tree),
        nodes_(tree.nodes_),
        text_(text),
        is_node_(dialect == Dialect::node),
        has_types_(dialect == Dialect::typescript || dialect == Dialect::tsx),
        parse_(is_node_ ? parse(text) : Parse{parse_dialect(text, dialect).tree}),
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
    Kind written_as = Kind::other;
    bool has_operand = false;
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
      if (!is_node_ && !adapt(syntax, node, unit)) {
        levels_.push_back({above.node, false});
        return false;
      }
      if (!above.is_own && node.field != Field::source) node.field = above.field;
      if (above.is_own && is_node_) check_place(node);
      after_separator_ = false;
    } else if (!read_mark(node)) {
      levels_.push_back({above.node, false});
      return false;
    }
    const Kind written_as = node.kind;
    if (node.kind == Kind::typed_parameter && !ts_node_is_null(child_of(syntax, "value"))) {
      node.kind = Kind::default_pattern;
    } else if (node.kind >= Kind::parentheses) {
      levels_.push_back({above.node, false, node.field, written_as});
      return true;
    }
    const bool is_leaf = read_leaf(node);
    unit.is_module |= node.kind == Kind::import_statement || node.kind == Kind::export_statement ||
                      (node.kind == Kind::meta_property && node.text == "import");
    if (unit.call != kNoNode) node.span = nodes_[unit.call].span;
    levels_.push_back({tree_.size(), true, Field::none, written_as});
    nodes_.push_back(node);
    return !is_leaf;
  }

  // Says whether a named node of TypeScript or JSX is code that runs. If not, notes its imports.
  bool adapt(TSNode syntax, Node& node, Unit& unit) {
    if (levels_.empty()) return true;
    Level& above = levels_.back();
    if (node.kind == Kind::element) node.kind = Kind::other;
    // A `/// <reference>` counts only above the first statement.
    if (node.kind == Kind::comment && (!has_types_ || has_seen_code_)) return false;
    has_seen_code_ |= node.kind != Kind::comment && !written(node.span).starts_with("#!");
    if (node.kind == Kind::inert) return false;
    if (!has_types_) return !is_intrinsic_tag(node);
    if (node.kind == Kind::import_statement || node.kind == Kind::export_statement) {
      unit.is_module = true;
      if (node.kind == Kind::export_statement && ts_node_is_null(child_of(syntax, "source")) &&
          !has_child(syntax, "export_clause")) {
        return true;
      }
      const bool is_whole = imports_only_types(syntax, text_);
      add_type_import(syntax, text_, is_whole, tree_.type_imports);
      return !is_whole;
    }
    if (node.kind == Kind::specifier) return !is_type_specifier(syntax);
    if (above.written_as == Kind::typed_parameter && node.kind == Kind::this_value &&
        node.field == Field::left) {
      return false;
    }
    const bool is_type =
        node.kind == Kind::comment || is_type_symbol(syntax) ||
        (above.written_as == Kind::cast && std::exchange(above.has_operand, true)) ||
        (node.kind == Kind::identifier && stands_for_import(written(node.span)));
    // Where a stand-in is an operand, something must take its place.
    if (is_type) add_imports_within(syntax, text_, tree_.type_imports);
    if (is_type && node.kind == Kind::identifier && node.field == Field::object) {
      node.kind = Kind::other;
      return true;
    }
    return !is_type && !is_intrinsic_tag(node);
  }

  bool is_type_symbol(TSNode syntax) {
    const TSSymbol symbol = ts_node_symbol(syntax);
    if (is_type_.size() <= symbol) is_type_.resize(symbol + 1);
    if (!is_type_[symbol]) is_type_[symbol] = is_type_syntax(ts_node_type(syntax));
    return is_type_[symbol] == true;
  }

  // The `div` of `<div>` is no variable.
  bool is_intrinsic_tag(const Node& node) const {
    const char first = node.span.begin < text_.size() ? text_[node.span.begin] : ' ';
    return node.kind == Kind::identifier && node.field == Field::name && first >= 'a' &&
           first <= 'z' && text_[node.span.begin - 1] == '<';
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
        if (is_node_) check_regex(node.span);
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
    if (is_node_ && node.kind == Kind::identifier && is_one_of(node.text, "await yield")) {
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
    if (node.kind >= Kind::element) reject(node.span, "Node reads neither JSX nor HTML");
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
  bool is_node_;
  bool has_types_;
  Parse parse_;
  TSTreeCursor cursor_;
  std::vector<Level> levels_;
  std::vector<std::optional<Kind>> kinds_;
  std::vector<std::optional<Field>> fields_;
  std::vector<std::optional<bool>> is_type_;
  std::size_t regexes_ = 0;
  bool after_separator_ = false;
  bool has_seen_code_ = false;
};

void Tree::append(std::string_view text, Unit unit, Dialect dialect) {
  unit.root = size();
  try {
    Lowering(*this, text, dialect).run(unit);
  } catch (const SyntaxFault&) {
    nodes_.resize(unit.root);
    throw;
  }
  units_.push_back(unit);
}

}  // namespace importgate::javascript
