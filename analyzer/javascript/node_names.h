// What the grammars' names for nodes and fields mean in a Tree.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/javascript/tree.h"
#include "analyzer/words.h"

namespace importgate::javascript {

inline constexpr std::pair<Kind, std::string_view> kKinds[] = {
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
    // An enum or a namespace binds its name as a class does.
    {Kind::class_declaration,
     "class_declaration abstract_class_declaration enum_declaration internal_module module"},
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
     "identifier shorthand_property_identifier shorthand_property_identifier_pattern "
     "type_identifier undefined"},
    {Kind::property, "property_identifier"},
    {Kind::this_value, "this"},
    {Kind::import_function, "import"},
    {Kind::meta_property, "meta_property"},
    {Kind::string, "string string_fragment escape_sequence"},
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
    {Kind::member, "member_expression nested_identifier"},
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
    {Kind::parentheses,
     "parenthesized_expression non_null_expression type_assertion instantiation_expression "
     "import_require_clause"},
    {Kind::cast, "as_expression satisfies_expression"},
    {Kind::typed_parameter, "required_parameter optional_parameter"},
    {Kind::boolean, "true false null"},
    {Kind::element, "jsx_element jsx_self_closing_element"},
    {Kind::comment, "comment html_comment"},
    {Kind::inert, "jsx_closing_element jsx_namespace_name jsx_text import_attribute"},
};

inline constexpr std::pair<Field, std::string_view> kFields[] = {
    {Field::alias, "alias"},
    {Field::arguments, "arguments"},
    {Field::body, "body"},
    {Field::callee, "function constructor"},
    {Field::condition, "condition"},
    {Field::key, "key property index"},
    {Field::keyword, "kind"},
    {Field::left, "left pattern"},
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

}  // namespace importgate::javascript
