#include "analyzer/javascript/type_imports.h"

#include <re2/re2.h>

#include <algorithm>

#include "analyzer/javascript/dialect_parser.h"
#include "analyzer/javascript/lexer.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

std::string_view text_at(Span span, std::string_view text) {
  return text.substr(span.begin, span.end - span.begin);
}

// Of a name or a string.
std::string value_at(Span span, std::string_view text) {
  std::string_view raw = text_at(span, text);
  if (raw.starts_with('"') || raw.starts_with('\'')) raw = raw.substr(1, raw.size() - 2);
  return unescape(raw).value_or("");
}

TSNode source_of(TSNode statement) {
  const TSNode clause = child_of_type(statement, "import_require_clause");
  return child_of(ts_node_is_null(clause) ? statement : clause, "source");
}

std::vector<TSNode> specifiers_of(TSNode statement) {
  const TSNode list =
      type_of(statement) == "export_statement"
          ? child_of_type(statement, "export_clause")
          : child_of_type(child_of_type(statement, "import_clause"), "named_imports");
  std::vector<TSNode> specifiers = children_of(list);
  std::erase_if(specifiers, [](TSNode item) { return !ts_node_is_named(item); });
  return specifiers;
}

// Adds the first string in a span that has no node for it.
void add_first_string(Span span, std::string_view text, std::vector<TypeImport>& imports) {
  const std::string_view written = text_at(span, text);
  const std::size_t open = written.find_first_of("\"'");
  const std::size_t close = written.find(written[open], open + 1);
  const Span string{static_cast<std::uint32_t>(span.begin + open),
                    static_cast<std::uint32_t>(span.begin + close + 1)};
  imports.push_back({string, value_at(string, text)});
}

bool refers_to_package(std::string_view comment) {
  static const RE2 kReference(R"(///\s*<reference\s+types\s*=\s*["']([^"']+)["'])");
  re2::StringPiece rest(comment.data(), comment.size());
  std::string name;
  // The types of Node itself are no module's.
  return RE2::Consume(&rest, kReference, &name) && name != "node";
}

}  // namespace

bool is_type_syntax(std::string_view type) {
  return is_one_of(
      type,
      "abstract_method_signature accessibility_modifier ambient_declaration "
      "asserts_annotation function_signature implements_clause index_signature "
      "interface_declaration method_signature override_modifier type_alias_declaration "
      "type_annotation type_arguments type_parameters type_predicate_annotation");
}

bool is_type_specifier(TSNode specifier) {
  return has_child(specifier, "type") || has_child(specifier, "typeof");
}

bool imports_only_types(TSNode statement, std::string_view text) {
  if (text_at(span_of(statement), text).find("type") == std::string_view::npos) return false;
  static const RE2 kAllTypes(R"(export\s+type\s*\*)");
  re2::StringPiece rest(text.data() + span_of(statement).begin,
                        text.size() - span_of(statement).begin);
  if (is_type_specifier(statement) || RE2::Consume(&rest, kAllTypes)) return true;
  const std::vector<TSNode> specifiers = specifiers_of(statement);
  return !specifiers.empty() && std::ranges::all_of(specifiers, is_type_specifier) &&
         !has_child(child_of_type(statement, "import_clause"), "identifier");
}

bool stands_for_import(std::string_view written) {
  return written.starts_with("import") && written.ends_with(')');
}

void add_type_import(TSNode statement, std::string_view text, bool is_whole,
                     std::vector<TypeImport>& imports) {
  const TSNode source = source_of(statement);
  if (ts_node_is_null(source)) return;
  TypeImport import{span_of(source), value_at(span_of(source), text), {}, is_whole};
  for (const TSNode specifier : specifiers_of(statement)) {
    if (!is_whole && !is_type_specifier(specifier)) continue;
    const Span name = span_of(child_of(specifier, "name"));
    import.members.push_back({name, value_at(name, text)});
  }
  if (is_whole || !import.members.empty()) imports.push_back(std::move(import));
}

void add_imports_within(TSNode syntax, std::string_view text, std::vector<TypeImport>& imports) {
  const std::string_view all = text_at(span_of(syntax), text);
  if (type_of(syntax) == "comment") {
    if (all.starts_with("///") && refers_to_package(all)) {
      add_first_string(span_of(syntax), text, imports);
    }
    return;
  }
  // Nearly every type is passed over at once.
  if (all.find("port") == std::string_view::npos) return;
  const auto enter = [&](TSNode node, TSNode /*parent*/) {
    const std::string_view type = type_of(node);
    if (type == "import_statement" || type == "export_statement") {
      add_type_import(node, text, true, imports);
    } else if (type == "call_expression" && type_of(child_of(node, "function")) == "import") {
      const TSNode source = child_of_type(child_of(node, "arguments"), "string");
      if (!ts_node_is_null(source)) add_first_string(span_of(source), text, imports);
    } else if (type.ends_with("identifier") && ts_node_child_count(node) == 0 &&
               stands_for_import(text_at(span_of(node), text))) {
      add_first_string(span_of(node), text, imports);
    }
    return true;
  };
  walk(syntax, enter, [](TSNode /*node*/) {});
}

}  // namespace importgate::javascript
