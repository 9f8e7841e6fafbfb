#include <vector>

#include "analyzer/javascript/dialect_parser.h"
#include "analyzer/javascript/front_end.h"
#include "analyzer/javascript/lexer.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/words.h"

namespace importgate::javascript {
namespace {

Layout layout_of_tree(std::string_view text, Dialect dialect) try {
  const DialectParse parse = parse_dialect(text, dialect);
  Layout layout;
  bool starts_statement = true;
  const auto enter = [&](TSNode node, TSNode parent) {
    const Span span = span_of(node);
    if (type_of(node) == "comment") {
      if (text.substr(span.begin).starts_with("//")) layout.comments.push_back(span);
      return false;
    }
    starts_statement |= is_one_of(type_of(parent),
                                  "class_body interface_body program statement_block switch_body "
                                  "switch_case switch_default");
    if (ts_node_child_count(node) > 0) return true;
    if (span.begin == span.end) return false;
    const std::uint32_t last = layout.statements.empty() ? 0 : layout.statements.back().end;
    const bool starts_line = text.substr(last, span.begin - last).find('\n') != std::string::npos;
    if (layout.statements.empty() || (starts_statement && starts_line)) {
      layout.statements.push_back(span);
    }
    layout.statements.back().end = span.end;
    starts_statement = false;
    return false;
  };
  walk(ts_tree_root_node(parse.tree.get()), enter, [](TSNode /*node*/) {});
  return layout;
} catch (const SyntaxFault&) {
  return {};
}

}  // namespace

Layout find_typescript_layout(std::string_view text) {
  return layout_of_tree(text, Dialect::typescript);
}

Layout find_tsx_layout(std::string_view text) {
  return layout_of_tree(text, Dialect::tsx);
}

Layout find_layout(std::string_view text) try {
  Layout layout;
  std::vector<bool> holds_statements{true};  // for the script, and each open bracket
  std::string_view previous = ";";
  std::size_t previous_end = 0;
  bool may_end = true;
  const Tokens tokens = split_into_tokens(text);
  for (const Token& token : tokens.all) {
    add_comments(text, previous_end, token.begin, "//", layout);
    const std::string_view word = text.substr(token.begin, token.end - token.begin);
    const bool starts =
        token.starts_line && holds_statements.back() && may_end && !is_one_of(word, ". ?. ? :");
    if (starts || layout.statements.empty()) layout.statements.push_back({token.begin, token.end});
    layout.statements.back().end = token.end;
    if (is_one_of(word, "( [ {")) {
      holds_statements.push_back(
          word == "{" &&
          !is_one_of(previous, "import export default const let var return = ( [ , : ? || ?? &&"));
    } else if (is_one_of(word, ") ] }") && holds_statements.size() > 1) {
      holds_statements.pop_back();
    }
    may_end = token.ends_operand || is_one_of(word, "; { } :");
    previous = word;
    previous_end = token.end;
  }
  add_comments(text, previous_end, text.size(), "//", layout);
  return layout;
} catch (const SyntaxFault&) {
  return layout_of_tree(text, dialect_for_bundler(text));
}

}  // namespace importgate::javascript
