#include "analyzer/javascript/strip_types.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "analyzer/javascript/overwriter.h"
#include "analyzer/javascript/runtime_syntax.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

bool is_namespace(TSNode node) {
  return ts_node_is_named(node) && is_one_of(type_of(node), "internal_module module");
}

// What a statement declares, through `export`.
TSNode declaration_in(TSNode statement) {
  if (!is_one_of(type_of(statement), "export_statement expression_statement")) return statement;
  const TSNode inner = type_of(statement) == "export_statement" ? child_of(statement, "declaration")
                                                                : ts_node_named_child(statement, 0);
  return ts_node_is_null(inner) ? statement : inner;
}

// Whether nothing of a statement is left at run time.
bool declares_only_types(TSNode statement) {
  constexpr std::size_t kMaxNamespaces = 256;
  std::size_t namespaces = 0;
  for (std::vector<TSNode> pending{statement}; !pending.empty();) {
    const TSNode declaration = declaration_in(pending.back());
    pending.pop_back();
    if (is_namespace(declaration) && ++namespaces <= kMaxNamespaces) {
      for (const TSNode inner : children_of(child_of(declaration, "body"))) {
        if (ts_node_is_named(inner)) pending.push_back(inner);
      }
    } else if (!is_type_syntax(type_of(declaration))) {
      return false;
    }
  }
  return true;
}

class TypeStripper {
 public:
  explicit TypeStripper(std::string_view text)
      : parse_(parse_dialect(text, Dialect::typescript, Repairs::always)), out_(text) {}

  Stripped run() && {
    const TSNode root = ts_tree_root_node(parse_.tree.get());
    walk(
        root, [this](TSNode node, TSNode parent) { return enter(node, parent); },
        [this](TSNode node) { leave(node); });
    note_imported_types();
    for (const TSNode statement : exports_) trim_export(statement);
    for (const TSNode statement : imports_) trim_import(statement);
    for (const Span span : parse_.hidden_types) {
      const auto literal = std::ranges::upper_bound(literals_, span.begin, {}, &Span::end);
      if (literal == literals_.end() || literal->begin >= span.end) out_.blank(span);
    }
    out_.finish(result_);
    return std::move(result_);
  }

 private:
  // Says whether the node's children need a look.
  bool enter(TSNode node, TSNode parent) {
    const std::string_view type = type_of(node);
    if (span_of(node).begin < erased_until_) return false;
    if (!ts_node_is_named(node)) return enter_mark(node, parent);
    if (type == "decorator") refuse_to_run(node, "a decorator");
    if (is_one_of(type, "comment regex string string_fragment")) {
      literals_.push_back(span_of(node));
      return false;
    }
    if (is_one_of(type, "identifier shorthand_property_identifier")) {
      values_.insert(out_.written(node));
      return false;
    }
    if (type == "import_statement") {
      imports_.push_back(node);
      return false;
    }
    if (is_only_types(node, parent)) return erase_types(node, parent);
    if (type == "export_statement") return enter_export(node, parent);
    enter_code(node, parent);
    return true;
  }

  bool enter_mark(TSNode mark, TSNode parent) {
    const std::string_view place = type_of(parent);
    const bool modifies =
        is_one_of(type_of(mark), "? ! abstract readonly") &&
        is_one_of(place,
                  "abstract_class_declaration method_definition non_null_expression "
                  "optional_parameter public_field_definition required_parameter "
                  "variable_declarator");
    if (modifies) out_.blank(mark);
    if (type_of(mark) == "," && std::exchange(drops_comma_, false)) out_.blank(mark);
    if (type_of(mark) == ")") drops_comma_ = false;
    if (is_one_of(type_of(mark), "as satisfies") && place.ends_with("_expression")) {
      const Span rest{span_of(mark).begin, span_of(parent).end};
      add_imports_within(ts_node_child(parent, ts_node_child_count(parent) - 1), out_.original(),
                         result_.imports);
      out_.blank(rest);
      erased_until_ = rest.end;
    }
    return false;
  }

  static bool is_only_types(TSNode node, TSNode parent) {
    const std::string_view type = type_of(node);
    if (type == "public_field_definition") {
      return has_child(node, "declare") || has_child(node, "abstract");
    }
    if (type == "required_parameter") return type_of(child_of(node, "pattern")) == "this";
    return is_type_syntax(type) ||
           (is_one_of(type_of(parent), "program statement_block") && declares_only_types(node));
  }

  bool erase_types(TSNode node, TSNode parent) {
    add_imports_within(node, out_.original(), result_.imports);
    const std::string_view type = type_of(node);
    const std::string_view place = type_of(parent);
    const Span span = span_of(node);
    out_.blank(span);
    if (is_one_of(place, "class_body program statement_block switch_case switch_default")) {
      out_.put(span.begin, ';');
      const TSNode name = child_of(declaration_in(node), "name");
      if (!ts_node_is_null(name) && place == "program") types_.insert(out_.written(name));
    } else if (type == "required_parameter") {
      drops_comma_ = true;
    } else if (place == "type_assertion") {
      // Without brackets, `() => <T>{}` would have a block.
      out_.put(span.begin, '(');
      out_.insert(span_of(parent).end, ")");
    } else if (place == "arrow_function") {
      // No line may end between `async` and `(`, nor between `)` and `=>`.
      const Span parameters = span_of(child_of(parent, "parameters"));
      const bool is_before = span.begin < parameters.begin;
      out_.put(is_before ? parameters.begin : parameters.end - 1, ' ');
      out_.put(is_before ? span.begin : span.end - 1, is_before ? '(' : ')');
    }
    return false;
  }

  bool enter_export(TSNode statement, TSNode parent) {
    const TSNode keyword = child_of_type(statement, "export");
    const TSNode declaration = child_of(statement, "declaration");
    if (type_of(parent) != "program") {
      if (ts_node_is_null(declaration)) refuse_to_run(statement, "this export of a namespace");
      out_.blank(keyword);
      namespace_exports_.insert(statement.id);
    } else if (has_child(statement, "=")) {
      out_.replace(span_of(keyword), "module.exports");
    } else if (is_merged(declaration, parent)) {
      out_.blank(keyword);
    } else if (ts_node_is_null(declaration) &&
               (ts_node_is_null(child_of(statement, "value")) ||
                type_of(child_of(statement, "value")) == "identifier")) {
      exports_.push_back(statement);
      return false;
    }
    return true;
  }

  bool is_merged(TSNode declaration, TSNode scope) const {
    return (type_of(declaration) == "enum_declaration" ||
            (!ts_node_is_null(declaration) && is_namespace(declaration))) &&
           declared_.contains({scope.id, out_.written(child_of(declaration, "name"))});
  }

  void enter_code(TSNode node, TSNode parent) {
    const std::string_view type = type_of(node);
    if (is_one_of(type, "program statement_block")) scopes_.push_back(node.id);
    if (type == "method_definition") assign_parameter_properties(node, out_);
    if (type == "import_alias") out_.replace(span_of(child_of_type(node, "import")), "const");
    if (!type.ends_with("_declaration") && !is_namespace(node)) return;
    const TSNode name = child_of(node, "name");
    if (ts_node_is_null(name)) return;
    const bool is_first = declared_.emplace(scopes_.back(), out_.written(name)).second;
    if (type == "enum_declaration") write_enum(node, is_first, out_);
    if (!is_namespace(node)) return;
    if (!is_one_of(type_of(parent), "export_statement expression_statement program") ||
        ts_node_is_null(child_of(node, "body"))) {
      refuse_to_run(name, "a namespace in this place");
    }
    write_namespace(node, is_first, out_);
  }

  void leave(TSNode node) {
    const std::string_view type = type_of(node);
    const std::size_t end = span_of(node).end;
    if (is_one_of(type, "program statement_block")) scopes_.pop_back();
    if (namespace_exports_.contains(node.id)) {
      out_.insert(end, assignments_to_namespace(child_of(node, "declaration"), out_));
    }
    if (type == "public_field_definition") out_.insert(end, ";");
    // In TypeScript, `a as T` ends its statement even if the next line starts with a bracket.
    const bool may_end_in_type = is_one_of(type,
                                           "export_statement expression_statement "
                                           "lexical_declaration return_statement throw_statement "
                                           "variable_declaration");
    if (may_end_in_type && out_.is_blank(end - 1)) out_.put(end - 1, ';');
  }

  // Blanks each specifier that `is_kept` rejects, and says whether any is left.
  bool trim_list(TSNode list, const auto& is_kept) {
    bool has_kept = false;
    bool was_kept = true;
    for (const TSNode item : children_of(list)) {
      if (ts_node_is_named(item)) has_kept |= was_kept = !is_type_specifier(item) && is_kept(item);
      if (!was_kept && type_of(item) != "}") out_.blank(item);
    }
    return has_kept;
  }

  // Notes a use of the name, unless it is only a type's.
  bool export_value(TSNode name) {
    const std::string_view written = out_.written(name);
    if (types_.contains(written) && !declared_.contains({program_id(), written}) &&
        !values_.contains(written)) {
      return false;
    }
    values_.insert(written);
    return true;
  }

  const void* program_id() const { return ts_tree_root_node(parse_.tree.get()).id; }

  void trim_export(TSNode statement) {
    const bool is_whole = imports_only_types(statement, out_.original());
    add_type_import(statement, out_.original(), is_whole, result_.imports);
    const TSNode value = child_of(statement, "value");
    if (is_whole || has_child(statement, "namespace") ||
        (!ts_node_is_null(value) && !export_value(value))) {
      return out_.remove_statement(statement);
    }
    const bool is_local = ts_node_is_null(child_of(statement, "source"));
    trim_list(child_of_type(statement, "export_clause"), [&](TSNode specifier) {
      return !is_local || export_value(child_of(specifier, "name"));
    });
  }

  static TSNode bound_by(TSNode specifier) {
    const TSNode alias = child_of(specifier, "alias");
    return ts_node_is_null(alias) ? child_of(specifier, "name") : alias;
  }

  void note_imported_types() {
    for (const TSNode statement : imports_) {
      const TSNode clause = child_of_type(statement, "import_clause");
      const TSNode plain = child_of_type(clause, "identifier");
      const bool is_whole = is_type_specifier(statement);
      if (is_whole && !ts_node_is_null(plain)) types_.insert(out_.written(plain));
      for (const TSNode specifier : children_of(child_of_type(clause, "named_imports"))) {
        if (ts_node_is_named(specifier) && (is_whole || is_type_specifier(specifier))) {
          types_.insert(out_.written(bound_by(specifier)));
        }
      }
    }
  }

  // As the compiler does, drops each name that is never used as a value: it may be a type's.
  void trim_import(TSNode statement) {
    const auto is_used = [&](TSNode name) {
      return !ts_node_is_null(name) && values_.contains(out_.written(name));
    };
    const TSNode clause = child_of_type(statement, "import_clause");
    const TSNode required = child_of_type(statement, "import_require_clause");
    if (ts_node_is_null(clause) && ts_node_is_null(required)) return;
    const bool has_member = trim_list(child_of_type(clause, "named_imports"),
                                      [&](TSNode item) { return is_used(bound_by(item)); });
    const bool is_needed =
        !is_type_specifier(statement) &&
        (has_member || is_used(child_of_type(clause, "identifier")) ||
         is_used(child_of_type(child_of_type(clause, "namespace_import"), "identifier")) ||
         is_used(child_of_type(required, "identifier")));
    add_type_import(statement, out_.original(), !is_needed, result_.imports);
    if (!is_needed) return out_.remove_statement(statement);
    if (!ts_node_is_null(required)) {
      out_.replace(span_of(child_of_type(statement, "import")), "const");
    }
  }

  DialectParse parse_;
  Overwriter out_;
  Stripped result_;
  // The end of the type after the last `as`.
  std::size_t erased_until_ = 0;
  // After a parameter named `this`.
  bool drops_comma_ = false;
  std::vector<Span> literals_;
  // These wait until every use of a name is known.
  std::vector<TSNode> imports_;
  std::vector<TSNode> exports_;
  std::unordered_set<std::string_view> values_;
  std::unordered_set<std::string_view> types_;
  // Nodes are known by their ids.
  std::vector<const void*> scopes_;
  std::set<std::pair<const void*, std::string_view>> declared_;
  std::unordered_set<const void*> namespace_exports_;
};

}  // namespace

std::uint32_t Stripped::original_of(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(insertions, offset, {},
                                             [](const Insertion& each) { return each.span.begin; });
  if (next == insertions.begin()) return static_cast<std::uint32_t>(offset);
  const Insertion& last = *std::prev(next);
  return static_cast<std::uint32_t>(last.original + offset -
                                    std::min<std::size_t>(offset, last.span.end));
}

Stripped strip_types(std::string_view typescript) {
  return TypeStripper(typescript).run();
}

}  // namespace importgate::javascript
