// text -> logical lines -> checks and repairs -> grammar input -> tree at the text's offsets
#include "analyzer/python/syntax/parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "analyzer/python/lr/table_parser.h"
#include "analyzer/python/syntax/grammar_input.h"
#include "analyzer/python/syntax/words.h"
#include "analyzer/source/syntax_fault.h"
#include "analyzer/source/syntax_tree.h"
#include "grammars/strict_parse.h"

extern "C" const TSLanguage* tree_sitter_python();

namespace importgate {
namespace {

constexpr std::size_t kMaxQuotedBytes = 40;

// By symbol, whether its type passes the test.
std::vector<bool> symbols_where(bool (*test)(std::string_view type)) {
  std::vector<bool> passes(ts_language_symbol_count(python_language()));
  for (std::size_t symbol = 0; symbol < passes.size(); ++symbol) {
    passes[symbol] =
        test(ts_language_symbol_name(python_language(), static_cast<TSSymbol>(symbol)));
  }
  return passes;
}

// Heads for the first token that ends after `offset`, and enters no node that does not hold it.
// Offsets must come in ascending order.
const ParseNode& outermost_node_from(ParseCursor& cursor, std::uint32_t offset) {
  while (true) {
    const ParseNode& node = cursor.node();
    if (node.end > offset) {
      if (node.begin >= offset || !cursor.down()) return node;
      continue;
    }
    while (!cursor.next()) {
      if (!cursor.up()) return node;
    }
  }
}

SyntaxFault explain_refusal(std::string_view text, const GrammarInput& grammar_input,
                            std::uint32_t accepted) {
  const std::uint32_t next = grammar_input.skip_space(accepted);
  const std::size_t begin = grammar_input.source_offset(next);
  std::size_t end = begin;
  while (end < text.size() && is_name_byte(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  if (word == "else" || word == "elif" || word == "except" || word == "finally") {
    return {begin, end,
            fmt::format("invalid syntax: this '{}' belongs to nothing before it", word)};
  }
  if (grammar_input.has_line_end({accepted, next}) || begin >= text.size() ||
      (word.empty() && text[begin] <= ' ')) {
    const std::size_t last = grammar_input.source_offset(accepted);
    return {last, last, "invalid syntax: the statement is incomplete"};
  }
  if (word.empty()) end = begin + 1;
  if (end - begin > kMaxQuotedBytes) return {begin, end, "invalid syntax: unexpected name"};
  if (text[begin] == '\'' || text[begin] == '"') {
    return {begin, end, "invalid syntax: unexpected string; is a comma or an operator missing?"};
  }
  return {begin, end,
          fmt::format("invalid syntax: unexpected '{}'{}", text.substr(begin, end - begin),
                      word.empty() ? "" : "; is a comma or an operator missing?")};
}

// The grammar's input has quotes nowhere else, so the grammar cannot see a string that the lexer
// did not.
void check_strings_agree(const ParseTree& tree, const GrammarInput& grammar_input) {
  static const std::vector<bool> kIsQuote = symbols_where(
      [](std::string_view type) { return type == "string_start" || type == "string_end"; });
  auto node = tree.nodes.begin();
  for (const ByteRange quote : grammar_input.quotes()) {
    node = std::find_if(node, tree.nodes.end(), [&](const ParseNode& each) {
      return each.begin == quote.begin && each.end == quote.end && kIsQuote.at(each.symbol);
    });
    if (node == tree.nodes.end()) {
      throw SyntaxFault(grammar_input.source_offset(quote.begin),
                        grammar_input.source_offset(quote.end),
                        "invalid syntax: check this string's prefix and quotes");
    }
  }
}

// The grammar takes a line break for a space wherever a statement cannot end.
void check_lines_agree(const ParseTree& tree, const GrammarInput& grammar_input) {
  static const std::vector<bool> kStartsLine = symbols_where([](std::string_view type) {
    return type.ends_with("_statement") || type.ends_with("_definition") ||
           type.ends_with("_clause") || type == "decorator" || type == "block" || type == "module";
  });
  ParseCursor cursor(tree);
  for (const std::uint32_t start : grammar_input.line_starts()) {
    if (kStartsLine.at(outermost_node_from(cursor, start).symbol)) continue;
    const std::size_t begin = grammar_input.source_offset(start);
    throw SyntaxFault(begin, begin + 1,
                      "invalid syntax: the statement before this line is incomplete");
  }
}

// Leaves each inserted token in the tree with no width, and so every node at its source offset.
void remove_insertions(ParseTree& tree, const GrammarInput& grammar_input) {
  if (grammar_input.insertions().empty()) return;
  // An offset from `begin` to `end` moves back by `shift`, but not to before the inserted text.
  struct Stretch {
    std::uint32_t begin = 0;
    std::uint32_t end = UINT32_MAX;
    std::uint32_t inserted_end = 0;
    std::uint32_t shift = 0;
  };
  std::vector<Stretch> stretches(1);
  for (const auto [begin, end] : grammar_input.insertions()) {
    stretches.back().end = begin;
    stretches.push_back({begin, UINT32_MAX, end, stretches.back().shift + (end - begin)});
  }
  auto at = stretches.begin();
  const auto move_back = [&](std::uint32_t& offset) {
    if (offset < at->begin || offset > at->end) {
      at = std::ranges::lower_bound(stretches, offset, {}, &Stretch::end);
    }
    offset = std::max(offset, at->inserted_end) - at->shift;
  };
  for (ParseNode& node : tree.nodes) {
    move_back(node.begin);
    move_back(node.end);
  }
}

ParseTree parse_grammar_input(std::string_view text, GrammarInput& grammar_input) {
  if (std::optional<ParseTree> tree = parse_by_tables(grammar_input)) return std::move(*tree);
  std::uint32_t accepted = 0;
  const SyntaxTree tree(
      importgate_parse_strictly(python_language(), grammar_input.input(), &accepted, nullptr));
  if (!tree) throw explain_refusal(text, grammar_input, accepted);
  return flatten(*tree);
}

}  // namespace

const TSLanguage* python_language() {
  return tree_sitter_python();
}

std::variant<ParseTree, SourceError> parse_python(const SourceText& source) {
  try {
    GrammarInput grammar_input = make_grammar_input(source.text());
    ParseTree tree = parse_grammar_input(source.text(), grammar_input);
    check_strings_agree(tree, grammar_input);
    check_lines_agree(tree, grammar_input);
    remove_insertions(tree, grammar_input);
    tree.lazy_imports = grammar_input.lazy_imports();
    tree.has_only_ascii_names = grammar_input.has_only_ascii_names();
    return tree;
  } catch (const SyntaxFault& fault) {
    return SourceError{fault.cause, source.position_of(fault.begin), source.position_of(fault.end),
                       fault.what()};
  }
}

}  // namespace importgate
