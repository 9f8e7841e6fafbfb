#include "analyzer/javascript/runtime_syntax.h"

#include <fmt/format.h>

#include "analyzer/javascript/lexer.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

// The object that an enum or a namespace fills.
constexpr std::string_view kFilled = "$filled";

// Turns `enum E { ... }` into `var E; (function ($filled) { ... })(E ||= {});`.
void wrap_body(TSNode declaration, bool is_first, Overwriter& out) {
  const TSNode name = child_of(declaration, "name");
  if (type_of(name) != "identifier") refuse_to_run(name, "a namespace with a dotted name");
  const TSNode body = child_of(declaration, "body");
  const std::string variable = is_first ? fmt::format("var {}", out.written(name)) : "";
  out.replace({span_of(declaration).begin, span_of(body).begin},
              fmt::format("{}; (function ({}) ", variable, kFilled));
  out.insert(span_of(body).end, fmt::format(")({} ||= {{}});", out.written(name)));
}

bool can_be_variable(std::string_view name) {
  return !name.starts_with('"') && !name.starts_with('\'') && !is_reserved_word(name) &&
         !is_one_of(name,
                    "arguments await enum eval implements interface let package private protected "
                    "public static yield");
}

}  // namespace

void refuse_to_run(TSNode node, std::string_view what) {
  throw SyntaxFault(span_of(node).begin, span_of(node).end,
                    fmt::format("{} cannot be run here: write the code without it", what));
}

void write_enum(TSNode declaration, bool is_first, Overwriter& out) {
  wrap_body(declaration, is_first, out);
  std::string next = "0";
  for (const TSNode member : children_of(child_of(declaration, "body"))) {
    if (type_of(member) == ",") out.blank(member);
    if (!ts_node_is_named(member)) continue;
    const bool has_value = type_of(member) == "enum_assignment";
    const TSNode key = has_value ? child_of(member, "name") : member;
    const std::string_view name = out.written(key);
    if (name.starts_with('[') || name.find('\n') != std::string_view::npos) {
      refuse_to_run(key, "a computed name in an enum");
    }
    const std::string quoted =
        type_of(key) == "string" ? std::string(name) : fmt::format("\"{}\"", name);
    const std::string slot = fmt::format("{}[{}]", kFilled, quoted);
    // Later members may use it by its plain name.
    out.replace(span_of(key), (can_be_variable(name) ? fmt::format("const {} = ", name) : "") +
                                  slot + (has_value ? "" : " = " + next));
    out.insert(span_of(member).end, fmt::format("; if (typeof {0} !== \"string\") {1}[{0}] = {2};",
                                                slot, kFilled, quoted));
    next = slot + " + 1";
  }
}

void write_namespace(TSNode declaration, bool is_first, Overwriter& out) {
  wrap_body(declaration, is_first, out);
}

std::string assignments_to_namespace(TSNode declaration, const Overwriter& out) {
  std::vector<TSNode> declared{declaration};
  if (is_one_of(type_of(declaration), "lexical_declaration variable_declaration")) {
    declared = children_of(declaration);
    std::erase_if(declared, [](TSNode item) { return type_of(item) != "variable_declarator"; });
  }
  const bool may_change = has_child(declaration, "let") || has_child(declaration, "var");
  std::string text = ";";
  for (const TSNode item : declared) {
    const TSNode name = child_of(item, "name");
    if (!type_of(name).ends_with("identifier")) refuse_to_run(item, "this export of a namespace");
    text += may_change ? fmt::format(
                             "Object.defineProperty({0}, \"{1}\", {{enumerable: true, "
                             "get: () => {1}, set: ($value) => {{ {1} = $value; }}}});",
                             kFilled, out.written(name))
                       : fmt::format("{0}.{1} = {1};", kFilled, out.written(name));
  }
  return text;
}

void assign_parameter_properties(TSNode constructor, Overwriter& out) {
  std::string assignments;
  for (const TSNode parameter : children_of(child_of(constructor, "parameters"))) {
    if (has_child(parameter, "accessibility_modifier") || has_child(parameter, "readonly") ||
        has_child(parameter, "override_modifier")) {
      const TSNode name = child_of(parameter, "pattern");
      if (type_of(name) != "identifier") refuse_to_run(name, "a property without a name");
      assignments += fmt::format("; this.{0} = {0};", out.written(name));
    }
  }
  if (assignments.empty()) return;
  const TSNode body = child_of(constructor, "body");
  std::size_t offset = span_of(body).begin + 1;
  for (const TSNode statement : children_of(body)) {
    const TSNode call = child_of_type(statement, "call_expression");
    if (!ts_node_is_null(call) && type_of(child_of(call, "function")) == "super") {
      offset = span_of(statement).end;
    }
  }
  out.insert(offset, assignments);
}

}  // namespace importgate::javascript
